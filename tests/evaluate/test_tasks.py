import json
from pathlib import Path

import polars as pl
import pytest

from parvec import ParvecError
from parvec.evaluate import lexsub
from parvec.text.files import Source

SENTENCES = [
    "We boarded the coach to York at noon .",
    "The coach praised the team after the game .",
]


@pytest.fixture
def items():
    Path("a.preprocessed").write_text(
        f"coach.n\t1\t3\t{SENTENCES[0]}\ncoach.n\t2\t1\t{SENTENCES[1]}\ncoach.n\t3\t0\tcoach left\n"
    )
    Path("a.gold").write_text(
        "coach.n 1 :: bus 1;tram 1;train 1;\ncoach.n 2 :: trainer 1;manager 1;captain 1;\n"
    )
    return "a.preprocessed"


def measures(db, *arguments, **options):
    return dict(db.evaluate(*arguments, **options).rows())


def test_lexsub_gains_from_context(shared_db, items):
    found = measures(shared_db, "lexsub", items, answers="answers.csv")
    assert [found[name] for name in ("best", "oot", "P@1", "GAP")] == pytest.approx(
        [100 / 3, 100, 100, 100]
    )
    assert (found["scored"], found["skipped: no gold"]) == (2, 1)
    assert measures(shared_db, "lexsub", items, using="out-of-context")["P@1"] == 50
    assert pl.read_csv("answers.csv")["sentence"][0] == "We boarded the [coach] to York at noon."


def test_lexsub_with_given_vectors(shared_db, items):
    lines = Path(items).read_text().splitlines()
    Path("v.subvecs").write_text(f"{lines[0]}\ntrainer 1\n{lines[1]}\nbus 1\n")  # swapped
    assert measures(shared_db, "lexsub", items, vectors="v.subvecs")["P@1"] == 0


def test_swords(shared_db):
    words = {"bus": ["TRUE"] * 3, "trainer": ["FALSE"] * 3, "wagon": ["TRUE", "FALSE", "UNSURE"]}
    data = {
        "contexts": {"c": {"context": "Hello.\n\nWe boarded the coach to York."}},
        "targets": {"t": {"context_id": "c", "target": "coach", "offset": 23, "pos": "NOUN"}},
        "substitutes": {word: {"target_id": "t", "substitute": word} for word in words},
        "substitute_labels": words,
    }
    Path("s.json").write_text(json.dumps(data))
    found = measures(shared_db, "lexsub", "s.json", shift=2)
    assert found["F10-acceptable"] == pytest.approx(100 * 2 / (3 + 1))  # bus, train and tram
    assert found["F10-conceivable"] == pytest.approx(100 * 2 / (3 + 2))


def test_semevals_result_files(store, cli, items):
    best, oot = (cli("paraphrase", items, "--format", form).out for form in ("best", "oot"))
    assert best.splitlines()[0] in {f"coach.n 1 :: {word}" for word in ("bus", "tram", "train")}
    assert oot.startswith(best.splitlines()[0].replace("::", ":::") + ";")


def test_similarity(shared_db):
    Path("p.csv").write_text("bus,tram,9\ncoach,tram,5\nrat,tram,1\nbus,unheard,3\n")
    found = measures(shared_db, "similarity", "p.csv")
    assert (found["spearman"], found["coverage"]) == pytest.approx((100, 75))


def test_pseudo_words(shared_db):
    Path("p.tsv").write_text("word\tsenses\na\ttram captain hen\nb\tbus unheard\n")
    for using in ("default", "bow"):
        found = measures(shared_db, "pseudo-words", "p.tsv", using=using)
        assert found["P@1"] > 95
        assert (found["scored"], found["skipped: a word has no contexts"]) == (1, 1)
    assert measures(shared_db, "pseudo-words", "p.tsv", using="random")["AvgPrec"] < 45


def test_a_shuffle_of_the_candidates_earns_nothing_as_guesses(shared_db, items):
    found = measures(shared_db, "lexsub", items, using="random")
    assert "GAP" in found
    assert not {"best", "oot", "P@1"} & set(found)


def test_baselines_are_for_evaluation_alone(shared_db, items):
    assert measures(shared_db, "lexsub", items, using="context-only")["P@1"] == 100
    with pytest.raises(ParvecError, match='unknown method "context-only"'):
        shared_db.paraphrase("coach", SENTENCES[0], using="context-only")


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("ls07/lst_test.preprocessed", 1_703),
        ("coinco/coinco_dev.no_problematic.preprocessed", 5_388),
        ("swords/swords-v1.1_dev.json.gz", 370),
    ],
)
def test_the_published_benchmarks_are_read(data, name, count):
    cases, _ = lexsub.read_cases(Source.of(data / "benchmarks" / name))
    assert len(cases) == count
    assert all(case.candidates for case in cases)
