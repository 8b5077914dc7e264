"""TSAR-2022's files and measures."""

from collections import Counter
from pathlib import Path

import polars as pl
import pytest

from parvec import ParvecError
from parvec.evaluate import lexsub
from parvec.text.files import Source

SENTENCE = "We boarded the coach to York."


def cases_of(text):
    Path("gold.tsv").write_text(text, encoding="utf-8")
    return lexsub.read_cases(Source.of("gold.tsv"))[0]


def test_measures_take_forms_as_they_are():
    cases = cases_of("Los coches y el coche.\tcoche\tauto\tauto\tCarro\n" * 4)
    assert cases[0].item.place[1:] == (16, 21)
    guesses = [["carro"], ["autos", "tren", "auto"], ["autos", "tren", "bus", "auto"], []]
    answers = [lexsub.Answer(some, {}) for some in guesses]
    assert lexsub.summarise(cases, answers, Counter()) == {"P@1": 25, "hit@3": 50, "scored": 4}


def test_guesses_are_those_of_paraphrase(db):
    words = [*db.query(f'PARAPHRASE coach IN "{SENTENCE}" TOP 3')["word"], "charabanc"]
    cases_of("".join(f"{SENTENCE}\tcoach\tcoach\t{word}\r\n" for word in words))
    measures = dict(db.evaluate("lexsub", "gold.tsv", answers="answers.csv").rows())
    assert measures == {"P@1": 25, "hit@3": 75, "scored": 4}
    assert pl.read_csv("answers.csv")["hit@3"].to_list() == [100, 100, 100, 0]
    with pytest.raises(ParvecError, match="no candidates"):
        db.evaluate("lexsub", "gold.tsv", using="random")


@pytest.mark.parametrize(
    ("line", "message"),
    [(f"{SENTENCE}\tcoach", "people's answers"), (f"{SENTENCE}\tboard\tenter", "not in the")],
)
def test_a_bad_line_is_named(line, message):
    with pytest.raises(ParvecError, match=f"line 2.*{message}"):
        cases_of(f"{SENTENCE}\tcoach\tbus\n{line}\n")


def test_the_real_files(data):
    for language, count in (("en", 373), ("es", 368)):
        path = data / "benchmarks" / "tsar2022" / f"tsar2022_{language}_test_gold.tsv"
        assert len(lexsub.read_cases(Source.of(path))[0]) == count
