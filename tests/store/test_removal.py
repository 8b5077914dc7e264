"""Documents are taken out and replaced, and everything follows."""

import random
import shutil
from pathlib import Path

import duckdb
import pytest

import parvec
from parvec import ParvecError
from parvec.models.encoder.model import Encoder
from parvec.store import excerpts
from parvec.store.manifest import read_manifest

A = (
    "The coach trained the young team all winter. Our coach shouted at the players. "
    "The coach drove along the muddy road to London. It rained."
)
B = "A coach with four horses stood in the yard. The bus left at noon."
LINES = "SELECT source, text FROM sentences JOIN documents USING (document_id) ORDER BY ALL"
COUNTS = "SELECT word, count FROM words WHERE count > 0 ORDER BY ALL"
TOKENS = """SELECT source, text, char_start, target FROM contexts
    JOIN sentences USING (sentence_id) JOIN documents USING (document_id) ORDER BY ALL"""
LABELS = """SELECT text, char_start, name FROM labels
    JOIN contexts USING (context_id) JOIN sentences USING (sentence_id) ORDER BY ALL"""
VECTORS = """SELECT text, char_start, word, logprob FROM substitutes
    JOIN contexts USING (context_id) JOIN sentences USING (sentence_id) ORDER BY ALL"""


def rows(db, sql):
    return db.query(sql).rows()


def plain(db):
    folder = Path(dict(db.info().rows())["store"])
    connection = duckdb.connect()
    connection.execute("SET VARIABLE parvec_store = ?", [str(folder)])
    return connection.execute((folder / "open.sql").read_text())


def label(db, words, name):
    found = f"""SELECT context_id FROM contexts JOIN sentences USING (sentence_id)
        WHERE target = 'coach' AND contains(text, '{words}') ORDER BY 1"""
    db.query(f'LABEL coach IN #{rows(db, found)[0][0]} AS "{name}" SPLIT')


def replace(db, name, text):
    Path(name).write_text(text)
    db.ingest(name, replace=True, lazy=True)


@pytest.fixture
def two(ingested):
    return ingested(files={"a.txt": A, "b.txt": B}, order=2)


def test_a_removal_is_seen_everywhere_and_compaction_frees_it(ingested, monkeypatch, caplog):
    monkeypatch.setattr(excerpts, "FEWEST", 2)
    files = {"b.txt": B, "a.txt": A, "c.txt": "The tram left early."}
    db = ingested(files=files, order=2, lazy=False, fillers=3)
    fresh = ingested("b.txt", "c.txt", order=2, lazy=False, fillers=3)
    asked = []
    db.remove("a.txt", confirm=asked.append)
    assert asked == ["1 of 3 documents (a.txt), with 0 labels"] and len(rows(db, LINES)) == 7
    db.remove("a.txt")
    assert "ingest --retrain" in caplog.text and "model's text" in db.info()["property"]
    for step in (db.info, db.compact):
        step()
        for sql in (LINES, COUNTS, TOKENS, "SELECT count(*) FROM substitutes"):
            assert rows(db, sql) == rows(fresh, sql) == plain(db).sql(sql).fetchall()
        assert db.query("CONTEXTS coach")["after"].to_list() == [B[7:43]]
        assert db.check().is_empty()
    assert read_manifest(Path("store0")).rows("occurrences") == len(rows(db, TOKENS))
    db.ingest(retrain=True)
    assert rows(db, VECTORS) == rows(fresh, VECTORS)
    assert "model's text" not in db.info()["property"]


def test_a_changed_file_is_known_however_it_is_named(two, monkeypatch):
    Path("a.txt").write_text(A.replace("rained", "snowed"))
    Path("other").mkdir()
    Path("other/a.txt").write_text("Another text.")
    monkeypatch.chdir("other")
    with pytest.raises(ParvecError, match="other text or fields") as error:
        two.ingest("../a.txt")
    assert "--replace" in error.value.hint
    two.ingest("a.txt", lazy=True)
    two.ingest(Path("../a.txt").resolve(), replace=True, lazy=True)
    texts = [text for _, text in rows(two, LINES)]
    assert {"It snowed.", "Another text."} < set(texts) and len(texts) == 7
    two.remove("a.txt")
    assert len(rows(two, LINES)) == 6
    with pytest.raises(ParvecError, match="no document came from"):
        two.remove("c.txt")


def test_a_table_gains_rows_and_has_a_field_mended(ingested):
    table = "year,text\n1850,The coach left.\nc. 1860,A bus came.\n"
    db = ingested(files={"t.csv": table}, order=2)
    Path("t.csv").write_text(table := table + "1870,A tram came.\n")
    db.ingest("t.csv", lazy=True)
    Path("t.csv").write_text(table.replace("c. ", ""))
    with pytest.raises(ParvecError, match="other text or fields"):
        db.ingest("t.csv")
    db.ingest("t.csv", replace=True, lazy=True)
    assert rows(db, "SELECT year FROM documents ORDER BY 1") == [(1850,), (1860,), (1870,)]
    db.remove(where="year > 1855")
    assert rows(db, LINES) == [("t.csv", "The coach left.")]


def test_a_corrected_field_outlasts_a_replacement(two, cli):
    assert cli("metadata", "a.txt", "--set", "year=1851", "--store", "store0").status == 0
    Path("m.csv").write_text("file,author\na.txt,Ann\nb.txt,Bob\n")
    two.metadata("m.csv")
    replace(two, "a.txt", "Wholly new words.")
    fields = "SELECT source, year, author FROM documents ORDER BY 1"
    assert rows(two, fields) == [("a.txt", 1851, "Ann"), ("b.txt", None, "Bob")]
    two.set_fields({"author": ""}, where="year = 1851")
    assert rows(two, fields)[0] == ("a.txt", 1851, None)


def test_labels_and_senses_follow_their_text(two, monkeypatch):
    for words, name in (("trained", "trainer"), ("drove", "vehicle"), ("shouted", "trainer")):
        label(two, words, name)
    two.query("PARAPHRASE coach")
    senses = "SELECT sense_id, name, lines FROM inventory"
    before, vectors = rows(two, senses), rows(two, VECTORS)
    assert vectors
    with monkeypatch.context() as patch:
        patch.setattr(Encoder, "encode", None)
        replace(two, "a.txt", "A new start. " + A)
        assert plain(two).sql(senses).fetchall() == before == rows(two, senses)
    assert rows(two, VECTORS) == vectors

    mended = "The coach drove along the mudy road to London."
    replace(two, "a.txt", f"{mended} The coach trained the young team all winter.")
    kept = [(mended, 4, "vehicle"), (A[:44], 4, "trainer")]
    assert rows(two, LABELS) == kept == plain(two).sql(LABELS).fetchall()
    lost = "SELECT before, target, after, name, source FROM lost_labels"
    assert rows(two, lost) == [("Our ", "coach", " shouted at the players.", "trainer", "a.txt")]

    two.remove("a.txt")
    two.compact()
    assert len(rows(two, lost)) == 3 and not rows(two, LABELS)
    assert two.query("SENSES coach").select("sense_id", "name").rows() == [s[:2] for s in before]
    Path("renamed.txt").write_text(A.replace("muddy", "mudy"))
    two.ingest("renamed.txt", lazy=True)
    assert len(rows(two, LABELS)) == 3 and rows(two, senses) == before
    two.query("UNDO")
    assert rows(two, LABELS) == kept and two.check().is_empty()


def test_senses_that_nobody_has_named_keep_their_ids(two):
    before = two.query("SENSES coach")["sense_id"].to_list()
    replace(two, "a.txt", "A new start. " + A)
    assert two.query("SENSES coach")["sense_id"].to_list() == before
    two.remove("a.txt")
    assert plain(two).sql("SELECT sum(lines), sum(share) FROM inventory").fetchall() == [(1, 1)]
    assert two.query("SENSES coach")["sense_id"].to_list() == before


def test_the_labels_of_a_removed_copy_pass_to_the_other(ingested):
    db = ingested(files={"a.txt": A, "b.txt": f"{A} The end."}, order=2)
    db.query("""LABEL "muddy road" WHERE source = 'a.txt' AS "way" """)
    db.remove("a.txt")
    assert db.query('CONTEXTS "muddy road" SHOW name, origin')["name", "origin"].rows() == [
        ("way", "person")
    ]
    replace(db, "b.txt", f"A start. {A}")
    db.remove("b.txt")
    assert rows(db, "SELECT name, lines, share FROM inventory") == [("way", 0, 0)]


def test_a_copy_keeps_its_own_labels_and_a_stray_sentence_gets_none(ingested):
    stray = "The coach sang."
    mended = A.replace("muddy", "mudy")
    files = {"a.txt": f"{A} {stray}", "b.txt": mended, "c.txt": f"{B} {stray}"}
    db = ingested(files=files, order=2)
    db.query("""LABEL coach WHERE source = 'b.txt' AND after LIKE '%shouted%' AS "own" """)
    for words in ("trained", "shouted", "drove", "sang"):
        label(db, words, words)
    db.remove("a.txt")
    kept = [
        ("Our coach shouted at the players.", 4, "own"),
        ("The coach drove along the mudy road to London.", 4, "drove"),
        (A[:44], 4, "trained"),
    ]
    assert rows(db, LABELS) == kept == plain(db).sql(LABELS).fetchall()
    assert rows(db, "SELECT name FROM lost_labels ORDER BY 1") == [("sang",), ("shouted",)]
    senses = db.query("SENSES coach")
    assert (senses["contexts"].sum(), senses["labelled"].sum()) == (5, 3)
    db.compact()
    replace(db, "b.txt", f"A start. {mended}")
    assert rows(db, LABELS) == kept and db.check().is_empty()


def test_a_file_that_was_moved_and_mended_is_not_doubled(ingested):
    Path("old").mkdir()
    db = ingested(files={"old/a.txt": A, "old/b.txt": B}, order=2)
    Path("old").rename("new")
    Path("new/a.txt").write_text(A.replace("It rained", "It snowed"))
    Path("new/b.txt").write_text("Another text that has the same name. The bus left at noon.")
    with pytest.raises(ParvecError, match=r"^new/a.txt \(once old/a.txt\): the store has"):
        db.ingest("new")
    db.ingest("new", replace=True, lazy=True)
    sources = rows(db, "SELECT source FROM documents ORDER BY 1")
    assert sources == [("new/a.txt",), ("new/b.txt",), ("old/b.txt",)]


def test_a_label_of_format_2_gets_its_sentence_before_that_goes():
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / "format-2", "old")
    with parvec.connect("old") as db:
        before = rows(db, LABELS)
        db.remove(where="true")
        db.compact()
        lost = "SELECT before || target || after, len(before), name FROM lost_labels ORDER BY ALL"
        assert before and rows(db, lost) == before and db.check().is_empty()
        Path("back.txt").write_text("\n".join(dict.fromkeys(text for text, _, _ in before)))
        db.ingest("back.txt", layout="sentences", lazy=True)
        assert rows(db, LABELS) == before


def test_any_history_comes_to_what_a_fresh_store_has(ingested):
    chance = random.Random(0)
    places = ["Leeds", "the harbour", "a wedding", "six o'clock", "Paris by night", "school"]
    deeds = ["waited near", "was hired for", "never got to", "drew crowds at", "spoke about"]
    pairs = [(deed, place) for deed in deeds for place in places]
    # Each has a number of its own, so that none passes for another with a typo.
    pool = [f"The coach {d} {p}, number {7**n % 10**9:09}." for n, (d, p) in enumerate(pairs, 20)]
    own = {f"{n}.txt": pool[n * 7 : n * 7 + 7] for n in range(4)}
    files, given, ids = {"0.txt": own["0.txt"][:4]}, {}, {}
    db = ingested(files={"0.txt": " ".join(files["0.txt"])}, order=2, contexts=3, fillers=3)
    for _ in range(10):
        name = chance.choice(list(own))
        if name in files and len(files) > 1 and chance.random() < 0.3:
            db.remove(name)
            del files[name]
        else:
            files[name] = chance.sample(own[name], chance.randint(2, 6))
            Path(name).write_text(" ".join(files[name]))
            db.ingest(name, replace=True, lazy=chance.random() < 0.5)
        if chance.random() < 0.25:
            db.compact()
        if chance.random() < 0.6:
            sentence = chance.choice(files[chance.choice(list(files))])
            given[sentence] = chance.choice(["bus", "trainer"])
            label(db, sentence[-10:], given[sentence])
        found = (
            "SELECT context_id, text, char_start FROM contexts JOIN sentences USING (sentence_id)"
        )
        assert all(ids.setdefault(line, place) == place for line, *place in rows(db, found))
    fresh = ingested(*files, order=2)
    for sql in (LINES, COUNTS, TOKENS):
        assert rows(db, sql) == rows(fresh, sql) == plain(db).sql(sql).fetchall()
    texts = {text for sentences in files.values() for text in sentences}
    assert rows(db, LABELS) == sorted((s, 4, name) for s, name in given.items() if s in texts)
    assert len(rows(db, "FROM lost_labels")) == len(given.keys() - texts)
    assert len(db.query("PARAPHRASE the")) and db.check().is_empty()
