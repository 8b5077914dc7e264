"""Words of several pieces, as targets and as answers."""

import numpy as np
import polars as pl
import pytest

from parvec.models.masked import loading
from parvec.models.masked.blanks import Blanks
from parvec.models.masked.cuts import Cut
from parvec.models.masked.engine import Passage
from parvec.models.masked.vocabulary import choose_spellings
from parvec.models.masked.words import Words
from parvec.text.tokens import Tokenizer
from tests.models import tiny_models

XLM = "FacebookAI/xlm-roberta-base"
SPANISH = """La sequía ha provocado el hambre y ha ocasionado muchas muertes.
El tratado ha propiciado el comercio.
Los niños quieren imitar a sus padres en Andalucía.
"""


def counted(**counts):
    written = list(counts)
    words = [word.lower() for word in written]
    return pl.DataFrame({"word": words, "count": list(counts.values()), "written": written})


@pytest.fixture
def tiny(extra, tmp_path, monkeypatch):
    extra("transformers")
    monkeypatch.setenv("PARVEC_CACHE", str(tmp_path / "cache"))
    folder = tiny_models.write(tmp_path / "bert", "bert")
    return loading.load(str(folder), None, "onnx-float32", "cpu").engine


def test_a_piece_that_mostly_starts_other_words_is_no_word(tiny):
    common = counted(bus=1, busk=100, team=10, teams=100, zq=5, zebras=5)
    spellings = choose_spellings(tiny, Tokenizer("xx"), common)
    lengths = spellings.select("word", pl.col("pieces").list.len()).rows()
    assert lengths == [("team", 1), ("busk", 2), ("teams", 2), ("zq", 2)]


def test_long_words_are_scored_piece_by_piece(tiny):
    spellings = choose_spellings(tiny, Tokenizer("xx"), counted(bus=9, zq=1, zqx=1, zxq=1, xz=1))
    words = Words(tiny, spellings["word"], spellings)
    used = sorted(set(spellings["pieces"].explode()))
    blanks = Blanks(tiny, words, Cut(tiny.pieces.of("we took the coach home"), 3, 4), "xx")

    def logprob(shown, spelling, at):
        pieces = spelling[:shown] + (tiny.pieces.mask,) * (len(spelling) - shown)
        (reading,) = tiny.read([Passage(pieces, (at,), blanks.echo.fork)])
        odds = np.exp(tiny.products(reading.final)[0] + tiny.outputs.bias)
        return np.log(odds[spelling[at]] / odds[used].sum())

    spelt = [tiny.pieces.of(word) for word in ("zxq", "bus", "zq", "zqx", "xz")]
    independent = [sum(logprob(0, s, at) for at in range(len(s))) for s in spelt]
    chained = [sum(logprob(min(at, 1), s, at) for at in range(len(s))) for s in spelt]
    assert blanks.independent(blanks.echo, spelt) == pytest.approx(independent, abs=1e-3)
    assert blanks.chained(blanks.echo, spelt) == pytest.approx(chained, abs=1e-3)
    assert chained != pytest.approx(independent, abs=1e-3)


def test_a_word_is_spelt_as_its_language_writes_it():
    engine = loading.load(XLM, None, None, None).engine
    spellings = choose_spellings(engine, Tokenizer("de"), counted(Fahrrad=5, Kutsche=5))

    def of(word):
        return list(map(tuple, spellings.filter(word=word)["pieces"].to_list()))

    assert of("fahrrad") == [engine.pieces.of("Fahrrad")]
    assert of("kutsche") == [engine.pieces.of("Kutsche")]
    assert engine.pieces.of("train") not in of("train")


def test_a_real_model_knows_long_words_and_answers_with_the_corpuss(ingested):
    db = ingested(files={"a.txt": SPANISH}, lm=XLM, language="es")
    assert len(loading.load(XLM, None, None, None).engine.pieces.of("provocado")) > 1
    answers = db.paraphrase("propiciado", "La guerra ha propiciado una crisis.", top=5)["word"]
    assert {"provocado", "ocasionado"} & set(answers)
    stored = db.query("SELECT word FROM substitutes WHERE target = 'propiciado'")["word"]
    assert "provocado" in stored
    one, other = (
        db.query(f"SUBSTITUTES IN 'Ayer vimos un [{word}] en el campo.' TOP 20")["word"]
        for word in ("rinoceronte", "campanario")
    )
    assert len(set(one) & set(other)) < 15
