"""The language of a text is found, or given by any of its codes."""

import json
import logging
from collections import Counter
from itertools import islice
from types import SimpleNamespace

import polars as pl
import pytest

from parvec import ParvecError
from parvec.ingest.language import check_language as check_text
from parvec.ingest.language import find_language
from parvec.ingest.spool import spool_documents
from parvec.models.masked.coverage import check_language
from parvec.store.manifest import Manifest
from parvec.text.documents import Document, Passage
from parvec.text.files import Source
from parvec.text.languages import language_code
from parvec.text.lemmas import all_lemmas
from parvec.text.sentences import split_sentences

GERMAN = "Der Hund und die Katze sind nicht in dem Haus, und es regnet auf das Dach. "
ENGLISH = "The dog and the cat are not in the house, and the rain falls on the roof. "
FRENCH = "Le chien et le chat ne sont pas dans la maison, et la pluie tombe sur le toit. "


def counts_of(text):
    return pl.DataFrame(
        list(Counter(text.lower().split()).items()), ["word", "count"], orient="row"
    )


@pytest.fixture
def spooled(tmp_path):
    def spool(**texts):
        inputs = [(Source.of(name), [Document({}, [Passage(texts[name])])]) for name in texts]
        return spool_documents(inputs, tmp_path, 10**9, 2)

    return spool


def test_a_found_language_gives_the_store_that_naming_it_gives(ingested):
    db = ingested(files={"a.txt": "Er kam am 3. Oktober in die Häuser.\n" + GERMAN})
    assert dict(db.info().rows())["language"] == "de"
    assert db.execute("SELECT count(*) FROM sentences").rows.item() == 2
    assert len(db.execute("CONTEXTS LEMMA Haus").rows) == 2


def test_a_second_language_needs_the_users_word(ingested, tmp_path, caplog):
    db = ingested(files={"a.txt": ENGLISH * 5})
    (path := tmp_path / "b.txt").write_text(GERMAN * 5)
    with pytest.raises(
        ParvecError, match=r"is in English \(en\).* German \(de\), 100%, in .*b.txt"
    ):
        db.ingest(path)
    assert db.execute("SELECT count(*) FROM documents").rows.item() == 1
    db.ingest(path, language="eng")
    assert db.execute("SELECT count(*) FROM documents").rows.item() == 2
    assert "poor for the part in German (de)" in caplog.text


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Der Hund bellt.", "de"),
        ("Я бачу великий дім.", "uk"),
        ("a b c", "en"),
        ("12 13 14 15", "en"),
        (ENGLISH * 4 + FRENCH * 4 + ENGLISH * 4, "en"),
        (GERMAN * 300 + ENGLISH * 10 + GERMAN * 300, "de"),
    ],
    ids=lambda value: value[:12],
)
def test_short_texts_and_quotations(spooled, caplog, text, language):
    assert find_language(spooled(a=text)) == language
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]


def test_a_stray_file_is_named(spooled, caplog):
    assert find_language(spooled(a=ENGLISH * 500, b=FRENCH * 2, c=ENGLISH * 500)) == "en"
    assert "the part in French (fr), 1%, in b" in caplog.text


def test_a_mixed_corpus_is_refused_with_its_files(spooled):
    with pytest.raises(
        ParvecError, match=r"English \(en\), 6\d%, in a, c; German \(de\), 3\d%, in b"
    ):
        find_language(spooled(a=ENGLISH * 60, b=GERMAN * 50, c=ENGLISH * 40))
    with pytest.raises(ParvecError, match="mixes languages"):
        find_language(spooled(a=ENGLISH * 60 + GERMAN * 50))


def test_a_language_that_cannot_be_identified_is_believed(spooled, caplog):
    check_text(spooled(a=GERMAN * 20), "gsw", is_given=False)
    assert not caplog.text


@pytest.mark.parametrize(
    ("name", "language"), [("fiction_german", "de"), ("fiction_spanish", "es"), ("sotu", "en")]
)
def test_real_text(data, spooled, caplog, name, language):
    lines = islice(Source.of(data / "corpora" / f"{name}.jsonl.xz").lines(), 3)
    assert find_language(spooled(**{f"{n}": json.loads(s)["text"] for n, s in lines})) == language
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]


def test_codes():
    assert {*map(language_code, ["de", "deu", "ger", "DE", "de-AT", "de_CH", "German"])} == {"de"}
    codes = {"nor": "no", "iw": "he", "cmn": "zh", "sh": "hbs", "grc": "grc", "qaa": "qaa"}
    assert {given: language_code(given) for given in codes} == codes
    with pytest.raises(ParvecError, match='"ge" is not a language code'):
        language_code("ge")


def test_codes_reach_their_rules_and_dictionaries():
    assert all_lemmas("bilene", "no") == ["bil"]
    assert all_lemmas("knjigama", "hr") == all_lemmas("knjigama", "sr") == ["knjiga"]
    assert len(split_sentences("Det var f.eks. Ola som kom. Det er bra.", "no")) == 2


def test_a_model_that_lacks_the_common_words_gets_a_warning(caplog):
    words = [f"wort{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    corpus = SimpleNamespace(counts=counts_of(" ".join(words * 2)), manifest=Manifest())
    check_language("m", corpus, map(str.title, words[:20]))
    assert not caplog.text
    check_language("m", corpus, words[:6])
    assert "it lacks 20 of the corpus's 26 commonest words" in caplog.text
