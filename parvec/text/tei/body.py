"""What each element of a TEI text does to the running text. Any other is just its contents."""

import re
from collections import Counter
from collections.abc import Callable

from parvec.text.sentences import MAX_SENTENCE
from parvec.text.tagged import Word, word_of
from parvec.text.tei.elements import Element, tidy
from parvec.text.tei.flow import Flow

_BLOCKS = """ab argument back body byline caption castGroup castItem castList cell closer dateline
    div div0 div1 div2 div3 div4 div5 div6 div7 docAuthor docEdition docImprint docTitle entry
    epigraph epilogue figure floatingText front group head imprimatur item label lg list listBibl
    opener p post postscript prologue row salute set signed sp speaker stage stext table text
    titlePage titlePart trailer wtext""".split()
_SPACED = "actor addrLine bibl role roleDesc space".split()
_NOTES = "note noteGrp witDetail".split()
_DESCRIPTIONS = """binaryObject certainty desc figDesc fs index interp interpGrp linkGrp metamark
    spanGrp teiHeader""".split()
_EVENTS = "event gap incident kinesic pause shift vocal".split()
_REJECTED = "del listApp rdg".split()
_LEFT_OUT = (
    dict.fromkeys(_NOTES, "notes")
    | dict.fromkeys(_DESCRIPTIONS + _EVENTS, "descriptions")
    | dict.fromkeys(_REJECTED, "rejected readings")
    | {"fw": "page furniture"}
)
_WITHIN_WORD = ("hypheninword", "inword", "worddiv")  # types of <lb> that predate break="no"
# Lower is better, and the first of equals is taken.
_PREFERENCE = {"lem": 0, "corr": 0, "reg": 0, "expan": 0, "ex": 0}
_PREFERENCE |= {"sic": 2, "orig": 2, "abbr": 2, "am": 2}
_UNIVERSAL_TAG = re.compile(r"\bUPos(?:Tag)?=([^|]+)", re.IGNORECASE)


class Body:
    def __init__(self, flow: Flow, left_out: Counter[str], in_token: bool = False) -> None:
        self.is_spoken = False
        self._flow = flow
        self._left_out = left_out
        self._in_token = in_token
        self._in_sentence = in_token
        self._in_utterance = False

    def read(self, element: Element) -> None:
        self._flow.line = element.line
        if not element.attributes:
            _RULES.get(element.name, Body._contents)(self, element)
            return
        join = element.attributes.get("join")
        if join in ("left", "both"):
            self._flow.glue()
        if element.attributes.get("break") == "no":
            self._flow.continue_word()
        _RULES.get(element.name, Body._contents)(self, element)
        if join in ("right", "both"):
            self._flow.glue()

    def _contents(self, element: Element) -> None:
        for child in element.children:
            if isinstance(child, str):
                self._flow.write(child)
            else:
                self.read(child)

    def _boundary(self) -> None:
        if self._in_sentence:
            self._flow.space()
        else:
            self._flow.end_passage()

    def _block(self, element: Element) -> None:
        self._boundary()
        self._contents(element)
        self._boundary()

    def _spaced(self, element: Element) -> None:
        self._flow.space()
        self._contents(element)
        self._flow.space()

    def _sentence(self, element: Element) -> None:
        if self._in_sentence:
            self._spaced(element)
            return
        self._flow.end_passage()
        self._in_sentence = True
        self._contents(element)
        self._in_sentence = False
        self._flow.end_passage(whole=True)

    def _utterance(self, element: Element) -> None:
        self.is_spoken = self._in_utterance = True
        self._block(element)
        self._in_utterance = False

    def _segment(self, element: Element) -> None:
        """Parliamentary records have a bare <seg> for each paragraph of a speech."""
        if self._in_utterance and not element.get("type"):
            self._in_utterance = False
            self._block(element)
            self._in_utterance = True
        else:
            self._contents(element)

    def _verse_line(self, element: Element) -> None:
        self._flow.space()
        self._contents(element)
        self._flow.space()
        if self._flow.length > MAX_SENTENCE // 2:  # verse may have neither stanzas nor stops
            self._boundary()

    def _written_line(self, element: Element) -> None:
        """A line or an area of a page, whose end may break a word."""
        self._verse_line(element)
        self._flow.end_line()

    def _line_break(self, element: Element) -> None:
        if self._in_token or element.get("type").lower() in _WITHIN_WORD:
            self._flow.continue_word()
        else:
            self._flow.space()
            self._flow.end_line()
        self._contents(element)

    def _milestone(self, element: Element) -> None:
        """A page may turn within a word, so only `break="yes"` makes a space."""
        if self._in_token or element.get("break") == "yes":
            self._line_break(element)
        else:
            self._flow.end_line()
            self._contents(element)

    def _leave_out(self, element: Element) -> None:
        self._left_out[_LEFT_OUT.get(element.name, "rejected readings")] += element.count_words()

    def _event(self, element: Element) -> None:
        self._leave_out(element)
        lacks_letters = re.search("char|letter", element.get("unit") + element.get("extent"))
        if not lacks_letters and not self._in_token:
            self._flow.space()

    def _choice(self, element: Element) -> None:
        options = [child for child in element.loaded().elements() if _is_reading(child)]
        chosen = min(options, key=_rank, default=None)
        for child in element.children:
            if isinstance(child, str):
                self._flow.write(child.strip())
            elif child is not chosen:
                self._leave_out(child)
            elif child.name == "rdg":
                self._contents(child)
            else:
                self.read(child)

    def _substitution(self, element: Element) -> None:
        """White space between its parts only lays out the XML."""
        for child in element.children:
            if isinstance(child, Element):
                self.read(child)
            elif not child.isspace():
                self._flow.write(child)

    def _word(self, element: Element) -> None:
        inner = list(element.loaded().find("w"))
        spelt = [word for word in inner if word.text()]
        if spelt and (any(map(_lemma, spelt)) or not _lemma(element)):
            self._contents(element)
        elif element.get("part") in ("M", "F") and self._flow.length and not self._in_token:
            if written := self._written(element):
                self._flow.extend_token(written)
        else:
            parts = [word for word in inner if word.get("norm")] if not spelt else []
            self._token(element, [_word_of(w, tidy(w.get("norm"))) for w in parts], is_word=True)

    def _character(self, element: Element) -> None:
        """A letter, such as a drop capital, or a weak hyphen is a part of its word."""
        is_letter = any(map(str.isalnum, element.loaded().text())) and not _tag(element)
        if is_letter or element.get("force") == "weak":
            self._contents(element)
        else:
            self._token(element, [], is_word=False)

    def _number(self, element: Element) -> None:
        if _lemma(element) or element.get("pos") or element.get("msd"):
            self._word(element)
        else:
            self._contents(element)

    def _token(self, element: Element, parts: list[Word], is_word: bool) -> None:
        if self._in_token:
            self._contents(element)
            return
        # The BNC keeps the space after a word inside it, but a new line there is only layout.
        raw = "".join(element.pieces(_LEFT_OUT))
        is_padded = "\n" not in raw and not parts
        if is_padded and raw.startswith(" "):
            self._flow.space()
        if written := self._written(element):
            self._flow.mark(written, parts or [_word_of(element, written)], is_word)
        if (is_padded and raw.endswith(" ")) or raw.isspace():
            self._flow.space()

    def _written(self, token: Element) -> str:
        if next(token.elements(), None) is None:
            return token.text()
        flow = Flow("")
        Body(flow, self._left_out, in_token=True)._contents(token)
        return tidy(flow.text())


def _is_reading(element: Element) -> bool:
    return element.name == "rdg" or element.name not in (*_LEFT_OUT, "wit")


def _rank(reading: Element) -> int:
    has_lemma = reading.name == "rdgGrp" and any(reading.find("lem"))
    return 0 if has_lemma else _PREFERENCE.get(reading.name, 1)


def _word_of(element: Element, form: str) -> Word:
    return word_of(form, _lemma(element), _tag(element))


def _lemma(element: Element) -> str:
    return tidy(element.get("lemma") or element.get("hw"))


def _tag(element: Element) -> str:
    if tag := element.get("pos"):
        return tag
    features = element.get("msd")
    if universal := _UNIVERSAL_TAG.search(features):
        return universal[1]
    return element.get("c5") or element.get("type") or features or element.get("ana").lstrip("#")


_RULES: dict[str, Callable[[Body, Element], None]] = {
    **dict.fromkeys(_BLOCKS, Body._block),
    **dict.fromkeys(_SPACED, Body._spaced),
    **dict.fromkeys(_LEFT_OUT, Body._leave_out),
    **dict.fromkeys(_EVENTS, Body._event),
    **dict.fromkeys(("pb", "cb", "gb", "milestone"), Body._milestone),
    **dict.fromkeys(("choice", "app", "rdgGrp"), Body._choice),
    **dict.fromkeys(("pc", "c"), Body._character),
    **dict.fromkeys(("line", "surface", "zone"), Body._written_line),
    "l": Body._verse_line,
    "lb": Body._line_break,
    "num": Body._number,
    "s": Body._sentence,
    "seg": Body._segment,
    "subst": Body._substitution,
    "u": Body._utterance,
    "w": Body._word,
}
