"""Takes Project Gutenberg's header, credits and licence off a book, or off several in a row."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

RULE = "Project Gutenberg's header and licence"
_LONGEST = 30_000  # characters in a header or a licence
_START = re.compile(
    r"\W*\*\s*(START OF TH(E|IS) (COPYRIGHTED )?PROJECT GUTENBERG E|END\W+THE SMALL PRINT)", re.I
)
_END = re.compile(
    r"\W*End of (th(e|is) )?(COPYRIGHTED )?Project Gutenberg(['’]s|\W+E-?(book|text))", re.I
)
_LAST_OF_LICENCE = re.compile(r"about new eBooks\.\s*$")
_CREDITS = re.compile(r"\s*(This )?(E-?(text|book) |file )?(was )?(produced|prepared) by\b", re.I)


def names_gutenberg(text: str) -> bool:
    return "Gutenberg" in text or "GUTENBERG" in text


def book_alone(lines: Iterable[str], left_out: Counter[str]) -> Iterator[str]:
    """The lines, with an empty one in the place of each that is not of the book."""
    lines = iter(lines)
    for line in lines:
        if names_gutenberg(line):
            yield from _from_mention(line, lines, left_out)
        else:
            yield line


def _from_mention(line: str, lines: Iterator[str], left_out: Counter[str]) -> Iterator[str]:
    """Holds lines back until it is clear whether they are a header, a licence or the book."""

    def dropped(some: list[str]) -> list[str]:
        left_out[RULE] += sum(len(one.split()) for one in some)
        return ["\n" for one in some if one.endswith("\n")]

    held: list[str] = []
    size, in_licence = 0, False
    while line:
        if _START.match(line):
            opening, line = _opening(line, lines)
            yield from dropped(held + opening)
            held, size, in_licence = [], 0, False
            continue
        if _END.match(line) and not in_licence:
            yield from held
            held, size, in_licence = [], 0, True
        held.append(line)
        size += len(line)
        if not (in_licence or names_gutenberg(held[0])) or size > _LONGEST:
            break
        if in_licence and _LAST_OF_LICENCE.search(line):
            break
        line = next(lines, "")
    if in_licence and size > _LONGEST:  # more than a licence follows, so only the mark is sure
        yield from dropped(held[:1]) + held[1:]
    else:
        yield from dropped(held) if in_licence else held


def _opening(mark: str, lines: Iterator[str]) -> tuple[list[str], str]:
    """The lines of the mark of a book's start and of any credits, and the line after them."""
    taken, line = [mark], next(lines, "")
    if not mark.rstrip().endswith("*") and line.rstrip().endswith("*"):  # a long title wraps
        taken, line = [mark, line], next(lines, "")
    while line.isspace():
        taken.append(line)
        line = next(lines, "")
    if _CREDITS.match(line):
        # They end with their paragraph, or with their sentence where no empty line follows.
        while line.strip():
            taken.append(line)
            line = next(lines, "")
            if taken[-1].rstrip().endswith(".") and "Proofread" not in line:
                break
    return taken, line
