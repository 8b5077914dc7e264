"""What every reader makes of a file."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Token(NamedTuple):
    """A token that the input marks itself, as a stretch of its sentence."""

    form: str
    start: int
    end: int
    lemma: str | None = None
    pos: str | None = None


class Passage(NamedTuple):
    """Running text that no sentence crosses. If `whole`, it is known to be one sentence."""

    text: str
    line: int | None = None
    whole: bool = False
    tokens: list[Token] | None = None


@dataclass
class Document:
    """Its passages are read lazily, so they must be used up before the next document is taken."""

    metadata: dict[str, Any]
    passages: Iterable[Passage]
    # The words that are not running text, by rule ("notes"); whole once the passages are used up.
    left_out: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class ReadOptions:
    language: str | None = None  # None while it is still to be found from the text
    input_format: str | None = None
    layout: str | None = None
    text_column: str = "text"
    encoding: str | None = None
    columns: tuple[str, ...] | None = None  # of a vertical file, in order
    rules: int = 3  # the store's version of the tokeniser, which also says how lines are joined


def number_or_text(value: str) -> int | str:
    """For formats without types: 1865 is a number, but 007 is a name."""
    return int(value) if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", value) else value
