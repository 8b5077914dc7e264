"""Plain text, whether it has a sentence a line, a paragraph a line or hard-wrapped lines."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, groupby, pairwise
from typing import IO

from parvec.progress import log
from parvec.text.documents import Document, Passage, ReadOptions
from parvec.text.files import Source
from parvec.text.gutenberg import book_alone, names_gutenberg
from parvec.text.hyphens import HYPHENS
from parvec.text.languages import language_of
from parvec.text.letters import is_unspaced
from parvec.text.sentences import MAX_SENTENCE, split_sentences

LAYOUTS = {
    "sentences": "a sentence a line",
    "paragraphs": "a paragraph a line",
    "wrapped": "hard-wrapped text",
}
_PIECE = 200_000  # characters read at once, however long the line
_LONGEST_WHOLE = 2_000  # a longer line is split even in a file that has a sentence a line
_WIDEST_WRAP = 135
_WIDEST_VERSE = 55
_LEAST_PROSE = 0.03  # of a text, for its paragraphs to show that all of it is wrapped
_ENDS_SENTENCE = re.compile(r"""[.!?…:。।؟]\s*["'”’»)\]]*$""")


def read_plain(source: Source, options: ReadOptions) -> Iterator[Document]:
    with source.text() as stream:
        head = stream.read(_PIECE)
        if "\0" in head:
            raise source.not_text()
        if options.rules > 1:
            head = head.removeprefix("\ufeff") + stream.readline(_PIECE)
        pieces: Iterable[str] = chain(_pieces(io.StringIO(head)), _pieces(stream))
        left_out = Counter[str]()
        if options.rules > 1:
            pieces = book_alone(pieces, left_out)
            head = "".join(book_alone(io.StringIO(head), Counter()))
        layout = options.layout or _guess_layout(head, options)
        log.info("%s: read as %s", source.name, LAYOUTS[layout], extra={"layout": layout})
        yield Document({}, line_passages(pieces, layout, options), left_out)


def field_passages(
    text: str, line: int | None, options: ReadOptions, left_out: Counter[str]
) -> Iterator[Passage]:
    """The passages of a text that is one field of a record."""
    pieces: Iterable[str] = _pieces(io.StringIO(text, newline=None))
    if options.rules > 1 and names_gutenberg(text):
        pieces = list(book_alone(pieces, left_out))
        text = "".join(pieces)
    layout = options.layout or ("wrapped" if _is_wrapped(text[:_PIECE], options) else "paragraphs")
    for passage in line_passages(pieces, layout, options):
        yield passage._replace(line=line)


def _guess_layout(head: str, options: ReadOptions) -> str:
    if _is_wrapped(head, options):
        return "wrapped"
    lines = [line for line in head.split("\n") if line.strip()]
    language = options.language or language_of(head)
    several = sum(len(split_sentences(line.strip(), language)) > 1 for line in lines)
    return "sentences" if len(lines) > 1 and several <= 0.05 * len(lines) else "paragraphs"


def _is_wrapped(text: str, options: ReadOptions) -> bool:
    """Whether lines mostly break in mid-sentence, and only where the next word would not fit."""
    lines = [line.rstrip() for line in text.splitlines()]
    breaks = [(line, after.split()[0]) for line, after in pairwise(lines) if line and after.strip()]
    if not breaks:
        return False
    # Only wrapping breaks words, however narrow or uneven the lines are.
    broken = sum(_ends_in_hyphen(line) and word[0].islower() for line, word in breaks)
    if options.rules > 1 and broken > 0.05 * len(breaks):
        return True
    width = sorted(len(line) for line, _ in breaks)[int(0.9 * len(breaks))]
    if not 30 <= width <= _WIDEST_WRAP:
        return False
    full = [line for line, word in breaks if len(line) + 1 + len(word) > 0.85 * width]
    open_ended = sum(not _ENDS_SENTENCE.search(line) for line in full)
    # Lines without any punctuation are prepared sentences, however even their lengths.
    punctuated = re.search(r"[.!?…。।؟]", text) is not None
    if not punctuated:
        return False
    if len(full) >= 0.6 * len(breaks) and open_ended >= 0.5 * len(full):
        return True
    # Verse, dialogue and lists have short lines, which may outnumber those of the prose.
    paragraphs = [list(run) for is_text, run in groupby(lines, bool) if is_text]
    prose = sum(len(line) for some in filter(_is_wrapped_prose, paragraphs) for line in some)
    return options.rules > 1 and prose > _LEAST_PROSE * len(text)


def _is_wrapped_prose(lines: list[str]) -> bool:
    """Whether all of a paragraph's lines are full, and most run on into a small letter."""
    width = max(map(len, lines))
    if len(lines) < 4 or not _WIDEST_VERSE < width <= _WIDEST_WRAP:
        return False
    breaks = [(line, after.split()[0]) for line, after in pairwise(lines)]
    run_on = sum(word[0].islower() and not _ENDS_SENTENCE.search(line) for line, word in breaks)
    are_full = all(len(line) + 1 + len(word) > 0.9 * width for line, word in breaks)
    return are_full and 2 * run_on > len(breaks)


def _pieces(stream: IO[str]) -> Iterator[str]:
    return iter(partial(stream.readline, _PIECE), "")


def _ends_in_hyphen(line: str) -> bool:
    """Whether a word runs up to a hyphen at the line's end; a dash does not count."""
    return line[-1] in HYPHENS and line[-2:-1] not in " -"


def line_passages(pieces: Iterable[str], layout: str, options: ReadOptions) -> Iterator[Passage]:
    """Joins pieces of lines into passages, letting go of a long one sentence by sentence."""
    mends = options.rules > 1 and (layout == "wrapped" or options.layout is None)
    held, line, first_line, line_is_blank = "", 1, 1, True
    # A passage that ends in a hyphen goes on if a small letter comes next, as after a page break.
    may_go_on = False
    for piece in chain(pieces, ["\n", "\n"]):
        if may_go_on and not piece.isspace():
            may_go_on = False
            if not piece.lstrip()[:1].islower():
                yield Passage(held.rstrip(), first_line)
                held = ""
        if not held:
            first_line = line
        elif not piece.isascii() and is_unspaced(held[-2:-1]) and is_unspaced(piece.lstrip()[:1]):
            held = held.removesuffix(" ") if line_is_blank else held
        held += piece.lstrip() if line_is_blank else piece
        line_is_blank = line_is_blank and piece.isspace()
        if piece.endswith("\n"):
            held = held.rstrip()
            runs_on = layout == "wrapped" and not line_is_blank
            if held and mends and layout != "sentences" and _ends_in_hyphen(held):
                held += "\n"
                may_go_on = not runs_on
            elif held and runs_on:
                held += " "
            elif held:
                trusted = options.layout is not None or len(held) <= _LONGEST_WHOLE
                yield Passage(held, first_line, whole=layout == "sentences" and trusted)
                held = ""
            line, line_is_blank = line + 1, True
        if len(held) > _PIECE:
            *finished, held = _split_unmended(held, options.language)
            yield from (Passage(sentence, first_line, whole=True) for sentence in finished)
            if len(held) > MAX_SENTENCE:
                yield Passage(held, first_line, whole=True)  # for the reader's caller to refuse
                held = ""
    if held:
        yield Passage(held.rstrip(), first_line)


def _split_unmended(text: str, language: str | None) -> list[str]:
    """Sentences, none of which ends at the line feed in a broken word."""
    hidden = split_sentences(text.replace("\n", "\ufdd4"), language)
    return [sentence.replace("\ufdd4", "\n") for sentence in hidden]
