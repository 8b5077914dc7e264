"""TEI XML: the text of each <TEI> element, with its title, author and year."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any
from xml.parsers import expat

from parvec.text.documents import Document, Passage, ReadOptions, Token
from parvec.text.files import Source

MAX_DEPTH = 200
MAX_ENTITY = 1_000  # characters; an entity may not refer to another

_BLOCKS = frozenset(
    "ab argument byline cell closer dateline div epigraph head item l label lg opener p s salute"
    " signed sp speaker stage text trailer u".split()
)
_FIELDS = frozenset({"title", "author", "date"})
_NOT_THE_TEXT = frozenset({"note", "fw", "del", "figDesc", "rdg"})
_REJECTED_CHOICE = frozenset({"sic", "orig", "abbr"})


def read_tei(source: Source, options: ReadOptions) -> Iterator[Document]:
    handler = _Handler(source)
    with source.binary() as stream:
        try:
            # XML names its own encoding, which the parser follows.
            while block := stream.read(1 << 20):
                handler.parser.Parse(block)
                yield from handler.take()
            handler.parser.Parse(b"", True)
        except expat.ExpatError as error:
            reason = f"the XML is broken ({expat.ErrorString(error.code)})"
            raise source.error(reason, error.lineno) from error
        except (LookupError, ValueError) as error:
            raise source.error(f"cannot be decoded ({error})", hint="save it as UTF-8") from error
    yield from handler.take()


class _Handler:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.parser = expat.ParserCreate(source.encoding)
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self.start
        self.parser.EndElementHandler = self.end
        self.parser.CharacterDataHandler = self.characters
        self.parser.EntityDeclHandler = self.entity
        self.open: list[tuple[str, dict[str, str]]] = []
        self.finished: list[Document] = []
        self.metadata: dict[str, Any] = {}
        self.passages: list[Passage] = []
        self.text: list[str] = []
        self.tokens: list[Token] = []
        self.skip_below: int | None = None

    def take(self) -> list[Document]:
        documents, self.finished = self.finished, []
        return documents

    def refuse(self, reason: str) -> None:
        raise self.source.error(reason, self.parser.CurrentLineNumber)

    def entity(self, name: str, _: bool, value: str | None, *rest: str | None) -> None:
        if value is None or len(value) > MAX_ENTITY or re.search(r"&\w", value):
            self.refuse(f'the entity "{name}" is external, nested or over {MAX_ENTITY} characters')

    def inside(self, name: str) -> bool:
        return any(name == opened for opened, _ in self.open)

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        name = tag.rpartition(":")[2]
        if not self.open and name not in ("TEI", "TEI.2", "teiCorpus"):
            self.refuse(f"the XML is not TEI: its root is <{name}>")
        if len(self.open) >= MAX_DEPTH:
            self.refuse(f"the XML is nested over {MAX_DEPTH} deep")
        parent = self.open[-1][0] if self.open else ""
        self.open.append((name, attributes))
        if self.skip_below is not None:
            return
        if name in _NOT_THE_TEXT or (parent == "choice" and name in _REJECTED_CHOICE):
            self.skip_below = len(self.open)
        elif name in ("TEI", "TEI.2"):
            self.metadata = {"id": attributes["xml:id"]} if "xml:id" in attributes else {}
        elif name in _BLOCKS and not self.inside("teiHeader"):
            self.end_passage()
        elif name == "lb" and attributes.get("break") != "no":
            self.text.append(" ")
        elif name in ("w", "pc") or (name in _FIELDS and self.inside("teiHeader")):
            self.text = []

    def characters(self, text: str) -> None:
        if self.skip_below is None:
            self.text.append(text)

    def end(self, tag: str) -> None:
        name, attributes = self.open[-1]
        if self.skip_below is not None:
            self.skip_below = None if self.skip_below == len(self.open) else self.skip_below
        elif self.inside("teiHeader"):
            self.header_field(name, attributes)
        elif name in ("w", "pc"):
            self.add_token(attributes)
        elif name in _BLOCKS:
            self.end_passage(whole=name == "s")
        elif name in ("TEI", "TEI.2"):
            self.finished.append(Document(self.metadata, self.passages))
            self.passages = []
        self.open.pop()

    def gathered(self) -> str:
        return unicodedata.normalize("NFC", " ".join("".join(self.text).split()))

    def header_field(self, name: str, attributes: dict[str, str]) -> None:
        if name in ("title", "author") and self.inside("titleStmt") and self.gathered():
            self.metadata.setdefault(name, self.gathered())
        elif name == "date" and (self.inside("sourceDesc") or self.inside("creation")):
            # The earliest date of a source is the work's; the others are those of editions.
            for year in re.findall(r"\b\d{4}\b", attributes.get("when", self.gathered())):
                self.metadata["year"] = min(int(year), self.metadata.get("year", 9999))

    def add_token(self, attributes: dict[str, str]) -> None:
        if form := self.gathered():
            start = self.tokens[-1].end + 1 if self.tokens else 0
            pos = attributes.get("pos") or attributes.get("type")
            self.tokens.append(Token(form, start, start + len(form), attributes.get("lemma"), pos))
        self.text = []

    def end_passage(self, whole: bool = False) -> None:
        line = self.parser.CurrentLineNumber
        if self.tokens:
            text = " ".join(token.form for token in self.tokens)
            self.passages.append(Passage(text, line, True, self.tokens))
        elif self.inside("text") and self.open[-1][0] != "text" and (text := self.gathered()):
            self.passages.append(Passage(text, line, whole))
        self.text, self.tokens = [], []
