"""Which reader a file gets. A new format is one entry here."""

import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from parvec.errors import ParvecError
from parvec.progress import log
from parvec.text.conllu import read_conllu
from parvec.text.documents import Document, ReadOptions
from parvec.text.epub import read_epub
from parvec.text.files import OtherKind, Source
from parvec.text.html import read_html, read_markdown
from parvec.text.pdf import read_pdf
from parvec.text.plain import read_plain
from parvec.text.records import JSON, read_delimited, read_jsonl, read_parquet, read_workbook
from parvec.text.spreadsheets import WORKBOOKS
from parvec.text.subtitles import read_subtitles
from parvec.text.tei import read_tei
from parvec.text.vertical import read_vertical
from parvec.text.word import read_word


class Format(NamedTuple):
    read: Callable[[Source, ReadOptions], Iterator[Document]]
    suffixes: tuple[str, ...]
    # Folders often hold such files beside their corpus, so one that cannot be read is only named.
    is_incidental: bool = False
    is_markup: bool = False  # it can be read as plain text too
    explains_no_text: bool = False  # if its reader gives no document, it has said why


FORMATS = {
    "text": Format(read_plain, (".txt", ".text")),
    "jsonl": Format(read_jsonl, JSON),
    "csv": Format(read_delimited, (".csv",)),
    "tsv": Format(read_delimited, (".tsv", ".tab")),
    "parquet": Format(read_parquet, (".parquet",)),
    "conllu": Format(read_conllu, (".conllu", ".conll", ".conllup")),
    "vertical": Format(read_vertical, (".vrt", ".vert", ".vertical")),
    "tei": Format(read_tei, (".xml", ".tei")),
    "docx": Format(read_word, (".docx", ".docm"), is_incidental=True),
    "pdf": Format(read_pdf, (".pdf",), is_incidental=True, explains_no_text=True),
    "html": Format(read_html, (".html", ".htm", ".xhtml"), is_incidental=True, is_markup=True),
    "markdown": Format(read_markdown, (".md", ".markdown"), is_incidental=True, is_markup=True),
    "epub": Format(read_epub, (".epub",), is_incidental=True),
    "subtitles": Format(read_subtitles, (".srt", ".vtt"), is_incidental=True),
    "excel": Format(read_workbook, WORKBOOKS, is_incidental=True),
}
BY_SUFFIX = {suffix: name for name, kind in FORMATS.items() for suffix in kind.suffixes}
_STARTS = {"jsonl": r'\s*(\[\s*\{\s*|\{)"', "subtitles": r"WEBVTT|\s*\d+\s+[\d:,.]+ --> "}


def read_documents(source: Source, options: ReadOptions) -> Iterator[Document]:
    with source.blamed():
        yield from FORMATS[_format_of(source, options)].read(source, options)


def read_or_skip(source: Source, options: ReadOptions) -> Iterator[Document] | None:
    """None for a file that is skipped, and that a warning has named with the cause."""
    kind = FORMATS[_format_of(source, options)]
    documents = read_documents(source, options)
    try:
        first = list(islice(documents, 1))
    except ParvecError as error:
        if not (source.found and (kind.is_incidental or isinstance(error, OtherKind))):
            raise
        log.warning("skipped %s", "; ".join(filter(None, (error.reason, error.hint))))
        return None
    return None if kind.explains_no_text and not first else chain(first, documents)


def _format_of(source: Source, options: ReadOptions) -> str:
    if options.input_format:
        return options.input_format
    name = BY_SUFFIX.get(source.suffix)
    if name is None:  # standard input, or a file that the user named outright
        with source.text() as stream:
            head = stream.read(100)
        return next((name for name, start in _STARTS.items() if re.match(start, head)), "text")
    # A store of the first rules took such a file as plain text, and must know it again.
    return "text" if options.rules == 1 and FORMATS[name].is_markup else name
