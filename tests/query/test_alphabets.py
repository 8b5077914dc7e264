"""Searches and sorting in every alphabet, and with capitals."""

import random
import re

import pytest

import parvec
from parvec import ParvecError

TEXT = """Die Übung im Haus war leicht, und die Prüfung der USA schwer.
Wir leben in Häusern, und das Leben an der Nord-Süd-Achse ist schön.
Das Schloß hat ٣٤ Zimmer, 12 Türen und ein ÜBER am Tor des дом.
Die Schlösser und die usa stehen über der Nord-Südachse."""


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    folder = tmp_path_factory.mktemp("german")
    (folder / "a.txt").write_text(TEXT, encoding="utf-8")
    with parvec.connect(folder / "store", create=True) as db:
        db.ingest(folder / "a.txt", language="de", order=1, lazy=True)
        yield db


def found(db, pattern):
    return db.query("CONTEXTS MATCHING ?", [pattern])["target"].to_list()


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        (r'"\w+ung"', "Übung Prüfung"),
        ('"[[:alpha:]]+ung"', "Übung Prüfung"),
        ('"[[:upper:]]{2,}"', "USA ÜBER"),
        ('[word="[^[:^alpha:]]+ung"]', "Übung Prüfung"),
        (r'"\d+"', "٣٤ 12"),
        (r'".*\bsüd\b.*"', "Nord-Süd-Achse"),
        (r'"\büber"', "ÜBER über"),
        (r'"\W" "\w{2}"', ", 12"),
        (r'"\p{Cyrillic}+"', "дом"),
        ('"[A-Z]{2,}"', "USA"),
        (r'"\p{Lu}{2,}"', "USA ÜBER"),
        ('"USA"', "USA"),
        ('"USA"%c', "USA usa"),
        ('"usa"', "USA usa"),
        ('"(?-i)usa"', "usa"),
        ('[word="usa" & word!="USA"]', "usa"),
        ('"S[^A-Z]+" "und"', "Schlösser und"),
        ('[lemma="Haus"]', "Haus Häusern"),
        ('[lemma="haus"]', "Haus Häusern"),
        ('[lemma="Haus|Tür"]', "Haus Häusern Türen"),
        ('[lemma="Schloss"]', "Schloß Schlösser"),
        ('[lemma="Leben"]', "Leben"),
        ('[lemma="leben"]', "leben"),
        ('[lemma="[LP].*"]', "Prüfung Leben"),
    ],
)
def test_patterns(german, pattern, expected):
    assert " ".join(found(german, pattern)) == expected


def test_patterns_with_capitals_agree_with_pythons(german):
    chance, tokens = random.Random(0), re.findall(r"\w+(?:-\w+)*|\S", TEXT)
    parts = ["[A-Z]", "[^A-Z]*", r"\w*", "[a-zü]+", ".*", "Ü?", "[^a-z]"]
    for _ in range(12):
        regex = chance.choice(["[A-ZÜ]", "[^A-Z]"]) + "".join(chance.choices(parts, k=2))
        assert found(german, f'"{regex}"') == list(filter(re.compile(regex).fullmatch, tokens))


def test_every_listed_word_can_be_asked_for(ingested):
    db = ingested(files={"a.txt": "The coach's U.S. tour cost 3.5 (see www.a.org/b's) ... -- ok"})
    for word, count in db.query("SELECT word, count FROM words WHERE count > 0").rows():
        assert len(db.query("CONTEXTS ?", [word])) == count, word
    assert len(db.query("""CONTEXTS "'s u.s." """)) == 1


def test_a_word_that_is_whole_once_does_not_hide_the_cut_ones(ingested):
    text = "it 's late\nit 's not\nit's late\nwe do n't\nwe don't"
    db = ingested(files={"a.txt": text}, tokenized=True)
    counts = {"it's": 3, "it's late": 2, "don't": 2, "'s": 2, "it 's": 2}
    assert {typed: len(db.query("CONTEXTS ?", [typed])) for typed in counts} == counts
    assert "rests on only 3 contexts" in db.execute("""PARAPHRASE "it's" """).notes


def test_vowel_marks_make_no_other_word(ingested):
    db = ingested(files={"a.txt": "هذا الكِتَابُ جديد.\nأين الكتـــاب الآن؟\nقرأ الولد الكتاب."})
    for asked in ("CONTEXTS الكتاب", "CONTEXTS الكِتَاب", """CONTEXTS MATCHING '"الكِتَاب"'"""):
        assert db.query(asked)["target"].to_list() == ["الكِتَابُ", "الكتـــاب", "الكتاب"]
    for pattern in ('"الكِتَاب.*"', '"الكِ?تـ*اب"', '[lemma="كِتَاب|بَيْت"]'):
        assert found(db, pattern) == ["الكِتَابُ", "الكتـــاب", "الكتاب"], pattern
    assert len(db.query("CONTEXTS LEMMA بالكتاب")) == 3  # a form that the text lacks


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("cs", "cukr Čápa dům Hrad chatu ibiška rybu řeku"),
        ("uk", "гору ґанок дім єнота Іній їжака кота"),
        ("tr", "hal ılık Irmak ilk İnce"),
        ("en", "Abbot Čermák de Émery Young"),
    ],
)
def test_sort_follows_the_language(ingested, language, words):
    words = words.split()
    rows = "".join(
        f"{word},{word} x {word}\n" for word in random.Random(0).sample(words, len(words))
    )
    db = ingested(files={"a.csv": f"author,text\n{rows}"}, language=language)
    for order in ("left", "right", "author", "right TOP 3"):
        authors = db.query(f"CONTEXTS x SHOW author SORT {order}")["author"].to_list()
        assert authors == (words[:3] if "TOP" in order else words)


def test_text_is_not_compared_with_a_date_or_a_number_in_silence(ingested, caplog):
    db = ingested(files={"a.csv": "day,year,text\n25/11/97,c. 1860,A bank.\n1/2/03,900,A bank.\n"})
    assert "does not show its century" in caplog.text
    for condition in ("day < '2000-01-01'", "'1900' > document.year", "year BETWEEN '1' AND '2'"):
        with pytest.raises(ParvecError, match="letter by letter"):
            db.query(f"CONTEXTS bank WHERE {condition}")
    assert "letter by letter" in db.execute("CONTEXTS bank WHERE day = '1997-11-25'").notes[0]
    for condition in ("try_cast(year AS DOUBLE) < 1000", "year::TEXT < '95'", "year = '900'"):
        assert len(db.query(f"CONTEXTS bank WHERE {condition}")) == 1
