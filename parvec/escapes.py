"""Keeps users' text from steering a terminal, breaking an SVG, or running in a spreadsheet."""

import re

# Controls, the marks that turn the direction of the text around, and what XML cannot hold.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# What a spreadsheet would run: a sign and then more than signs, unless it is all a number.
FORMULA = r"^\s*[=+\-@][=+\-@ ]*[^=+\-@ ]"


def visible(text: str, keep: str = "") -> str:
    """The text with its control characters, except those to `keep`, as escapes."""
    return _UNSAFE.sub(
        lambda c: c[0] if c[0] in keep else c[0].encode("unicode_escape").decode(), text
    )


def width_of(text: str) -> int:
    """The cells of a terminal that some visible text takes."""
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return max(wcswidth(text), 0)


def as_typed(cell: str) -> str:
    """The text of a cell, less the apostrophe that kept a spreadsheet from running it."""
    return cell[1:] if cell.startswith("'") and re.match(FORMULA, cell[1:]) else cell
