"""Finds the documents of a TEI file, and parts each one's text from its header."""

from collections import Counter
from collections.abc import Iterator

from parvec.progress import counted, log
from parvec.text.documents import Document, ReadOptions
from parvec.text.files import OtherKind, Source
from parvec.text.tei.body import Body
from parvec.text.tei.elements import Element
from parvec.text.tei.flow import Flow
from parvec.text.tei.header import metadata_of
from parvec.text.tei.markup import Markup

_DOCUMENTS = frozenset({"TEI", "TEI.2", "teiCorpus", "teiCorpus.2", "bncDoc"})
_HEADERS = frozenset({"teiHeader", "standOff", "facsimile", "fsdDecl"})
_NAMED = 5  # includes, in a warning


def read_tei(source: Source, options: ReadOptions) -> Iterator[Document]:
    markup = Markup(source)
    for root in markup.roots():
        if isinstance(root, Element):
            if root.name not in _DOCUMENTS:
                raise OtherKind(
                    f"{source.name}: the XML is not TEI: its root is <{root.name}>",
                    "convert it to TEI or plain text, or give XHTML the extension .xhtml",
                )
            yield from _documents(root, options.language, Counter())
    if missed := markup.not_included:
        log.warning(
            "%s: did not read %s (%s); an included file is read once, whole, "
            "and only if it lies inside a folder that is given to ingest",
            source.name,
            counted(len(missed), "XInclude"),
            ", ".join(missed[:_NAMED] + ["…"] * (len(missed) > _NAMED)),
        )


def _documents(root: Element, language: str | None, left_out: Counter[str]) -> Iterator[Document]:
    """`left_out` holds what no document has reported yet, such as the header of a corpus."""
    flow = Flow(language, spaces_are_written=root.name == "bncDoc")
    body = Body(flow, left_out)
    headers: list[Element] = []
    transcriptions: list[Element] = []
    has_parts = root.name.startswith("teiCorpus")
    for child in root.children:
        if isinstance(child, str):
            flow.write(child)
        elif child.name in _DOCUMENTS:
            has_parts = True
            yield from _documents(child, language, left_out)
        elif child.name in _HEADERS:
            headers.append(child.loaded())
            left_out["headers"] += child.count_words()
        elif child.name == "sourceDoc":
            transcriptions.append(child.loaded())
        else:
            body.read(child)
    flow.end_passage()
    has_text = bool(flow.passages)
    for transcription in transcriptions:
        if has_text:  # the same words again, page by page
            left_out["rejected readings"] += transcription.count_words()
        else:
            body.read(transcription)
    flow.end_passage()
    if flow.passages or not has_parts:
        described = Element(root.name, root.attributes, root.line, headers)
        yield Document(metadata_of(described, body.is_spoken), flow.passages, +left_out)
        left_out.clear()
