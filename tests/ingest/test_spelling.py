"""Each word's usual spelling."""

import random
import shutil
from collections import Counter
from pathlib import Path

import pytest

import parvec
from parvec.models.corpus import Stored
from parvec.store.manifest import read_manifest
from tests import corpus

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"
TO_YORK = "We boarded the coach to York at noon."


def spellings(db):
    return dict(db.query("SELECT word, written FROM words").rows())


def test_capitals_that_only_start_a_sentence_do_not_count(ingested):
    text = """Rain fell on York. Rain fell again. Rain, rain and NASA’s men came.
        He said: "Stop." McCoy left. Then the ﬁne Duﬀy and the March hare began to march and march."""
    written = spellings(ingested(files={"a.txt": text}))
    wanted = "rain York NASA 's stop McCoy then fine Duffy march he".split()
    assert [written[word.lower()] for word in wanted] == wanted


def test_the_commonest_spelling_wins(ingested):
    chance = random.Random(3)
    words = [f"w{letter}x" for letter in "aäbcdéfg"]
    cases = (str.lower, str.title, str.upper)
    lines = [[chance.choice(cases)(chance.choice(words)) for _ in range(6)] for _ in range(80)]
    files = {f"{n}.txt": "\n".join(map(" ".join, lines[n::2])) for n in range(2)}
    written = spellings(ingested(files=files, layout="sentences"))
    counts = Counter(form for line in lines for form in line[1:])
    for word in words:
        assert counts[written[word]] == max(counts[case(word)] for case in cases)


def test_later_text_spells_only_new_words_until_a_retrain(ingested):
    db = ingested(files={"a.txt": "We saw the bush."})
    Path("b.txt").write_text("We met Bush in Ohio. They met Bush too.")
    db.ingest("b.txt", lazy=True)
    assert (spellings(db)["bush"], spellings(db)["ohio"]) == ("bush", "Ohio")
    db.ingest([], retrain=True, lazy=True)
    assert spellings(db)["bush"] == "Bush"


def test_a_store_of_format_1_stands_in_its_words_for_their_spellings(tmp_path):
    folder = Path(shutil.copytree(FORMAT_1, tmp_path / "old"))
    with parvec.connect(folder) as db:
        assert all(word == written for word, written in spellings(db).items())
        assert "coach" in Stored(folder, read_manifest(folder)).words["written"]
        Path("b.txt").write_text("The coach left York.")
        db.ingest("b.txt", lazy=True)
        assert (spellings(db)["york"], spellings(db)["coach"]) == ("York", "coach")
        db.ingest([], retrain=True, lazy=True)
        words = Stored(folder, read_manifest(folder)).words
        assert words.filter(word="york").row(0) == ("york", 1, "York")


@pytest.mark.parametrize(
    "statement",
    [
        "PARAPHRASE york",
        f'PARAPHRASE york IN "{TO_YORK}" AS LEMMAS',
        f'RANK zürich, bus, Aachen, "zz top", 東 FOR york IN "{TO_YORK}"',
        f'SUBSTITUTES FOR york IN "{TO_YORK}"',
        "VECTORIZE zürich, bus",
    ],
)
def test_answers_come_as_written(shared_db, statement):
    result = shared_db.execute(statement)
    rows, towns = result.rows, {town.lower(): town for town in corpus.CHOICES["town"]}
    assert rows.columns[-1] == "written"
    assert "Zürich" in rows["written"]
    assert rows["written"].to_list() == [towns.get(word, word) for word in rows["word"]]
    assert sorted(shared_db.query(result.sql)["written"]) == sorted(rows["written"])


def test_so_do_the_answers_to_items(shared_db):
    rows = shared_db.paraphrase_many([{"word": "york", "sentence": TO_YORK}])
    assert ("zürich", "Zürich") in rows.select("word", "written").rows()


@pytest.mark.parametrize(
    "statement",
    [
        "PARAPHRASE coach",
        "PARAPHRASE coach AS LEMMAS",
        'PARAPHRASE coach IN "the coach left" USING paper',
        'PARAPHRASE coach IN "the coach left" USING bow',
        'SUBSTITUTES IN "the __ left"',
    ],
)
def test_answers_can_be_held_to_the_corpus(ingested, statement):
    words = ["</s>", "<s>", "<unk>", "the", "left", "coach", "bus", "tram", "cab"]
    pairs = [f"-0.{n + 1}\tthe {word}" for n, word in enumerate(reversed(words[5:]))]
    sections = ["\\1-grams:", *(f"-2\t{word}\t0" for word in words), "", "\\2-grams:", *pairs]
    lines = ["\\data\\", "ngram 1=9", "ngram 2=4", "", *sections, "", "\\end\\", ""]
    Path("m.arpa").write_text("\n".join(lines))
    db = ingested(files={"a.txt": "the coach left\nthe bus left"}, lm="m.arpa", tokenized=True)
    every, kept = (
        db.query(f"{statement} WITH shift = 0, corpus_only = {only}")["word"].to_list()
        for only in ("false", "true")
    )
    assert {"cab", "bus"} <= set(every)
    assert kept == [word for word in every if word not in ("cab", "tram")]
