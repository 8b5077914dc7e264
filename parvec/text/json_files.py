"""The objects of a JSON file: one a line, or an array of them. Neither is held whole in memory."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from parvec.errors import ParvecError
from parvec.text.files import MAX_LINE, Source

_DECODER = json.JSONDecoder(parse_constant=lambda _: None)
_PIECE = 1_000_000  # characters
_SPACE = re.compile(r"[\s\ufeff]*")
_SURROGATE = re.compile(r"\\u[dD]")


def json_objects(source: Source, key: str | None = None) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object, with the line on which it starts. A bare string is the value of any `key`."""
    with source.text() as stream:
        start = stream.read(1_000).lstrip("\ufeff \t\n")
    # An object that is laid out over several lines has its first brace on a line of its own.
    by_line = not re.match(r"\[|\{\s*\n", start)
    for line, value in _lines(source) if by_line else _values(source):
        if key and isinstance(value, str):
            value = {key: value}
        if not isinstance(value, dict):
            raise source.error("the record is not a JSON object", line)
        yield line, value


def _lines(source: Source) -> Iterator[tuple[int, Any]]:
    for number, line in source.lines():
        if not line.strip():
            continue
        try:
            value = _DECODER.decode(line.lstrip("\ufeff"))
            if _SURROGATE.search(line):
                _check_pairs(value)
        except (ValueError, RecursionError) as error:
            raise _invalid(source, error, number) from error
        yield number, value


def _values(source: Source) -> Iterator[tuple[int, Any]]:
    """The values of a file, with each array giving its items."""
    with source.text() as stream:
        window = _Window(source, stream)
        while window.next_mark():
            if not window.take("["):
                yield window.value()
            elif not window.take("]"):
                yield window.value()
                while window.take(","):
                    yield window.value()
                if not window.take("]"):
                    raise source.error('the JSON array lacks a "," or its "]"', window.line)


class _Window:
    """The part of a stream that is being decoded."""

    def __init__(self, source: Source, stream: IO[str]) -> None:
        self._source, self._stream = source, stream
        self._text, self._position = "", 0
        self.line = 1

    def next_mark(self) -> str:
        """The next character that is not white space; none at the end."""
        while True:
            space = _SPACE.match(self._text, self._position)
            self._advance(space.end() if space else self._position)
            if self._position < len(self._text) or not self._widen():
                return self._text[self._position : self._position + 1]

    def take(self, mark: str) -> bool:
        found = self.next_mark() == mark
        self._position += found
        return found

    def value(self) -> tuple[int, Any]:
        self.next_mark()
        line = self.line
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._position)
                if _SURROGATE.search(self._text, self._position, end):
                    _check_pairs(value)
            except (ValueError, RecursionError) as error:
                # The value may only be cut off by the window's end.
                if isinstance(error, json.JSONDecodeError) and self._widen():
                    continue
                raise _invalid(self._source, error, line) from error
            self._advance(end)
            return line, value

    def _advance(self, position: int) -> None:
        self.line += self._text.count("\n", self._position, position)
        self._position = position

    def _widen(self) -> bool:
        rest = self._text[self._position :]
        if len(rest) > MAX_LINE:
            raise self._source.error(
                f"the record is not valid JSON, or is over {MAX_LINE:,} characters long", self.line
            )
        more = self._stream.read(max(_PIECE, len(rest)))
        self._text, self._position = rest + more, 0
        return bool(more)


def _check_pairs(value: Any) -> None:
    json.dumps(value, ensure_ascii=False).encode()  # fails on half of a surrogate pair


def _invalid(source: Source, error: Exception, line: int) -> ParvecError:
    reason = error.msg if isinstance(error, json.JSONDecodeError) else "unreadable value"
    return source.error(
        f"the record is not valid JSON ({reason})",
        line,
        "give one whole object on each line, or one array of objects",
    )
