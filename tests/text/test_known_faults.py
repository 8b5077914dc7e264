"""The reference data's small files, each of which once lost or garbled text, give their right results."""

import logging
import shlex
import shutil

import pytest

from parvec import ParvecError
from tests.text.test_readers import sentences

DOCUMENTS = "SELECT count(*) FROM documents"
YEARS = "SELECT year FROM documents ORDER BY document_id"
TEXT = "SELECT text FROM sentences"
LEMMAS = "SELECT lemma FROM contexts ORDER BY context_id"
TAGS = "SELECT pos FROM contexts ORDER BY context_id"


# For each file, statements and their answers: a column, or the number of lines.
RIGHT = {
    "pandas-index.csv": {DOCUMENTS: [5]},
    "open-quote.tsv": {DOCUMENTS: [4]},
    "excel-utf8.csv": {TEXT: ["The café is open."]},
    "array.json": {YEARS: [1900, 1901]},
    "spaces": {DOCUMENTS: [2]},
    "gutenberg.txt": {TEXT: ["Emma was _very_ clever--and rich."]},
    "wrapped.txt": {"CONTEXTS government": 3, 'CONTEXTS "well-meaning"': 1},
    "ligatures.txt": {"CONTEXTS office": 2, "CONTEXTS house": 2, "CONTEXTS fine": 1},
    "french.txt": {'CONTEXTS "l\'"': 2, "CONTEXTS dit": 2},
    "emoji.txt": {f'CONTEXTS "{emoji}"': 1 for emoji in ("👍🏽", "👍", "🇫🇷", "🇪🇸", "👩\u200d🔬")},
    "tei-partly-tagged.xml": {
        TEXT: [
            "The miller paid the government in spring.",
            "The baker sold his horses at the fair.",
            "The smith stayed home.",
        ],
        "CONTEXTS baker": 1,
    },
    "tei-nested-words.xml": {
        TEXT: ["The coach, vámonos del 12 miles."],
        "SELECT pos FROM contexts WHERE target = 'miles'": ["NOUN"],
    },
    "tei-line-breaks.xml": {"CONTEXTS government": 3},
    "tei-editorial.xml": {
        TEXT: ["A coach and upstairs.", "horse red b end.", "Plate", "Doctor", "so we left"]
    },
    "tei-verse.xml": {f"{TEXT} LIMIT 1": ["I took the early coach and then the train, and slept."]},
    "tei-drama.xml": {YEARS: [1772], "SELECT author FROM documents": ["Ann Example"]},
    "tei-corpus.xml": {YEARS: [1850, 1640]},
    "tei-two-lemmas.xml": {"CONTEXTS LEMMA say": 2},
    "bnc.xml": {
        f"{LEMMAS} LIMIT 3": ["the", "coach", "leave"],
        TAGS: ["ART", "SUBST", "VERB", "PUN"],
    },
    "plus.conllup": {LEMMAS: ["she", "give", "up", "."], TAGS: ["PRON", "VERB", "ADP", "PUNCT"]},
    "lempos.vert": {LEMMAS: ["the", "coach", "leave", "."]},
    "treetagger.vrt": {f"{LEMMAS} OFFSET 2": ["12", "<"], "CONTEXTS LEMMA blorfs": 1},
    "unquoted.vert": {YEARS: [1900]},
    "nested.vert": {"SELECT DISTINCT year FROM documents": [1900], TEXT: ["One", "Two"]},
    "long-tags.vrt": {TEXT: ["A heading", "The coach ."]},
}
OPTIONS = {"excel-utf8.csv": {"encoding": "utf-8"}, "french.txt": {"language": "fr"}}
NOTES = {"gutenberg.txt": "of Project Gutenberg's header", "tei-corpus.xml": "(tei-drama.xml)"}


@pytest.fixture
def faults(data):
    return data / "faults"


@pytest.mark.parametrize("name", RIGHT)
def test_real_files_give_their_right_results(faults, ingested, caplog, name):
    with caplog.at_level(logging.INFO, "parvec"):
        db = ingested(faults / name, **OPTIONS.get(name, {}))
    for statement, right in RIGHT[name].items():
        rows = db.query(statement)
        assert (len(rows) if isinstance(right, int) else rows[:, 0].to_list()) == right, statement
    assert name not in NOTES or NOTES[name] in caplog.text


def test_real_include_in_a_folder(faults, ingested, tmp_path):
    (folder := tmp_path / "plays").mkdir()
    for name in ("tei-corpus.xml", "tei-drama.xml"):
        shutil.copy(faults / name, folder)
    assert ingested(folder).query(YEARS)["year"].to_list() == [1850, 1640, 1772]


def test_real_files_in_two_encodings(faults, cli):
    refusal = cli("ingest", faults / "two-encodings", "--lm", "ngram").err
    assert "applies to every file" in refusal
    assert cli(*shlex.split(refusal.partition(": parvec ")[2]), "--lm", "ngram").status == 0
    assert cli("ingest", faults / "two-encodings" / "a.txt", "--lm", "ngram").status == 0
    assert cli("query", TEXT, "--format", "csv").out.count("café") == 2


def test_real_folder_with_metadata(faults, ingested):
    folder = faults / "with-metadata"
    with pytest.raises(ParvecError, match="--metadata"):
        ingested(folder)
    db = ingested(folder, metadata=folder / "metadata.csv")
    assert sentences(db) == ["The coach left at noon."]
    assert db.query("SELECT author FROM documents").item() == "Smith"


def test_real_model_in_capitals(faults, ingested, caplog):
    ingested(faults / "robot.txt", lm=str(faults / "upper.arpa"))
    assert "capitals" in caplog.text
