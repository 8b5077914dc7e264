"""Chooses the words that a masked model may answer with, and the pieces that spell each."""

from collections import Counter

import polars as pl

from parvec.models.masked.engine import Engine
from parvec.text.lemmas import in_dictionary, lacks_capital
from parvec.text.tokens import Tokenizer

MOST_PIECES = 4
_MOST_LONG_WORDS = 60_000
_LEAST_SHARE_ALONE = 0.05  # of a piece's uses, for it to be a word and not only the start of some
_WORD = r"^\p{L}[\p{L}\p{M}]*(?:[-'\x{200C}][\p{L}\p{M}]+)*$"
_SPELLING: dict[str, pl.DataType] = {"word": pl.String(), "pieces": pl.List(pl.Int32)}


def choose_spellings(engine: Engine, tokenizer: Tokenizer, common: pl.DataFrame) -> pl.DataFrame:
    """Each `word` and its `pieces`, the shortest first. A word of one piece may have several rows,
    with its usual spelling first.

    `common` has the corpus's words, with their `count` and how they are `written`.
    """
    common = common.filter(pl.col("word").str.contains(_WORD))
    cuts = pl.Series(engine.pieces.of_each(common["written"].to_list()), dtype=pl.List(pl.Int32))
    common = common.with_columns(pieces=cuts).filter(pl.col("pieces").list.len() > 0)
    length = pl.col("pieces").list.len()
    long = common.filter(length.is_between(2, MOST_PIECES))
    long = long.top_k(_MOST_LONG_WORDS, by=["count", "word"]).select(*_SPELLING)
    short = _of_one_piece(engine, tokenizer, common).join(long, on="word", how="anti")
    return pl.concat([short, long]).sort(length, "word", maintain_order=True)


def spellings_of_format_1(engine: Engine, tokenizer: Tokenizer, words: pl.Series) -> pl.DataFrame:
    """Such a store keeps no spellings: each of its words has every piece that reads like it."""
    return (
        _whole_pieces(engine, tokenizer).filter(pl.col("word").is_in(words.implode())).drop("text")
    )


def _whole_pieces(engine: Engine, tokenizer: Tokenizer) -> pl.DataFrame:
    """Each piece that could be a `word`, with its `text`. A word's plainest spelling comes first."""
    found = ((tokenizer.word(text), [piece], text) for piece, text in engine.words.items())
    rows = sorted(found, key=lambda row: (row[0], row[2] != row[0], row[1]))
    return pl.DataFrame(rows, _SPELLING | {"text": pl.String()}, orient="row")


def _of_one_piece(engine: Engine, tokenizer: Tokenizer, common: pl.DataFrame) -> pl.DataFrame:
    """A piece such as "unbel" can start a word, but the corpus or a dictionary must have it for it
    to be one.
    """
    starting = Counter[int]()
    for count, pieces in common.select("count", "pieces").iter_rows():
        starting[pieces[0]] += count
    usual = {
        word: written
        for word, count, written, pieces in common.select(
            "word", "count", "written", "pieces"
        ).rows()
        if count >= _LEAST_SHARE_ALONE * starting[pieces[0]]
    }

    def is_spelling(word: str, pieces: list[int], text: str) -> bool:
        if text == usual.get(word):
            return True
        if word not in usual and not in_dictionary(text, tokenizer.language):
            return False
        # In German "Train" is a word, but "train" is English. An uncased model has only the latter.
        is_uncased = list(engine.pieces.of(text.capitalize())) == pieces
        return is_uncased or not lacks_capital(text, tokenizer.language)

    whole = _whole_pieces(engine, tokenizer)
    kept = whole.filter([is_spelling(*row) for row in whole.iter_rows()])
    is_unusual = ~pl.col("text").is_in(list(usual.values()) or [""])
    return kept.sort(is_unusual, maintain_order=True).drop("text")
