"""Parses XML as a stream, within limits, and follows the XIncludes that stay in the user's folder."""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from html.entities import html5
from pathlib import Path
from urllib.parse import unquote
from xml.parsers import expat

from parvec.errors import ParvecError
from parvec.text.files import Source
from parvec.text.tei.elements import Element

MAX_DEPTH = 200
MAX_ENTITY = 1_000  # characters; an entity may not refer to another
MAX_INCLUDE_DEPTH = 10

_Event = Element | str | None  # an element starts, there is text, or an element ends
_BLOCK = 1 << 16  # bytes


class Markup:
    """A file, with those that it includes. None is read twice, so a cycle ends."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.included: set[Path] = set()
        self.not_included: list[str] = []

    def roots(self) -> Iterator[Element | str]:
        """The root element; going on past it checks the rest of the file."""
        return self._children(self._expanded(self._source, 0), 0)

    def _children(self, events: Iterator[_Event], depth: int) -> Iterator[Element | str]:
        text: list[str] = []  # the parser may cut it anywhere, even within a word
        for event in events:
            if isinstance(event, str):
                text.append(event)
                continue
            if text:
                yield "".join(text)
                text.clear()
            if event is None:
                return
            if depth >= MAX_DEPTH:
                raise self._source.error(f"the XML is nested over {MAX_DEPTH} deep", event.line)
            children = event.children = self._children(events, depth + 1)
            yield event
            deque(children, maxlen=0)  # what the caller passed over

    def _expanded(self, source: Source, depth: int) -> Iterator[_Event]:
        events = _Parser(source).events()
        for event in events:
            if not (isinstance(event, Element) and event.name == "include" and event.get("href")):
                yield event
                continue
            target = self._target(event, source) if depth < MAX_INCLUDE_DEPTH else None
            if target is None:
                self.not_included.append(event.get("href"))
                yield event  # with its fallback, if it has one
                continue
            deque(self._children(events, 0), maxlen=0)
            if event.get("parse") == "text":
                with replace(target, encoding=event.get("encoding") or None).text() as stream:
                    yield stream.read()
            else:
                yield from self._expanded(target, depth + 1)

    def _target(self, include: Element, source: Source) -> Source | None:
        folder = self._source.folder
        if folder is None or include.get("xpointer"):
            return None
        name = os.path.normpath(Path(source.name).parent / unquote(include.get("href")))
        with suppress(OSError, ValueError, RuntimeError):  # a name that no file can have
            target = Source.of(name, source.encoding)
            path = target.path.resolve()
            is_new = path not in self.included and path != _place(self._source)
            if is_new and path.is_relative_to(folder.resolve()) and path.is_file():
                self.included.add(path)
                return target
        return None


def included_files(sources: Iterable[Source]) -> set[Path]:
    """The resolved paths of the files that will be read as parts of others."""
    included: set[Path] = set()
    for source in sources:
        with suppress(ParvecError):  # reading the file will name its fault
            if _place(source) not in included and _mentions_xinclude(source):
                markup = Markup(source)
                try:
                    deque(markup.roots(), maxlen=0)
                finally:
                    included |= markup.included
    return included


def _place(source: Source) -> Path:
    """Where the user keeps the file; its `path` may be that of an unpacked copy."""
    return Source.of(source.name).path.resolve()


def _mentions_xinclude(source: Source) -> bool:
    """Far quicker than parsing. Zero bytes are dropped for the sake of UTF-16."""
    with source.binary() as stream:
        window = b""
        for block in iter(partial(stream.read, 16 * _BLOCK), b""):
            window = window[-16:] + block.replace(b"\0", b"")
            if b":include" in window or b"<include" in window:
                return True
    return False


class _Parser:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._found: list[_Event] = []
        # XML names its own encoding, which the parser follows unless it is given one.
        self._expat = expat.ParserCreate(source.encoding)
        self._expat.buffer_text = True
        self._expat.StartElementHandler = self._start
        self._expat.EndElementHandler = lambda _: self._found.append(None)
        self._expat.CharacterDataHandler = self._found.append
        self._expat.EntityDeclHandler = self._declared_entity
        self._expat.SkippedEntityHandler = self._undeclared_entity

    def events(self) -> Iterator[_Event]:
        with self._source.binary() as stream:
            while block := stream.read(_BLOCK):
                try:
                    yield from self._parsed(block)
                except ParvecError:
                    yield from self._found  # the root may show that this is no TEI file at all
                    raise
        yield from self._parsed(b"")

    def _parsed(self, block: bytes) -> list[_Event]:
        self._found.clear()
        try:
            self._expat.Parse(block, not block)
        except expat.ExpatError as error:
            reason = f"the XML is broken ({expat.ErrorString(error.code)})"
            hint = "mend it there; if it is not in the encoding that it declares, give --encoding"
            raise self._source.error(reason, error.lineno, hint) from error
        except (LookupError, ValueError) as error:
            reason = f"cannot be decoded ({error})"
            raise self._source.error(reason, hint="save it as UTF-8") from error
        return self._found

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        name = tag.rpartition(":")[2]
        self._found.append(Element(name, attributes, self._expat.CurrentLineNumber))

    def _declared_entity(self, name: str, _: bool, value: str | None, *rest: str | None) -> None:
        if value is None or len(value) > MAX_ENTITY or re.search(r"&\w", value):
            reason = f'the entity "{name}" is external, nested or over {MAX_ENTITY} characters'
            raise self._source.error(reason, self._expat.CurrentLineNumber)

    def _undeclared_entity(self, name: str, is_parameter: bool) -> None:
        """One from a DTD, which is never fetched. Most are the ISO names that HTML has too."""
        if is_parameter:
            return
        if f"{name};" not in html5:
            reason = f'the entity "{name}" is not declared in the file itself'
            hint = "declare it in the DOCTYPE, or write its characters"
            raise self._source.error(reason, self._expat.CurrentLineNumber, hint)
        self._found.append(html5[f"{name};"])
