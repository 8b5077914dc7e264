"""Formats with a token a line, which keep their tokens, lemmas and tags: CoNLL-U, CWB vertical."""

import html
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from parvec.text.documents import Document, Passage, ReadOptions, Token, number_or_text
from parvec.text.files import Source
from parvec.text.sentences import MAX_SENTENCE

# A document's number in its file, its metadata, and one of its sentences.
_Entry = tuple[int, dict[str, Any], Passage]
_TAG = re.compile(r"<(/?)([A-Za-z_][\w.:-]*)((?:\s[^\t]*?)?)(/?)>")
_ATTRIBUTE = re.compile(r"""([\w.:-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);")


class _Sentence:
    """Builds a sentence's text from its tokens."""

    def __init__(self) -> None:
        self.text = ""
        self.tokens: list[Token] = []

    def write(self, surface: str) -> tuple[int, int]:
        start = len(self.text)
        self.text += surface + " "
        return start, start + len(surface)

    def glue(self) -> None:
        self.text = self.text.removesuffix(" ")

    def passage(self, line: int, written: str | None = None) -> Passage:
        """With the sentence as `written`, if the input has that and the tokens all lie in it."""
        text, tokens = self.text.rstrip(), self.tokens
        if written and written != text and written.split() != [] and _same_ink(written, text):
            ink = [i for i, char in enumerate(written) if not char.isspace()]
            moved = dict(zip((i for i, c in enumerate(text) if not c.isspace()), ink, strict=True))
            tokens = [t._replace(start=moved[t.start], end=moved[t.end - 1] + 1) for t in tokens]
            text = written
        return Passage(text, line, whole=True, tokens=tokens)


def _same_ink(one: str, other: str) -> bool:
    return "".join(one.split()) == "".join(other.split())


def _documents(entries: Iterable[_Entry]) -> Iterator[Document]:
    for (_, metadata), group in groupby(entries, key=lambda entry: entry[:2]):
        yield Document(metadata, (passage for _, _, passage in group))


def _lines(source: Source) -> Iterator[tuple[int, str]]:
    number = 0
    for number, line in source.lines():
        yield number, unicodedata.normalize("NFC", line).strip(" ")
    yield number + 1, ""


def _given(value: str) -> str | None:
    return None if value in ("", "_") else value


def read_conllu(source: Source, options: ReadOptions) -> Iterator[Document]:
    return _documents(_conllu_entries(source))


def _conllu_entries(source: Source) -> Iterator[_Entry]:
    document, metadata = 0, dict[str, Any]()
    block: list[tuple[int, list[str]]] = []
    written = None
    for number, line in _lines(source):
        if line.startswith("#"):
            key, _, value = (part.strip() for part in line[1:].partition("="))
            if key.startswith("newdoc"):
                document, metadata = document + 1, {"id": value} if value else {}
            elif key.startswith("meta::"):
                metadata = metadata | {key.removeprefix("meta::"): number_or_text(value)}
            elif key == "text":
                written = value
        elif line.strip():
            cells = [cell.strip() for cell in line.rstrip("\t").split("\t")]
            if len(cells) != 10 or not cells[1] or not re.fullmatch(r"\d+([-.]\d+)?", cells[0]):
                raise source.error("a CoNLL-U token needs 10 tab-separated fields", number)
            if len(block) > MAX_SENTENCE:
                raise source.error(f"a sentence has over {MAX_SENTENCE:,} tokens", number)
            block.append((number, cells))
        elif block:
            sentence = _conllu_sentence([cells for _, cells in block])
            yield document, metadata, sentence.passage(block[0][0], written)
            block, written = [], None


def _conllu_sentence(rows: list[list[str]]) -> _Sentence:
    sentence = _Sentence()
    start = end = last_of_range = 0
    for index, form, lemma, universal, specific, *_, misc in rows:
        if "." in index:  # an empty node, which is not in the text
            continue
        if "-" in index or int(index) > last_of_range:
            start, end = sentence.write(form)
            if "SpaceAfter=No" in misc:
                sentence.glue()
        if "-" in index:
            last_of_range = int(index.partition("-")[2])
            continue
        # A word of a contraction is its own letters ("do", "n't") or else the whole ("del").
        spelt_out = sentence.text.startswith(form, start, end)
        stop = start + len(form) if spelt_out else end
        tag = _given(universal) or _given(specific)
        sentence.tokens.append(Token(form, start, stop, _given(lemma), tag))
        if spelt_out and stop < end:
            start = stop
    return sentence


def read_vertical(source: Source, options: ReadOptions) -> Iterator[Document]:
    return _documents(_vertical_entries(source))


def _vertical_entries(source: Source) -> Iterator[_Entry]:
    """Columns are word, tag and lemma, unless a `positional-attributes` comment names them."""
    document, metadata = 0, dict[str, Any]()
    columns = ["word", "pos", "lemma"]
    sentence, first_line, in_sentence = _Sentence(), 1, False
    for number, line in _lines(source):
        tag = _TAG.fullmatch(line.rstrip("\t"))
        name = tag[2].lower() if tag else ""
        ends = name in ("s", "p", "text", "doc") or not (in_sentence or line.strip())
        if sentence.tokens and (ends or len(sentence.text) > MAX_SENTENCE):
            yield document, metadata, sentence.passage(first_line)
            sentence = _Sentence()
        if tag:
            if name == "s":
                in_sentence = not tag[1]
            elif name == "g":
                sentence.glue()
            elif name in ("text", "doc"):
                pairs = _ATTRIBUTE.findall(tag[3])
                metadata = {key: number_or_text(_unescape(a or b)) for key, a, b in pairs}
                document += 1
        elif line.startswith(("<?", "<!")):
            if declared := re.search(r"positional-attributes:(.*?)-->", line):
                columns = declared[1].split()
        elif line.strip():
            cells = dict(
                zip(columns, (_unescape(c.strip()) for c in line.split("\t")), strict=False)
            )
            if not cells.get("word"):
                raise source.error("the token has no word", number)
            if not sentence.tokens:
                first_line = number
            span = sentence.write(cells["word"])
            lemma, pos = _given(cells.get("lemma", "")), _given(cells.get("pos", ""))
            sentence.tokens.append(Token(cells["word"], *span, lemma, pos))
            if not in_sentence and cells["word"] in (".", "!", "?"):  # a file without <s>
                yield document, metadata, sentence.passage(first_line)
                sentence = _Sentence()
    if sentence.tokens:
        raise source.error("the file ends inside a sentence", first_line)


def _unescape(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
