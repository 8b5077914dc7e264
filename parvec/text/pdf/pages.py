"""The running text of a PDF's pages, and then its footnotes."""

import re
import statistics
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, groupby, pairwise

from parvec.progress import counted, log, some_of
from parvec.text.documents import Document, ReadOptions
from parvec.text.files import Source
from parvec.text.gutenberg import book_alone
from parvec.text.letters import is_hangul, is_unspaced
from parvec.text.pdf.glyphs import rows_of
from parvec.text.pdf.legibility import is_legible, printable
from parvec.text.pdf.lines import Line, lines_of
from parvec.text.plain import line_passages

Page = list[Line]
_PAGE_NUMBER = re.compile(r"\W*(\d{1,4}|(?=[ivx])x{0,3}(ix|iv|v?i{0,3}))\W*")
_MARGIN = 2  # lines at either end of a page that may be furniture
_NEAR = 2  # pages; left and right pages often have different heads
_SMALL_PRINT = 0.95  # of the usual size
_SMALLER = 0.85  # of a heading's size, for the line below it
_LEAST_SPACED = 0.2  # of Korean lines
_TYPED_MARK = re.compile(r"[\[(]?(\d{1,3}(?!\d|[.,]\d)|[*†‡])")
_OCR = "run OCR on it first, as with: ocrmypdf --force-ocr"


def read_pdf(source: Source, options: ReadOptions) -> Iterator[Document]:
    left_out = Counter[str]()
    pages = _pages(source, left_out)
    if not any(pages):
        log.warning(
            "%s: no page has a text layer; if it is a scan, run OCR on it first", source.name
        )
        return
    if blank := [str(number) for number, page in enumerate(pages, 1) if not page]:
        log.warning(
            "%s: no text on %s (%s)", source.name, counted(len(blank), "page"), some_of(blank)
        )
    pages = _legible(pages, source)
    for _ in range(_MARGIN):
        for end in (0, -1):
            _drop_furniture(pages, end, left_out)
    notes = _take_footnotes(pages)
    texts = chain(_paragraphed(pages), ["\n"], _paragraphed(notes, are_notes=True))
    passages = line_passages(book_alone(texts, left_out), "wrapped", options)
    yield Document({}, (passage._replace(line=None) for passage in passages), left_out)


def _pages(source: Source, left_out: Counter[str]) -> list[Page]:
    import pypdfium2 as pdfium

    with source.binary() as stream:
        content = stream.read()
    pages = []
    try:
        with closing(pdfium.PdfDocument(content)) as document:
            for page in document:
                with closing(page):
                    pages.append(lines_of(rows_of(page), left_out))
    except pdfium.PdfiumError as error:
        raise source.error(f"the PDF is damaged or needs a password ({error})") from error
    return pages


def _legible(pages: list[Page], source: Source) -> list[Page]:
    """A page that is not readable is left empty, and a file that is mostly so is refused."""
    texts = [" ".join(line.text for line in page) for page in pages]
    garbled = {index for index, text in enumerate(texts) if not is_legible(text)}
    if 2 * sum(len(texts[index]) for index in garbled) > sum(map(len, texts)):
        raise source.error(
            "its text layer is not readable: the fonts do not say which letters they draw",
            hint=_OCR,
        )
    if garbled:
        numbers = some_of([str(index + 1) for index in sorted(garbled)])
        count = counted(len(garbled), "page")
        log.warning(
            "%s: left out %s whose text is not readable (%s); %s", source.name, count, numbers, _OCR
        )
    cleaned = (
        [line._replace(text=printable(line.text).strip()) for line in page] for page in pages
    )
    return [
        [] if index in garbled else [line for line in page if line.text]
        for index, page in enumerate(cleaned)
    ]


def _drop_furniture(pages: list[Page], end: int, left_out: Counter[str]) -> None:
    """Takes a page's first or last line if it is a number, or if a page nearby has the same.

    A line that ends as a sentence does, or that is all that its page has, is kept.
    """
    shapes = [re.sub(r"\d+", "0", page[end].text) if page else "" for page in pages]
    times = Counter(shapes)
    for index, (page, shape) in enumerate(zip(pages, shapes, strict=True)):
        if len(page) < 2:
            continue
        nearby = shapes[max(index - _NEAR, 0) : index + _NEAR + 1]
        repeated = nearby.count(shape) > 1 and times[shape] >= min(3, len(pages))
        is_sentence = re.search(r"([^\W\dA-Z]|\w.* .* 0)[.!?]\W*$", shape) or page[end].opening_mark
        if _PAGE_NUMBER.fullmatch(page[end].text) or (repeated and not is_sentence):
            left_out["page furniture"] += len(page.pop(end).text.split())


def _take_footnotes(pages: list[Page]) -> list[Page]:
    """Takes each page's notes out of it, so that no sentence has them in its middle."""
    # Notes may be most of the text, but not of what pages open with.
    sizes = Counter[float]()
    for line in (line for page in pages for line in page[: (len(page) + 1) // 2]):
        sizes[round(line.size, 1)] += len(line.text)
    small = _SMALL_PRINT * max(sizes, key=sizes.__getitem__, default=0)
    notes: list[Page] = []
    for page in pages:
        runs_on = bool(notes and notes[-1])
        marks = {mark for line in page for mark in line.marks}
        taken = set(_footnotes(page, small, runs_on, marks))
        notes.append([_unmarked(line, marks) for index, line in enumerate(page) if index in taken])
        page[:] = [line for index, line in enumerate(page) if index not in taken]
    return notes


def _footnotes(page: Page, small: float, runs_on: bool, marks: set[str]) -> Iterator[int]:
    """Small print at the foot of a column, if a mark opens some of it or the last page had notes.

    Notes in the size of the text are known only by a raised mark that the page's text also has.
    """
    text = [line for line in page if line.size >= small]
    for is_small, run in groupby(range(len(page)), lambda index: page[index].size < small):
        indices = list(run)
        lines = [page[index] for index in indices]
        if is_small:
            is_marked = runs_on or any(map(_opens_note, lines))
            top = max(lines, key=lambda line: line.baseline)
            column = [line for line in text if line.left < top.right and top.left < line.right]
            if is_marked and column and all(line.baseline > top.baseline for line in column):
                yield from indices
        elif indices[-1] == len(page) - 1:
            first = next((i for i in indices if page[i].opening_mark in marks), len(page))
            yield from range(first, len(page))


def _unmarked(line: Line, marks: set[str]) -> Line:
    """A note's own mark may stand on the line."""
    typed = _TYPED_MARK.match(line.text)
    if typed and typed[1] in marks and (rest := line.text[typed.end() :].lstrip(".)] ")):
        return line._replace(text=rest, opening_mark=typed[1])
    return line


def _opens_note(line: Line) -> bool:
    return bool(line.opening_mark or _TYPED_MARK.match(line.text))


def _paragraphed(pages: list[Page], are_notes: bool = False) -> Iterator[str]:
    """The lines, with an empty one after a heading or a paragraph's short last line."""
    widths = (
        statistics.median_high(len(line.text) for line in page) if page else 0 for page in pages
    )
    lines = [(line, width) for page, width in zip(pages, widths, strict=True) for line in page]
    # Korean breaks a word anywhere, with no hyphen. Some files draw a space where a word does end.
    ends = [line.ends_in_space for line, _ in lines if is_hangul(line.text[-1])]
    shows_spaces = sum(ends) > _LEAST_SPACED * len(ends)
    for (line, width), (after, _) in pairwise([*lines, *lines[:1]]):
        word = after.text[0] if is_unspaced(after.text[0]) else after.text.split(" ")[0]
        would_fit = len(line.text) + len(word) < 0.8 * width
        is_heading = after.size < _SMALLER * line.size
        is_last = (would_fit or is_heading) and not word[0].islower() and line.text[-1] not in ",-"
        is_korean = is_hangul(line.text[-1]) and is_hangul(word[0])
        if is_last or (are_notes and after.opening_mark):
            yield from (line.text + "\n", "\n")
        elif is_korean and shows_spaces and not line.ends_in_space:
            yield line.text
        else:
            yield line.text + "\n"
