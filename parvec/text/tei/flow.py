"""Gathers running text, with the tokens that are marked in it, into passages."""

import re
from bisect import bisect_left
from itertools import accumulate, pairwise

from parvec.text.documents import Passage, Token
from parvec.text.sentences import split_sentences
from parvec.text.tagged import Word, placed
from parvec.text.tei.elements import tidy

_HYPHENS = ("-", "\xad", "‐", "‑", "¬", "⸗")
_LINE_END = "\n"  # after a hyphen, which is then joined or kept as in plain text
_CLOSERS = re.compile(r"(?:[’”)\]](?:\s+|$))*")


class Flow:
    """White space is held back until more text comes, because markup may yet cancel it."""

    def __init__(self, language: str | None, spaces_are_written: bool = False) -> None:
        self.passages: list[Passage] = []
        self.line = 1
        self._language = language
        self._spaces_are_written = spaces_are_written
        self._start()

    def _start(self) -> None:
        self.length = 0
        self._pieces: list[str] = []
        self._tokens: list[Token] = []
        self._has_words = False
        self._gap = ""
        self._is_glued = False
        self._is_in_word = False

    def text(self) -> str:
        return "".join(self._pieces)

    def space(self) -> None:
        self._gap = self._gap or " "

    def glue(self) -> None:
        """No space comes between the text so far and the next."""
        self._is_glued = True

    def continue_word(self) -> None:
        """The word goes on in the next line, so a hyphen at the end of this one is the printer's."""
        self._is_glued = self._is_in_word = True

    def end_line(self) -> None:
        if self._ends_in_hyphen():
            self._gap = _LINE_END

    def write(self, text: str) -> None:
        if text[:1].isspace():
            self.space()
        if not text.isspace() and (ink := tidy(text)):
            self._append(ink)
            if text[-1].isspace():
                self.space()

    def mark(self, written: str, words: list[Word], is_word: bool) -> None:
        """Adds a token, which stands for one or more `words`, or is punctuation."""
        if is_word and self._needs_space(written):
            self.space()
        self._append(written)
        self._tokens += placed(words, written, self.length - len(written))
        self._has_words = self._has_words or is_word

    def extend_token(self, written: str) -> None:
        """Adds the later part of a word that markup has cut."""
        self.continue_word()
        self._append(written)
        if self._tokens:
            last = self._tokens[-1]
            self._tokens[-1] = last._replace(form=self.text()[last.start :], end=self.length)

    def _needs_space(self, written: str) -> bool:
        """Many files put nothing between their <w>s; only a clitic such as n't is meant to touch."""
        if self._spaces_are_written or not self._tokens or self._tokens[-1].end < self.length:
            return False
        last = self._pieces[-1][-1]
        is_clitic = written[0] in "'’-" or written.lower() in ("n't", "n’t")
        return (last.isalnum() or last in ",.;:!?)") and written[0].isalnum() and not is_clitic

    def _ends_in_hyphen(self) -> bool:
        tail = "".join(self._pieces[-2:])
        return tail.endswith(_HYPHENS) and len(tail) > 1 and tail[-2] not in " -"

    def _append(self, ink: str) -> None:
        if self._is_in_word and self._ends_in_hyphen() and not self._is_compound(ink):
            self._drop_hyphen()
        if not self._pieces:
            self._first_line = self.line
        elif self._gap and not self._is_glued:
            ink = self._gap + ink
        self._pieces.append(ink)
        self.length += len(ink)
        self._gap, self._is_glued, self._is_in_word = "", False, False

    def _is_compound(self, rest: str) -> bool:
        """As in "Anglo-Saxon" or "1914-18", whose hyphen is the author's."""
        tail = "".join(self._pieces[-2:])
        before, hyphen = tail[-2], tail[-1]
        return hyphen != "\xad" and (rest[0].isdigit() or (before.islower() and rest[0].isupper()))

    def _drop_hyphen(self) -> None:
        if kept := self._pieces.pop()[:-1]:
            self._pieces.append(kept)
        self.length -= 1
        cut = []
        while self._tokens and self._tokens[-1].end > self.length:
            cut.append(self._tokens.pop())
        self._tokens += [
            token._replace(form=token.form.rstrip("".join(_HYPHENS)) or token.form, end=self.length)
            for token in reversed(cut)
            if token.start < self.length
        ]

    def end_passage(self, whole: bool = False) -> None:
        if self._has_words:
            self.passages += self._tagged_sentences(whole)
        elif self._pieces:  # marked punctuation alone does not make a text tokenised
            self.passages.append(Passage(self.text(), self._first_line, whole))
        self._start()

    def _tagged_sentences(self, whole: bool) -> list[Passage]:
        text = self.text().replace(_LINE_END, " ")
        if whole:
            return [Passage(text, self._first_line, True, self._tokens)]
        starts = [token.start for token in self._tokens]
        ends = accumulate(map(len, split_sentences(text, self._language)[:-1]))
        # With spaces between its tokens, a sentence seems to end before its closing quotation mark.
        closed = {found.end() for end in ends if (found := _CLOSERS.match(text, end))}
        cuts = sorted(
            end
            for end in closed
            if not (text[end : end + 1].islower() or self._is_in_token(end, starts))
        )
        sentences = []
        for start, end in pairwise([0, *cuts, len(text)]):
            own = self._tokens[bisect_left(starts, start) : bisect_left(starts, end)]
            shift = end - len(text[start:end].lstrip())
            tokens = [Token(t.form, t.start - shift, t.end - shift, t.lemma, t.pos) for t in own]
            if sentence := text[start:end].strip():
                sentences.append(Passage(sentence, self._first_line, True, tokens or None))
        return sentences

    def _is_in_token(self, place: int, starts: list[int]) -> bool:
        before = bisect_left(starts, place)
        return before > 0 and self._tokens[before - 1].end > place
