"""The text layer of a PDF, less its running heads and page numbers."""

import re
import statistics
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise

from parvec.progress import counted, log
from parvec.text.documents import Document, ReadOptions
from parvec.text.files import Source
from parvec.text.gutenberg import book_alone
from parvec.text.plain import line_passages

Page = list[str]
_PAGE_NUMBER = re.compile(r"\W*(\d{1,4}|(?=[ivx])x{0,3}(ix|iv|v?i{0,3}))\W*")
_MARGIN = 2  # lines at either end of a page that may be furniture
_NEAR = 2  # pages; left and right pages often have different heads


def read_pdf(source: Source, options: ReadOptions) -> Iterator[Document]:
    pages = _pages(source)
    if not any(pages):
        log.warning(
            "%s: no page has a text layer; if it is a scan, run OCR on it first", source.name
        )
        return
    if blank := [str(number) for number, page in enumerate(pages, 1) if not page]:
        some = ", ".join(blank[:10]) + (", ..." if blank[10:] else "")
        log.warning("%s: no text on %s (%s)", source.name, counted(len(blank), "page"), some)
    left_out = Counter[str]()
    for _ in range(_MARGIN):
        for end in (0, -1):
            _drop_furniture(pages, end, left_out)
    lines = book_alone(_paragraphed(pages), left_out)
    passages = line_passages(lines, "wrapped", options)
    yield Document({}, (passage._replace(line=None) for passage in passages), left_out)


def _pages(source: Source) -> list[Page]:
    import pypdfium2 as pdfium

    with source.binary() as stream:
        content = stream.read()
    pages = []
    try:
        with closing(pdfium.PdfDocument(content)) as document:
            for page in document:
                with closing(page):
                    pages.append(_lines(page.get_textpage().get_text_range()))
    except pdfium.PdfiumError as error:
        raise source.error(f"the PDF is damaged or needs a password ({error})") from error
    return pages


def _lines(text: str) -> Page:
    # PDFium puts a mark of its own for a hyphen and the line's end after it.
    text = re.sub("[\ufffe\x02](\r\n)?", "-\n", text).replace("\0", "")
    # It also ends a line after raised letters, such as a note's number.
    text = re.sub(r"\s*\r\n(?=[,.;:!?)](?:\s|$))", "", text)
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def _drop_furniture(pages: list[Page], end: int, left_out: Counter[str]) -> None:
    """Takes a page's first or last line if it is a number, or if a page nearby has the same.

    A line that ends as a sentence does, or that is all that its page has, is kept.
    """
    shapes = [re.sub(r"\d+", "0", page[end]) if page else "" for page in pages]
    times = Counter(shapes)
    for index, (page, shape) in enumerate(zip(pages, shapes, strict=True)):
        if len(page) < 2:
            continue
        nearby = shapes[max(index - _NEAR, 0) : index + _NEAR + 1]
        repeated = nearby.count(shape) > 1 and times[shape] >= min(3, len(pages))
        is_sentence = re.search(r"[^\W\dA-Z][.!?]\W*$", shape)
        if _PAGE_NUMBER.fullmatch(page[end]) or (repeated and not is_sentence):
            left_out["page furniture"] += len(page.pop(end).split())


def _paragraphed(pages: list[Page]) -> Iterator[str]:
    """The lines, with an empty one after a heading or a paragraph's short last line."""
    widths = (statistics.median_high(map(len, page)) if page else 0 for page in pages)
    lines = [(line, width) for page, width in zip(pages, widths, strict=True) for line in page]
    for (line, width), (after, _) in pairwise([*lines, (" ", 0)]):
        yield line + "\n"
        would_fit = len(line) + len(after.split(" ")[0]) < 0.8 * width
        if would_fit and not after[0].islower() and line[-1] not in ",-":
            yield "\n"
