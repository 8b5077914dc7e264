"""Which words CHANGES compares, and what it says of them."""

import json
import random
from collections import Counter, defaultdict

import numpy as np
import pytest

import parvec
from parvec import ParvecError

SIDES = "BETWEEN (year < 1900) AND (year >= 1900)"
NOUNS = [a + b + c for a in "bdfghklmnprtvwz" for b in ("a", "e", "i", "o", "oo") for c in "kmptxz"]


def novels():
    """`cell` changes. One author has a `sharp` of their own, and everybody has a Joan."""
    chance = random.Random(0)
    for number in range(30):
        late = number >= 15
        lines = []
        for _ in range(40):
            near = chance.sample(NOUNS[:150] if late else NOUNS[150:300], 2)
            lines += [
                (
                    "Please charge your {} for the {} {}."
                    if late
                    else "He was locked in a {} with {} {}."
                ).format(chance.choice(["cell", "phone" if late else "dungeon"]), *near),
                "Then {} saw the {} and the {} on the 4th at two.".format(
                    chance.choice(["Joan", "someone"]), *chance.sample(NOUNS, 2)
                ),
                f"It was a {chance.choice(['sharp', 'keen', 'blunt'])} {chance.choice(NOUNS)}.",
            ]
        if number == 20:
            lines += ["They met at nine sharp today.", "They met at nine exactly today."] * 300
        if number in (3, 25):
            lines += ["We like the whale."] * 30
        yield {"author": f"a{number}", "year": 1750 + 10 * number, "text": " ".join(lines)}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("novels")
    (folder / "n.jsonl").write_text("\n".join(map(json.dumps, novels())))
    with parvec.connect(folder / "store", create=True) as session:
        session.ingest(folder / "n.jsonl", lm="ngram", lazy=True, contexts=50, fillers=10)
        yield session


def test_only_the_word_that_changed_is_flagged(library):
    result = library.execute(f"CHANGES cell, sharp, saw, whale, joan {SIDES}")
    verdicts = dict(result.rows["word", "changed"].rows())
    assert verdicts == {"cell": True, "sharp": False, "saw": False, "joan": False}
    assert any("left out" in note and "whale" in note for note in result.notes)
    first = result.rows.row(0, named=True)
    assert (first["gained"][:5], first["lost"][:7], first["documents"]) == ("phone", "dungeon", 30)
    assert "charge your [cell]" in first["gained_line"]
    cited = first["lost_line"].split()[0][1:]
    assert library.query(f"CONTEXTS cell WHERE context_id = {cited} SHOW year")["year"][0] < 1900


def test_one_book_makes_no_change_in_a_bucket(library):
    rows = library.query("CHANGE sharp BY year >= 1900 WITH k = 2")
    assert rows["changed"].to_list() == [False, False]


def test_names_and_numbers_are_left_out_unless_asked_for(library):
    asked = f"CHANGES {SIDES} WHERE target IN ('joan', '4th', 'two', 'then', 'saw')"
    assert set(library.query(f"{asked} WITH contexts = 5")["word"]) == {"then", "saw"}
    assert len(library.query(f"{asked} WITH names = true, contexts = 5")) == 5


def test_german_nouns_are_not_names(ingested):
    text = json.dumps("Da sah Wilhelm das alte Haus. " * 25)[1:-1]
    lines = (f'{{"year": {year}, "text": "{text} Ende {year}."}}\n' for year in (1800, 1950))
    db = ingested(files={"a.jsonl": "".join(lines)}, language="de")
    assert set(db.query(f"CHANGES {SIDES}")["word"]) == {"da", "sah", "das", "alte", "haus"}


def test_the_screen_picks_the_words_for_the_model(library):
    result = library.execute(
        f"CHANGES {SIDES} WHERE length(target) > 3 TOP 3 WITH screen = 3, contexts = 20"
    )
    assert result.rows["word"][0] == "cell"
    assert any(note.startswith("comparing the 3 of") for note in result.notes)


def test_company_is_the_excess_of_chi_squared(library):
    found = library.query(
        """WITH l AS (
            SELECT *, _document AS _author, _document >= 12 AS _later
            FROM _located('occurrences') WHERE _target = 'cell'),
        w AS (SELECT 'cell' AS _target, 1 AS _earlier_lines, 1 AS _later_lines) FROM _company('l', 'w')"""
    )
    words = library.query("FROM words WHERE count > 0 AND regexp_matches(word, '\\pL')")
    lemmas = dict(
        words.filter(words["count"] < words["count"].sum() / 1000)["word", "lemma"].rows()
    )
    authors = defaultdict(set)
    for document, tokens in library.query("SELECT _document, _tokens FROM _sentences").rows():
        if "cell" in tokens:
            at = tokens.index("cell")
            for word in lemmas.keys() & tokens[max(at - 5, 0) : at + 6]:
                authors[lemmas[word]].add(document)
    sides = [Counter(document >= 12 for document in some) for some in authors.values()]
    later, every = np.array([(side[True], side.total()) for side in sides]).T
    share = later.sum() / every.sum()
    squares = (later - every * share) ** 2 / (every * share * (1 - share))
    assert found["_value"].item() == pytest.approx((squares - 1).sum() / ((every - 1).sum() + 1))


def test_an_arbitrary_split_says_that_it_found_nothing(library):
    result = library.execute("CHANGES cell, sharp BETWEEN (year % 20 = 0) AND (year % 20 > 0)")
    assert result.rows["changed"].to_list() == [False, False]
    assert any("no word has changed" in note for note in result.notes)


def test_overlapping_sides_and_misspelt_words_are_named(library):
    notes = library.execute("CHANGES cell, shrap BETWEEN (year < 1920) AND (year >= 1900)").notes
    assert "the groups overlap: both have 2 documents" in notes
    assert "left out, as the corpus lacks them: shrap" in notes


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        (f"CHANGES LEMMA cell {SIDES}", "takes single words"),
        (f"CHANGES cell {SIDES} WHERE before = ''", "sees only the metadata"),
        (f"CHANGES cell {SIDES} WITH unit = autor", 'no field "autor"'),
        ("CHANGES BETWEEN (year < 1900) AND (year > 3000)", "no document is in this group"),
        (f"CHANGES cell {SIDES} TOP", "a whole number"),
        (f"CHANGES {SIDES} TOP", "a whole number"),
    ],
)
def test_mistakes_are_named(library, statement, message):
    with pytest.raises(ParvecError, match=message):
        library.query(statement)
