"""Splits sentences into tokens, and tokens into the words that a store knows them by."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import polars as pl

from parvec.text.documents import Token
from parvec.text.lemmas import needs_capital
from parvec.text.letters import plain_letters, unpointed, with_umlauts
from parvec.text.patterns import GAP, RULES

MAX_TOKEN = 10_000  # characters

_SAME = {version: str.maketrans(rules.same) for version, rules in RULES.items()}
_CLITIC = re.compile(r"(?i)(.+?)(n['’]t|['’](?:s|m|d|re|ve|ll))|(can)(not)")
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"


@dataclass(frozen=True)
class Tokenizer:
    language: str = "en"
    tokenized: bool = False
    keep_case: bool = False
    rules: int = 3

    @property
    def drops_points(self) -> bool:
        return self.rules > 2 and self.language != "yi"  # Yiddish spells its vowels with points

    def word(self, form: str) -> str:
        """The word that a token counts as: lower case, composed, with plain letters and marks."""
        if not self.keep_case:
            if self.language in ("tr", "az"):
                form = form.replace("I", "ı").replace("İ", "i")
            form = form.lower()
        if form.isascii():
            return form.replace(" ", "_")
        word = form.translate(_SAME[self.rules])
        if self.rules > 1:
            word = plain_letters(word).replace(" ", "_")
        word = unicodedata.normalize("NFC", with_umlauts(word) if self.rules > 2 else word)
        if self.drops_points:
            word = unpointed(word)
        return word or form

    def lemma(self, given: str) -> str:
        """A lemma as a store has it: spelt as a word is, unless it needs its capital."""
        word = self.word(given)
        return word.title() if needs_capital(given, self.language) else word

    def split_all(self, texts: pl.Series) -> pl.DataFrame:
        """A row a token: the index of its `sentence`, its `form`, `start` and `end`."""
        rules = RULES[self.rules]
        token = rf"[^{GAP}]\S*" if self.tokenized else "|".join(rules.tokens)
        pattern = rf"[{GAP}]*(?:{token})"
        if not self.tokenized:
            for marking in rules.markings.get("", []) + rules.markings.get(self.language, []):
                texts = texts.str.replace_all(*marking)
        # Each match takes the gap before its token, so the matches' lengths add up to offsets.
        matches = texts.str.extract_all(pattern)
        counts = matches.list.len().to_numpy().astype("int64")
        pieces = (
            matches.filter(counts > 0).explode() if counts.any() else pl.Series(dtype=pl.String)
        )
        forms = pieces.str.strip_chars_start()
        if texts.str.contains(r"[\p{Cc}\p{Cf}--\s]").any():
            forms = forms.str.replace(rf"^[{GAP}]+", "")
        sentence = pl.int_range(len(texts), eager=True).to_numpy().repeat(counts)
        lengths = pieces.str.len_chars().to_numpy().astype("int64")
        ends = lengths.cumsum()
        ends -= (ends - lengths)[(counts.cumsum() - counts)[sentence]]
        starts = ends - forms.str.len_chars().to_numpy()
        return pl.DataFrame({"sentence": sentence, "form": forms, "start": starts, "end": ends})

    def split(self, text: str, known: Callable[[str], bool] | None = None) -> list[Token]:
        """The tokens of one sentence, each `form` being its word.

        Text that came already tokenised may have been cut by any rules. With `known`, which tells
        that corpus's words, the sentence is cut to match: a stretch between spaces stays whole if
        it is a word there, and is otherwise cut at punctuation, then clitics, then hyphens.
        """
        if known is None:
            return list(_split(self, text))
        usual = replace(self, tokenized=False).split(text)
        tokens: list[Token] = []
        for stretch in re.finditer(r"\S+", text):
            if known(word := self.word(stretch[0])):
                tokens.append(Token(word, *stretch.span()))
                continue
            for token in usual:
                if stretch.start() <= token.start < stretch.end():
                    tokens += [token] if known(token.form) else self._cut(text, token, known)
        return tokens

    def _cut(self, text: str, token: Token, known: Callable[[str], bool]) -> list[Token]:
        written = text[token.start : token.end]
        clitic = _CLITIC.fullmatch(written)
        parts = list(filter(None, clitic.groups() if clitic else re.split("(-)", written)))
        if not any(known(self.word(part)) for part in parts if part != "-"):
            return [token]
        tokens, start = [], token.start
        for part in parts:
            tokens.append(Token(self.word(part), start, start + len(part)))
            start += len(part)
        return tokens


@lru_cache(maxsize=64)  # a statement splits its sentence several times
def _split(tokenizer: Tokenizer, text: str) -> tuple[Token, ...]:
    if text.isascii() and text.isalpha():
        return (Token(tokenizer.word(text), 0, len(text)),)
    rows = tokenizer.split_all(pl.Series([text])).drop("sentence").iter_rows()
    return tuple(Token(tokenizer.word(form), start, end) for form, start, end in rows)


def lacks_spaces(forms: pl.Series) -> bool:
    """Whether much of the text is in long runs of a script that writes no spaces between words."""
    lengths = forms.str.len_chars()
    runs = lengths.filter(forms.str.contains(_UNSPACED) & (lengths > 5))
    return int(runs.sum()) > 0.3 * int(lengths.sum())
