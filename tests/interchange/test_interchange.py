import math
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import parvec
from parvec import ParvecError

COUNTS = '<VOCAB_TOTAL_COUNT>\t1000\nbus\t10\ntram\t1\ncoach\t5\n"\t50\n'
SUBVECS = "coach.n\t7\t1\tthe coach left\nbus 0.6\ttram 0.2\t</s> 0.2\n"
PAPER = "weights := 'ppmi', shift := 0, keep_target := true"


@pytest.fixture
def imported(tmp_path):
    def make(files, counts=COUNTS):
        for name, content in {**files, "counts.tsv": counts}.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(content, encoding="utf-8")
        db = parvec.connect(tmp_path / "imported", create=True)
        db.import_vectors(sorted({Path(name).parts[0] for name in files}), "counts.tsv")
        return db

    return make


@pytest.mark.parametrize(
    "files",
    [
        {"a.subvecs": SUBVECS},
        {"folder/coach": SUBVECS},
        {"a.txt": f"coach\t7\t1\tthe coach left\nbus {math.log10(0.03)}\ttram -2\n"},
        {"a.txt": f"the\ta -1\ncoach\tbus {math.log10(0.03)}\ttram -2\n</s>\t</s> -1\n"},
        {
            "a.csv": f"Context_ID;Target;Word;Logprob\n1;coach;bus;{math.log(0.75)}\n1;coach;tram;-1,386294\n"
        },
    ],
    ids=["subvecs", "folder", "log10", "fastsubs", "rows"],
)
def test_each_format_gives_the_same_vector(imported, files):
    db = imported(files)
    found = dict(db.query(f"FROM word_vector('coach', {PAPER})").rows())
    assert found == pytest.approx(
        {"bus": math.log(0.75 / 0.01), "tram": math.log(0.25 / 0.001)}, abs=0.002
    )
    assert db.query("PARAPHRASE coach IN #1")["word"].to_list() == ["tram", "bus"]
    assert db.query("CONTEXTS coach")["context_id"].to_list() == [1]
    assert db.check().is_empty()
    with pytest.raises(ParvecError, match="imported, so it has no language model"):
        db.paraphrase("coach", "the coach left")
    vectors = db.query("FROM substitutes")
    db.import_vectors(sorted({Path(name).parts[0] + "*" for name in files}), "counts.tsv")
    assert_frame_equal(db.query("FROM substitutes"), vectors)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.subvecs": SUBVECS.replace("0.6", "6.1")}, "line 2: the scores are neither"),
        ({"a.subvecs": SUBVECS.replace("\t1\t", "\t3\t")}, "line 1: the target's index is 3"),
        ({"a.subvecs": SUBVECS + SUBVECS.partition("\n")[0]}, "line 3: the item has no vector"),
        ({"a.csv": "context_id,target,word,logprob\n1,coach,bus,0.5\n"}, "logprob of 0 or less"),
        (
            {"a.csv": "context_id,target,word,logprob\n1,coach,bus,-1\n1,bus,tram,-1\n"},
            "two targets",
        ),
    ],
)
def test_bad_vectors_are_named(imported, files, message):
    with pytest.raises(ParvecError, match=message):
        imported(files)


@pytest.mark.parametrize("table", ["subvecs", "substitutes"])
def test_a_store_survives_export_and_import(db, table):
    name = "out.subvecs" if table == "subvecs" else "out.parquet"
    db.export(table, name)
    counts = db.query(
        "SELECT word, round(exp(logprior) * (SELECT sum(count) FROM words) * 2)::INT FROM words"
    )
    total = 2 * db.query("SELECT sum(count)::INT FROM words").item()
    counts = pl.concat(
        [counts, pl.DataFrame([("<VOCAB_TOTAL_COUNT>", total)], counts.schema, orient="row")]
    )
    counts.write_csv("counts.tsv", separator="\t", quote_style="never")
    with parvec.connect("other", create=True) as other:
        other.import_vectors(name, "counts.tsv")
        for word in ("coach", "power"):
            found, expected = (
                dict(s.query("FROM word_vector(?)", [word]).rows()) for s in (other, db)
            )
            assert {key: found.get(key, 0) for key in expected} == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("all", []),
        ("nearest-5", ["nearest=5%"]),
        ("no-query-squared", ["include_query=false", "sharpen=2"]),
    ],
)
def test_the_papers_own_program_gives_the_same_scores(data, cli, name, settings):
    folder = data / "word2parvec"
    assert cli("import", folder / "contexts.subvecs", "--counts", folder / "vocab.tsv").status == 0
    changes = [part for setting in settings for part in ("--with", setting)]
    ours = cli(
        "paraphrase",
        folder / "queries.subvecs",
        "--using",
        "paper",
        *changes,
        "--top",
        40,
        "--format",
        "parvecs",
    )
    ours, theirs = (
        ours.out.splitlines(),
        (folder / f"expected-{name}.parvecs").read_text(encoding="utf-8").splitlines(),
    )
    assert ours[::2] == theirs[::2]
    for mine, expected in zip(ours[1::2], theirs[1::2], strict=True):
        found, wanted = (
            {w: float(s) for w, s in map(str.split, line.split("\t")[1:])}
            for line in (mine, expected)
        )
        assert {word: found[word] for word in wanted} == pytest.approx(wanted, abs=0.01)
        assert list(found.values())[len(wanted) - 1] == pytest.approx(
            min(wanted.values()), abs=0.01
        )
