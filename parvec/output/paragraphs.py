"""Values too long for a table's row, wrapped to a terminal's width."""

import re
from collections.abc import Iterator
from typing import Any

from parvec.escapes import visible, width_of
from parvec.output.rows import as_text, rounded

_INDENT = "    "
PARTS_OF_A_LINE = ("before", "target", "after")


def paragraphs(name: str, value: Any, width: int) -> Iterator[str]:
    """The value under its column's name. In a list of records, each starts a line."""
    if value is None:
        return
    if has_records(value):
        yield from _wrapped(f"{name}:", _INDENT, width)
        for record in value:
            yield from _wrapped(_in_words(record), 2 * _INDENT, width)
    else:
        yield from _wrapped(f"{name}: {_in_words(value)}", _INDENT, width)


def has_records(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def for_reading(value: Any, between: str) -> str:
    """As `as_text`, but a list of records, such as an entry's examples, is put in words."""
    return between.join(map(_in_words, value)) if has_records(value) else as_text(value)


def marked(line: dict[str, Any]) -> str:
    """A line of a concordance as running text, with its target in brackets."""
    return "{}[{}]{}".format(*(line.get(part) or "" for part in PARTS_OF_A_LINE))


def _in_words(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_in_words, value))
    if not isinstance(value, dict):
        return rounded(value) if isinstance(value, float) else as_text(value)
    fields = {name: field for name, field in value.items() if name not in PARTS_OF_A_LINE}
    told = ", ".join(
        f"{name} {_in_words(field)}" for name, field in fields.items() if field is not None
    )
    if "target" not in value:
        return told
    return f"{marked(value)} ({told})"


def _wrapped(text: str, indent: str, width: int) -> Iterator[str]:
    """As `textwrap`, but by the cells that letters take. Later lines hang."""
    line, margin = "", indent
    room = max(width - len(indent) - 2, 2)
    for word in re.findall(r"\S+\s*", visible(text)):
        for piece in word if width_of(word) > room else [word]:
            if line and width_of(line + piece.rstrip()) > room:
                yield (margin + line).rstrip()
                line, margin = "", indent + "  "
            line += piece
    yield (margin + line).rstrip()
