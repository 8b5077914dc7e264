"""ingest --tagger, with real pipelines."""

import subprocess
import sys
from pathlib import Path

import pytest

from parvec import ParvecError
from parvec.ingest import pipeline, tagging

ENGLISH = "en_core_web_sm"
TEXT = "She lives in a small town. Their lives were long. They coach the team. The coach left."
TAGS = "SELECT context_id, target, lemma, pos FROM contexts ORDER BY context_id"


@pytest.fixture(autouse=True)
def english(extra):
    return extra(ENGLISH)


def before(db, statement):
    return db.query(statement)["before"].to_list()


def test_tags_are_those_of_the_pipeline_itself(ingested, english):
    db = ingested(files={"a.txt": TEXT}, tagger=ENGLISH)
    texts = db.query("SELECT text FROM sentences")["text"]
    expected = [(t.lemma_.lower(), t.pos_) for doc in english.load().pipe(texts) for t in doc]
    assert db.query(TAGS).select("lemma", "pos").rows() == expected
    assert db.execute("CONTEXTS LEMMA live").notes == ["LEMMA live: lives"]
    assert before(db, "CONTEXTS LEMMA live") == ["She "]
    assert before(db, "CONTEXTS coach WHERE pos = 'VERB'") == ["They "]
    assert dict(db.info().rows())["tagger"] == ENGLISH


def test_a_contraction_has_the_tag_of_its_first_word(ingested):
    db = ingested(files={"a.txt": "We don’t know, and I cannot go."}, tagger=ENGLISH)
    tags = {word: (lemma, pos) for _, word, lemma, pos in db.query(TAGS).rows()}
    assert [tags[word] for word in ("don't", "cannot", "go")] == [
        ("do", "AUX"),
        ("can", "AUX"),
        ("go", "VERB"),
    ]


def test_a_stored_text_keeps_its_ids_and_vectors(ingested, english):
    db = ingested(files={"a.txt": TEXT}, lazy=False, order=2)
    same = ["FROM substitutes ORDER BY ALL", "PARAPHRASE lives", "CONTEXTS coach", "FROM words"]
    old = [db.query(statement).rows() for statement in same]
    db.ingest(tagger=Path(english.__file__).parent)
    assert [db.query(statement).rows() for statement in same] == old
    assert before(db, "CONTEXTS LEMMA life") == ["Their "]
    assert db.check().is_empty()

    Path("b.txt").write_text("He lives here.")
    db.ingest("b.txt")
    assert before(db, "CONTEXTS lives WHERE pos = 'VERB'") == ["She ", "He "]
    tags = db.query(TAGS)
    db.ingest(retrain=True)
    assert db.query(TAGS).equals(tags)


def test_tags_of_the_input_stay(ingested):
    own = "1\tShe\tshe\tPPHS1\t_\t_\t_\t_\t_\t_\n2\tlives\tdwell\tVVZ\t_\t_\t_\t_\t_\t_\n"
    db = ingested(files={"a.conllu": own, "b.txt": "He lives here."}, tagger=ENGLISH)
    found = db.query("CONTEXTS lives SHOW lemma, pos").select("lemma", "pos").rows()
    assert found == [("dwell", "VVZ"), ("live", "VERB")]


def test_the_tagger_gives_the_language_and_another_replaces_its_tags(ingested, extra, caplog):
    extra("de_core_news_sm")
    text = "Das Leben ist schön. Wir leben in einem alten Haus. Sie gab es dem Manne."
    db = ingested(files={"a.txt": text}, tagger="de_core_news_sm")
    assert dict(db.info().rows())["language"] == "de"
    tags = db.query(TAGS)
    assert tags.filter(target="leben")["lemma", "pos"].rows() == [
        ("Leben", "NOUN"),
        ("leben", "VERB"),
    ]
    assert tags.filter(target="manne")["lemma"].item() == "Mann"
    assert set(tags.filter(pos="PUNCT")["lemma"]) == {"."}
    db.ingest(tagger=ENGLISH, lazy=True)
    assert "is for the language en, and the store's is de" in caplog.text
    assert db.query(TAGS).filter(target="ist")["lemma"].item() == "ist"


def test_processes_give_the_same_tags_and_work_resumes(ingested, monkeypatch):
    expected = ingested(files={"a.txt": TEXT, "b.txt": TEXT.upper()}, tagger=ENGLISH).query(TAGS)
    db = ingested("a.txt")
    db.ingest("b.txt", lazy=True)
    done = []

    def once(part, *others):
        done.append(part.listed.name)
        if len(done) == 2:
            raise KeyboardInterrupt
        return tagging.tag_part(part, *others)

    monkeypatch.setattr(pipeline, "tag_part", once)
    with pytest.raises(KeyboardInterrupt):
        db.ingest(tagger=ENGLISH)
    assert db.query(TAGS)["pos"].null_count() == len(expected) // 2
    monkeypatch.setattr(tagging, "TOKENS_A_TASK", 7)
    db.ingest(tagger=ENGLISH, workers=2, lazy=True)
    assert done[1:] == [done[1]] * 2
    assert db.query(TAGS).equals(expected)


def test_a_bad_pipeline_is_refused_before_any_change(ingested, extra):
    db = ingested(files={"a.txt": TEXT})
    Path("b.txt").write_text("More text.")
    Path("empty").mkdir()
    extra("spacy").blank("en").to_disk("blank")
    for given, message in [
        ("en_core_web_none", "nor an installed spaCy pipeline"),
        ("polars", "cannot be loaded"),
        ("empty", "cannot be loaded"),
        ("blank", "neither lemmas nor parts of speech"),
    ]:
        with pytest.raises(ParvecError, match=message):
            db.ingest("b.txt", tagger=given)
    assert len(db.query("FROM documents")) == 1


def test_english_lemmas_do_not_import_spacy():
    code = "import sys, parvec.text.lemmas as l; print(l.all_lemmas('ran', 'en'), 'spacy' in sys.modules)"
    root = Path(__file__).parents[2]
    assert (
        subprocess.check_output([sys.executable, "-c", code], text=True, cwd=root)
        == "['run'] False\n"
    )
