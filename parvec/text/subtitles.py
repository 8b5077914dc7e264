"""Subtitles in SubRip and WebVTT, as what is said."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from html import unescape
from itertools import takewhile
from typing import NamedTuple

from parvec.text.documents import Document, Passage, ReadOptions
from parvec.text.files import Source

_PAUSE = 3.0  # seconds of silence that end a passage
_INSTANT = 0.1
_LONGEST = 500  # characters with no full stop; automatic captions have none at all
_TIME = r"((?:\d+:)?\d\d?:\d\d?(?:[.,]\d+)?)"
_TIMES = re.compile(rf"\s*{_TIME}\s*-+>\s*{_TIME}")
_TAG = re.compile(r"<rt>[^<>]*</rt>|</?[\w:.][^<>]*>|\{\\[^{}]*\}")
_NEW_TURN = re.compile(r"(?:[-–—]|>>+) *")
_SOUND = re.compile(r"\[[^\[\]]*\]|^\([^()]*\)|[♪♫]")
_SPEAKER = re.compile(r"^(?!OK:)[A-Z][A-Z .]+:(?= |$)")
_TIMED_WORD = re.compile(rf"<{_TIME}>")
_RULE = "sounds and speakers' names"


class _Cue(NamedTuple):
    start: float
    end: float
    line: int
    texts: list[str]
    grows: bool = False  # word by word, as automatic captions do


def read_subtitles(source: Source, options: ReadOptions) -> Iterator[Document]:
    if not (cues := _cues(source)):
        raise source.error("found no subtitles: no line has times, as in 00:01.000 --> 00:03.000")
    left_out = Counter[str]()
    in_capitals = 2 * sum("".join(cue.texts).isupper() for cue in cues) > len(cues)
    yield Document({}, _passages(_said_once(cues), in_capitals, left_out), left_out)


def _cues(source: Source) -> list[_Cue]:
    cues: list[_Cue] = []
    is_web = False
    for number, line in source.lines():
        if times := _TIMES.match(line):
            if cues and not is_web and cues[-1].texts and cues[-1].texts[-1].strip().isdecimal():
                cues[-1].texts.pop()  # the number of this cue
            cues.append(_Cue(_seconds(times[1]), _seconds(times[2]), number, []))
        elif not cues:
            is_web = is_web or line.lstrip().startswith("WEBVTT")
        elif is_web or line.strip():
            cues[-1].texts.append(line)
    # In WebVTT, what follows an empty line is a comment, a style or the next cue's name.
    return [
        cue._replace(
            texts=_plain(takewhile(bool, cue.texts)), grows=any(map(_TIMED_WORD.search, cue.texts))
        )
        for cue in cues
    ]


def _seconds(time: str) -> float:
    parts = reversed(time.replace(",", ".").split(":"))
    return sum(float(part) * 60.0**place for place, part in enumerate(parts))


def _plain(lines: Iterable[str]) -> list[str]:
    untagged = (unescape(_TAG.sub("", line)) for line in lines)
    return [text for line in untagged if (text := " ".join(line.split()))]


def _said_once(cues: list[_Cue]) -> Iterator[_Cue]:
    """Captions that roll up or grow repeat what is still on the screen."""
    last = _Cue(-1, -1, 0, [])
    for cue in cues:
        yield cue._replace(texts=_new_texts(cue, last))
        last = cue


def _new_texts(cue: _Cue, last: _Cue) -> list[str]:
    now, shown = cue.texts, last.texts
    if not (now and shown) or cue.start - last.end > _INSTANT:
        return now
    is_held = last.grows and not cue.grows
    if now == shown and not is_held and min(cue.end - cue.start, last.end - last.start) > _INSTANT:
        return now  # it was said twice
    for count in range(min(len(now), len(shown)), 0, -1):
        if now[:count] == shown[-count:]:
            return now[count:]
    if shown[-1][-1].isalnum() and now[0].startswith(f"{shown[-1]} "):
        return [now[0].removeprefix(f"{shown[-1]} "), *now[1:]]
    return now


def _passages(cues: Iterable[_Cue], in_capitals: bool, left_out: Counter[str]) -> Iterator[Passage]:
    """A sentence runs on from cue to cue, up to a pause or another speaker."""
    held, first_line, spoken_until = "", 0, 0.0
    for cue in cues:
        for text in cue.texts:
            turn = _NEW_TURN.match(text)
            whole = text[turn.end() :] if turn else text
            # Where all is in capitals, they do not show that "LISTEN TO ME:" is a name.
            unnamed = _SPEAKER.sub("", whole) if turn or not in_capitals else whole
            said = " ".join(_SOUND.sub("", unnamed).split())
            left_out[_RULE] += len(whole.split()) - len(said.split())
            is_long = len(held) > _LONGEST and (held[-1] in ".!?" or "." not in held[-_LONGEST:])
            if held and (turn or is_long or cue.start - spoken_until > _PAUSE):
                yield Passage(held, first_line)
                held = ""
            if said:
                first_line = first_line if held else cue.line
                held, spoken_until = f"{held} {said}".lstrip(), cue.end
    if held:
        yield Passage(held, first_line)
