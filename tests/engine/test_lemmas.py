"""Lemmas belong to occurrences."""

import random
import shutil
from pathlib import Path

import pytest

import parvec
from parvec.text.lemmas import all_lemmas

GERMAN = """Die Bäume sind alt. Der Baum ist alt. Der Krieg ist aus. Wir kriegen Geld.
Er schloß die Tür. Sie schloß das Tor. Das Schloß ist alt. Die Schlösser sind alt.
Schloß und Garten sind alt. Wir schließen die Tür. Er sagte: Schließen wir das Tor!
Das Leben ist kurz. Wir leben hier. Er lebt hier. Am Ende des Lebens ist er zu Hause.
Das Haus ist alt. Die Räuber hausen hier. DAS HAUS AM MEER. »Nein«, sagte er. »Nie!« schloß er."""


def lines(db, lemma):
    return db.query("CONTEXTS LEMMA ?", [lemma])["target"].to_list()


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    folder = tmp_path_factory.mktemp("german")
    (folder / "a.txt").write_text(GERMAN, encoding="utf-8")
    with parvec.connect(folder / "store", create=True) as db:
        db.ingest(folder / "a.txt", language="de", order=2)
        yield db


@pytest.mark.parametrize(
    ("lemma", "expected"),
    [
        ("Baum", "Bäume Baum"),
        ("baum", "Bäume Baum"),
        ("Bäume", "Bäume Baum"),
        ("Krieg", "Krieg"),
        ("kriegen", "kriegen"),
        ("Schloß", "Schloß Schlösser Schloß"),
        ("Schloss", "Schloß Schlösser Schloß"),
        ("schließen", "schloß schloß Schloß schließen Schließen schloß"),
        ("Leben", "Leben Lebens"),
        ("leben", "leben lebt"),
        ("Haus", "Hause Haus HAUS"),
        ("hausen", "hausen HAUS"),
    ],
)
def test_capitals_decide_except_where_any_word_has_one(german, lemma, expected):
    assert lines(german, lemma) == expected.split()


def test_a_noun_typed_small_is_found_if_it_has_no_real_rival(german, ingested):
    assert "the noun is LEMMA Leben, with a capital" in german.execute("CONTEXTS LEMMA leben").notes
    db = ingested(files={"a.txt": "Da ist ein Mann. " * 120 + "Da ist ein mann."}, language="de")
    assert lines(db, "mann") == ["Mann"] * 120


def test_a_note_counts_the_lines_in_doubt(german):
    notes = german.execute("CONTEXTS LEMMA Schloß").notes
    assert '1 of "schloß" (also LEMMA schließen)' in notes[1]
    assert "--tagger de_core_news_sm" in notes[1]
    assert german.execute("CONTEXTS LEMMA Baum").notes == ["LEMMA baum: baum, bäume"]


@pytest.mark.parametrize(("lemma", "count"), [("Schloß", 3), ("leben", 2), ("Leben", 2)])
def test_every_statement_has_the_same_lines(german, lemma, count):
    ids = set(german.query(f"CONTEXTS LEMMA {lemma}")["context_id"])
    assert len(ids) == count
    assert set(german.query(f"CONTEXTS LEMMA {lemma} LIKE #{min(ids)}")["context_id"]) == ids
    assert german.query(f"SENSES LEMMA {lemma}")["contexts"].sum() == count
    assert german.query(f"SENSES LEMMA {lemma} BY document_id")["contexts"].sum() == count
    assert german.query(f"CHANGE LEMMA {lemma} BY context_id % 2")["contexts"].sum() == count
    result = german.execute(f"PARAPHRASE LEMMA {lemma} TOP 100")
    assert f"rests on only {count} contexts" in result.notes
    assert set(result.why(result.rows["word"][0])["context_id"]) <= ids


def test_a_form_of_two_lemmas_counts_for_both(ingested):
    text = "He founded it. She found a key. She lives here. They live here. Life is a life."
    db = ingested(files={"a.txt": text})
    assert (lines(db, "live"), lines(db, "life")) == (["lives", "live"], ["lives", "Life", "life"])
    assert (lines(db, "found"), lines(db, "find")) == (["founded", "found"], ["found"])
    assert '1 of "found" (also LEMMA found)' in db.execute("CONTEXTS LEMMA find").notes[1]
    assert db.query("CONTEXTS LEMMA live SHOW lemma")["lemma"].to_list() == ["live", "live"]


@pytest.mark.parametrize(
    ("language", "lemma", "forms", "others"),
    [
        ("de", "aufregen", "aufgeregte aufgeregtesten aufregendes aufzuregende", "regte"),
        ("de", "zerstreuen", "zerstreut zerstreuter zerſtreute", "streute"),
        ("de", "fangen", "gefangene fieng", "gefängnis"),
        ("de", "hören", "gehört hörende", "gehörte hörer"),
        ("de", "begleiten", "begleitende", "begleiter"),
        ("de", "wissen", "wußte", "gewissen"),
        ("de", "geben", "giebt gegebene", "gebete"),
        ("de", "sein", "sey seyn", "see"),
        ("de", "studieren", "studirt ſtudirenden", "student"),
        ("de", "tür", "thür thüren thuͤr", "thor"),
        ("de", "geheimnis", "geheimniß geheimniſſe", "geheim"),
        ("de", "eisentür", "eisenthüren eisentür", "thür"),
        ("de", "term", "terme", "thermen"),
        ("es", "extrañar", "estrañaba estrañó", "entrañar"),
        ("es", "haber", "habia habeis", "habla"),
        ("es", "jamar", "jamaba", "jamás"),
        ("es", "bueno", "buen buena buenos buenas", "bien"),
        ("es", "malo", "mal mala malos malas", "males"),
        ("es", "ir", "iba fue fué fueron ido", "sido"),
        ("es", "ser", "fue fueron sido", "iba"),
        ("es", "hacer", "hecho hizo", "echo"),
        ("es", "estar", "estado estaba", "estados"),
        ("es", "ver", "visto veía", "vida"),
        ("es", "lar", "lar", "lado"),
        ("en", "show", "shewed showeth", "shewbread"),
        ("en", "love", "lov'd loveth", "lover"),
    ],
)
def test_participles_and_old_spellings(language, lemma, forms, others):
    def pooled(words):
        return [w for w in words.split() if lemma in map(str.lower, all_lemmas(w, language))]

    assert (pooled(forms), pooled(others)) == (forms.split(), [])


def test_a_store_pools_them_and_says_so(ingested):
    text = """Die abgebaute Kohle liegt da. Wir wollen sie abbauen. Er ſah das Thier im Walde.
    Die Thiere ſind frey. Das Tier ist eine Gelehrte, die gelehrte Bücher liest."""
    db = ingested(files={"a.txt": text}, order=1)
    assert lines(db, "abbauen") == ["abgebaute", "abbauen"]
    assert lines(db, "lehren") == lines(db, "gelehrt") == ["gelehrte"]
    assert lines(db, "Tier") == lines(db, "Thier") == ["Thier", "Thiere", "Tier"]
    assert db.execute("CONTEXTS LEMMA Tier").notes == ["LEMMA tier: thier, thiere, tier"]


def test_a_verb_hides_no_spanish_plural(ingested):
    text = "La flor es roja. Las flores son rojas. Flores y más. El rey vio a los Reyes."
    db = ingested(files={"a.txt": text}, language="es")
    assert lines(db, "flor") == ["flor", "flores", "Flores"]
    assert lines(db, "rey") == ["rey", "Reyes"]


def test_tags_decide_and_untagged_lines_count_for_both(ingested):
    tagged = "".join(
        f"1\t{first}\t{first}\tX\t_\t_\t_\t_\t_\t_\n2\tlives\t{lemma}\tX\t_\t_\t_\t_\t_\t_\n\n"
        for first, lemma in (("she", "live"), ("our", "life"))
    )
    db = ingested(files={"a.conllu": tagged, "b.txt": "Nine lives."})
    for lemma, first in (("live", "she "), ("life", "our ")):
        assert db.query(f"CONTEXTS LEMMA {lemma}")["before"].to_list() == [first, "Nine "]


def test_the_order_of_ingests_changes_no_lemma_s_lines(german, ingested):
    sentences = german.query("SELECT text FROM sentences")["text"].to_list()
    random.Random(1).shuffle(sentences)
    db = ingested(files={"0.txt": "\n".join(sentences[::3])}, language="de", layout="sentences")
    for n in (1, 2):
        Path(f"{n}.txt").write_text("\n".join(sentences[n::3]), encoding="utf-8")
        db.ingest(f"{n}.txt", lazy=True, layout="sentences")
    for lemma in "Baum Krieg kriegen Schloß schließen Leben leben Haus hausen".split():
        assert sorted(lines(db, lemma)) == sorted(lines(german, lemma)), lemma


def test_a_store_of_format_1_still_pools_forms(tmp_path):
    old = shutil.copytree(Path(__file__).parents[1] / "fixtures" / "format-1", tmp_path / "old")
    with parvec.connect(old) as db:
        assert lines(db, "praise") == db.query("CONTEXTS praised")["target"].to_list() != []


@pytest.mark.parametrize(
    "statement",
    [
        """CONTEXTS MATCHING '"bus"' WHERE pos = 'VERB'""",
        "FROM contexts WHERE pos = 'VERB'",
    ],
)
def test_an_untagged_store_says_how_to_get_tags(shared_db, statement):
    (warning,) = [note for note in shared_db.execute(statement).notes if "tags" in note]
    assert "no part-of-speech tags" in warning
    assert "parvec ingest --tagger en_core_web_sm" in warning


def test_both_spellings_of_a_lemma_have_one_inventory_whatever_text_is_added(ingested):
    db = ingested(files={"a.txt": GERMAN}, language="de", order=2)
    Path("d.csv").write_text("headword,name,gloss\nSchloss,Bau,ein Palast\n", encoding="utf-8")
    assert db.dictionary("d.csv")["headword", "name", "lines"].rows() == [("schloß", "Bau", 3)]
    Path("b.txt").write_text(" ".join(f"Das Schloss hat {n} Türme." for n in range(2, 12)), "utf-8")
    db.ingest("b.txt", lazy=True)
    for typed in ("Schloss", "Schloß", "Schlösser"):
        assert "Bau" in db.query("SENSES LEMMA ?", [typed])["name"]
    assert set(db.query("FROM inventory")["headword"]) == {"schloß"}


def test_german_names_of_fields_give_periods_and_citations_and_a_phrase_its_capital(ingested):
    rows = (f"Buch {n};A{n % 2};{1800 + 30 * n};Er war {n} Tage zu Hause." for n in range(4))
    table = "\n".join(["Titel;Autor;Jahr;Text", *rows])
    db = ingested(files={"a.csv": table}, language="de", order=2)
    sense = db.query('ENTRY "zu Hause" TOP 4').row(0, named=True)
    assert sense["headword"] == "zu Hause"
    assert sum(point["lines"] or 0 for point in sense["course"]) == 4
    assert sense["examples"][0]["source"] in {
        f"A{n % 2}, Buch {n}, {1800 + 30 * n}" for n in range(4)
    }
