"""Vertical text, as CWB, Sketch Engine and Korp have it: a token or a structure's tag a line."""

import html
import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from parvec.text.documents import Document, ReadOptions, number_or_text
from parvec.text.files import Source
from parvec.text.sentences import MAX_SENTENCE
from parvec.text.tagged import Entry, Sentence, composed_lines, documents_of
from parvec.text.vertical_columns import columns_of

_TAG = re.compile(r"<(/?)([^\W\d][\w.:-]*)( [^\t]*|\s+[\w.:-]+=.*|/)?>")
_BETWEEN_TAGS = re.compile(r"(?<=>) *(?=<)")
_COMMENT = re.compile(r"<!--.*-->|<\?.*\?>|<![A-Z][^\t]*>")
_DECLARATION = re.compile(r"<!--.*?positional.attributes:(.*)-->", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""(?<![\w.:-])([\w.:-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))""")
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")

_SENTENCES = frozenset({"s", "sentence"})
_DOCUMENTS = frozenset({"text", "doc"})
# These are documents only where they lie in no <text> or <doc>.
_OTHER_DOCUMENTS = frozenset({"article", "book", "corpus", "document", "file", "speech"})
_PARAGRAPHS = frozenset({"p", "paragraph"})
_BLOCKS = _OTHER_DOCUMENTS | {"caption", "chapter", "div", "head", "item", "title", "u"}
_FULL_STOPS = frozenset(".!?。！？।؟")
_SAMPLE = 2_000  # lines, from which the columns are told


class _Tag(NamedTuple):
    name: str
    closes: bool
    attributes: str


class _Structures:
    """The structures that are open, and the document that they make."""

    def __init__(self) -> None:
        self._open: dict[str, str] = {}  # the attributes of each, the outermost first
        self.document = 0
        self.metadata: dict[str, Any] = {}
        self.in_sentence = False

    def ends_sentence(self, tag: _Tag) -> bool:
        if tag.name in _SENTENCES or tag.name in _PARAGRAPHS or tag.name in _DOCUMENTS:
            return True
        return tag.name in _BLOCKS and not self.in_sentence

    def follow(self, tag: _Tag) -> None:
        is_outside_text = _DOCUMENTS.isdisjoint(self._open) and not self.in_sentence
        if tag.name in _SENTENCES:
            self.in_sentence = not tag.closes and not tag.attributes.endswith("/")
        elif tag.name in _DOCUMENTS or is_outside_text or (tag.closes and tag.name in self._open):
            self._open_or_close(tag)

    def _open_or_close(self, tag: _Tag) -> None:
        is_document = tag.name in _DOCUMENTS or tag.name in _OTHER_DOCUMENTS
        # A structure does not nest in itself, so opening it again closes it too.
        while tag.name in self._open:
            self._open.popitem()
        if not tag.closes and (is_document or not tag.attributes.endswith("/")):
            self._open[tag.name] = tag.attributes.removesuffix("/")
        if is_document:
            self.document, self.metadata = self.document + 1, self._merged()

    def _merged(self) -> dict[str, Any]:
        """An inner structure's attribute wins; the outer one's is kept as, say, `doc_id`."""
        metadata: dict[str, Any] = {}
        for name, attributes in reversed(self._open.items()):
            for key, *spellings in _ATTRIBUTE.findall(attributes):
                value = number_or_text(_unescaped("".join(spellings)))
                metadata[f"{name}_{key}" if metadata.get(key, "") != "" else key] = value
        return metadata


def read_vertical(source: Source, options: ReadOptions) -> Iterator[Document]:
    return documents_of(_entries(source, options))


def _entries(source: Source, options: ReadOptions) -> Iterator[Entry]:
    lines = composed_lines(source)
    head = list(islice(lines, _SAMPLE))
    rows = [line for _, line in head if line.strip() and _tags(line) is None]
    separator = None if _has_spaces_for_tabs(rows) else "\t"
    sample = [_cells(row, separator) for row in rows]
    declared = next(filter(None, (_declared(line) for _, line in head)), None)
    columns = columns_of(options.columns or declared, sample, source)

    structures, sentence, first_line = _Structures(), Sentence(), 1

    def finished() -> Iterator[Entry]:
        nonlocal sentence
        if sentence.tokens:
            yield Entry(structures.document, structures.metadata, sentence.passage(first_line))
            sentence = Sentence()

    for number, line in chain(head, lines):
        if (tags := _tags(line)) is not None:
            if not tags and not options.columns and (declared := _declared(line)):
                columns = columns_of(declared, sample, source)
            for tag in tags:
                if structures.ends_sentence(tag):
                    yield from finished()
                if tag.name == "g":
                    sentence.glue()
                else:
                    structures.follow(tag)
        elif line.strip():
            cells = _cells(line, separator)
            word = columns.word_in(cells)
            if not word.form:
                raise source.error("the token has no word", number, "check --columns, and the tabs")
            if not sentence.tokens:
                first_line = number
            sentence.add(word.form, [word])
            if columns.is_glued(cells):
                sentence.glue()
            is_last = not structures.in_sentence and word.form in _FULL_STOPS
            if is_last or len(sentence.text) > MAX_SENTENCE + 1:
                yield from finished()
        elif not structures.in_sentence:
            yield from finished()
    if sentence.tokens:
        raise source.error("the file ends inside a sentence", first_line)


def _tags(line: str) -> list[_Tag] | None:
    """The tags of a line of markup, of which a comment has none; None for any other line."""
    line = line.strip()
    if not (line.startswith("<") and line.endswith(">")):
        return None
    if _COMMENT.fullmatch(line):
        return []
    for parts in (_BETWEEN_TAGS.split(line), [line]):
        found = [tag for part in parts if (tag := _TAG.fullmatch(part))]
        if len(found) == len(parts):
            return [_Tag(tag[2].lower(), bool(tag[1]), tag[3] or "") for tag in found]
    return None


def _declared(line: str) -> list[str] | None:
    found = _DECLARATION.match(line)
    return found[1].split() if found else None


def _has_spaces_for_tabs(rows: list[str]) -> bool:
    has_tabs = any("\t" in row.rstrip() for row in rows)
    return not has_tabs and all(" " in row for row in rows)


def _cells(line: str, separator: str | None) -> list[str]:
    cells = line.split(separator)
    if "&" in line:
        cells = [_unescaped(cell) for cell in cells]
    return [cell.strip() for cell in cells]


def _unescaped(text: str) -> str:
    return unicodedata.normalize("NFC", _ENTITY.sub(lambda entity: html.unescape(entity[0]), text))
