"""What the formats that mark their own tokens share: lemmas, spans and sentences."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

from parvec.text.documents import Document, Passage, Token
from parvec.text.files import Source

# What taggers write when they have no lemma.
_NO_LEMMA = frozenset({"", "_", "--", "<unknown>", "<UNKNOWN>", "@card@", "@ord@", "__UNDEF__"})
_RANK = re.compile(r":[\d.]+$")  # Korp's sets may rank their members: "|run:0.9|"


class Word(NamedTuple):
    """A token that has no place in a text yet."""

    form: str
    lemma: str | None
    pos: str | None


class Entry(NamedTuple):
    """A sentence, with its document's number in the file and that document's metadata."""

    document: int
    metadata: dict[str, Any]
    passage: Passage


def word_of(form: str, lemma: str | None, tag: str | None) -> Word:
    return Word(form, _lemma(form, lemma or ""), None if tag in ("", "_") else tag)


def _lemma(form: str, given: str) -> str | None:
    """Of alternatives such as "said|say", the first that is not just the form again."""
    if "|" in given and "|" not in form:
        members = given.split("|")
        if given.startswith("|"):
            members = [_RANK.sub("", member) for member in members]
        members = [member for member in members if member not in _NO_LEMMA]
        return min(members, key=lambda member: member.lower() == form.lower(), default=None)
    return None if given in _NO_LEMMA else given


def placed(words: list[Word], written: str, start: int) -> list[Token]:
    """The tokens of the words that `written` stands for.

    Each has its own letters if together they spell it ("do", "n't"), and else all of it: French
    "des" is "de" and "les".
    """
    end = start + len(written)
    if len(words) == 1:
        return [Token(words[0].form, start, end, words[0].lemma, words[0].pos)]
    spelt = "".join(word.form for word in words)
    if len(spelt) != len(written) or _plain(spelt) != _plain(written):
        return [Token(form, start, end, lemma, pos) for form, lemma, pos in words]
    tokens = []
    for form, lemma, pos in words:
        tokens.append(Token(form, start, start + len(form), lemma, pos))
        start += len(form)
    return tokens


def _plain(text: str) -> str:
    return text.lower().replace("’", "'")


class Sentence:
    """Builds a sentence's text from its tokens."""

    def __init__(self) -> None:
        self.text = ""
        self.tokens: list[Token] = []

    def add(self, written: str, words: list[Word]) -> None:
        self.tokens += placed(words, written, len(self.text))
        self.text += written + " "

    def glue(self) -> None:
        self.text = self.text.removesuffix(" ")

    def passage(self, line: int, written: str | None = None) -> Passage:
        """With the sentence as `written`, if the input has that and the tokens all lie in it."""
        text, tokens = self.text.rstrip(), self.tokens
        if written and written != text and _same_ink(written, text):
            moved = dict(zip(_ink(text), _ink(written), strict=True))
            tokens = [t._replace(start=moved[t.start], end=moved[t.end - 1] + 1) for t in tokens]
            text = written
        return Passage(text, line, whole=True, tokens=tokens)


def _ink(text: str) -> list[int]:
    return [place for place, character in enumerate(text) if not character.isspace()]


def _same_ink(one: str, other: str) -> bool:
    return "".join(one.split()) == "".join(other.split())


def documents_of(entries: Iterable[Entry]) -> Iterator[Document]:
    for (_, metadata), group in groupby(entries, key=lambda entry: entry[:2]):
        yield Document(metadata, (entry.passage for entry in group))


def composed_lines(source: Source) -> Iterator[tuple[int, str]]:
    """The numbered lines, and then an empty one, which ends the last sentence."""
    number = 0
    for number, line in source.lines():
        # Files that were joined with `cat` keep their byte order marks.
        yield number, unicodedata.normalize("NFC", line).strip(" ").removeprefix("\ufeff")
    yield number + 1, ""
