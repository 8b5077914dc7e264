"""Takes Project Gutenberg's header, credits and licence off a book, or off several in a row."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

RULE = "Project Gutenberg's header and licence"
_LONGEST = 30_000  # characters in a header or a licence
_START = re.compile(
    r"\W*\*\s*(START OF TH(E|IS) (COPYRIGHTED )?PROJECT GUTENBERG"
    r"|END\W+THE SMALL PRINT|SMALL PRINT!.*\*END\*)",
    re.I,
)
# Some licences of 2003 and 2004 go on after their usual end.
_POSTSCRIPT = r"EBooks posted (prior to|since) November 2003|\*+ END: FULL LICENSE"
_END = re.compile(
    rf"{_POSTSCRIPT}|"
    r"\W*(End (of )?(th(e|is) )?|Ende dieses |Fin d[eu] )(COPYRIGHTED )?"
    r"(Proje[ck]?t Gutenberg(['’]s|\W+(E-?(book|text)|edition)|\W*$)|E-?text(es)?\b)",
    re.I,
)
_LAST_OF_LICENCE = re.compile(r"(about new eBooks\.|GUTINDEX\.ALL|END: FULL LICENSE \*+)\s*$")
_CREDITS = re.compile(
    r"\W*((This )?(E-?(text|book) |file )?(was )?(produced|prepared|scanned|typed|digiti[sz]ed)"
    r"( and \w+)? by\b|Transcribed from the|(The |This )?Project Gutenberg('s)? E-?(text|book)\b"
    r"|Note: Project Gutenberg also has)",
    re.I,
)
_MORE_CREDITS = re.compile(r".*(Proofread|-h\.(htm|zip))")
# These stand within the books of the 1990s.
_BANNER = re.compile(
    r"\W*(The |This is a COPYRIGHTED )?Project Gutenberg('s)? Etext( of|,) .{0,120}$"
)
_NOTICE = "<<THIS ELECTRONIC VERSION OF"
_OLDER_MENTION = re.compile(
    rf"(\*|End ).*(Etext|SMALL PRINT|Plain Vanilla)|{_NOTICE}|{_POSTSCRIPT}"
)


def names_gutenberg(text: str) -> bool:
    """Or starts as one of its older banners does."""
    if "Gutenberg" in text or "GUTENBERG" in text:
        return True
    return text[:1] in "*E<" and _OLDER_MENTION.match(text) is not None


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

    def without_banners(some: list[str]) -> Iterator[str]:
        in_notice = False  # of the World Library, which has several lines
        for one in some:
            in_notice = one.startswith(_NOTICE) or (in_notice and not one.isspace())
            yield from dropped([one]) if in_notice or _BANNER.match(one) else [one]
            in_notice = in_notice and not one.rstrip().endswith(">>")

    held: list[str] = []
    size, in_licence = 0, False
    while line:
        if _START.match(line):
            opening, line = _opening(line, lines)
            yield from dropped(held + opening)
            held, size, in_licence = [], 0, False
            continue
        if _END.match(line) and not in_licence:
            yield from without_banners(held)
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
        yield from dropped(held) if in_licence else without_banners(held)


def _opening(mark: str, lines: Iterator[str]) -> tuple[list[str], str]:
    """The lines of the mark of a book's start and of any credits, and the line after them."""
    taken, line = [mark], next(lines, "")
    if not mark.rstrip().endswith("*") and line.rstrip().endswith("*"):  # a long title wraps
        taken, line = [mark, line], next(lines, "")
    while line.isspace():
        taken.append(line)
        line = next(lines, "")
    while _CREDITS.match(line):
        # They end with their paragraph, or with their sentence where no empty line follows.
        while line.strip():
            taken.append(line)
            line = next(lines, "")
            if taken[-1].rstrip().endswith(".") and not _MORE_CREDITS.match(line):
                break
        while line.isspace():
            taken.append(line)
            line = next(lines, "")
    return taken, line
