"""Advice and warnings that depend on the text's language."""

import logging
from collections import Counter
from itertools import islice
from types import SimpleNamespace

import polars as pl
import pytest

from parvec.models.masked.coverage import check_language
from parvec.store.manifest import Manifest
from parvec.text.files import Source
from parvec.text.languages import likeliest_language, warn_of_language

GERMAN = "Der Hund und die Katze sind nicht in dem Haus, und es regnet auf das Dach {}.\n"


def counts_of(text):
    return pl.DataFrame(
        list(Counter(text.lower().split()).items()), ["word", "count"], orient="row"
    )


@pytest.mark.parametrize("language", ["de", None])
def test_advice_fits_the_text(ingested, caplog, language):
    caplog.set_level(logging.INFO, "parvec")
    ingested(files={"a.txt": "".join(map(GERMAN.format, range(10)))}, language=language)
    assert "--lm FacebookAI/xlm-roberta-base" in caplog.text
    assert ("make a new store with --language de" in caplog.text) == (language is None)


@pytest.mark.parametrize(
    ("name", "language"), [("fiction_german", "de"), ("fiction_spanish", "es"), ("sotu", "en")]
)
def test_real_text_is_told_from_other_languages(data, name, language):
    lines = Source.of(data / "corpora" / f"{name}.jsonl.xz").lines()
    counts = counts_of(" ".join(line[:20_000] for _, line in islice(lines, 1)))
    for declared in ("de", "es", "en", "fr", "ru"):
        assert likeliest_language(counts, declared) == language
    assert likeliest_language(counts, "lb") == "lb"


def test_a_relative_of_the_language_is_not_named(caplog):
    slovenian = "Ko se je vrnil v hišo je bila mati že na vrtu in mu ni hotela ničesar povedati "
    counts = counts_of(slovenian * 10)
    assert likeliest_language(counts, "en") == "cs"
    warn_of_language(counts, "en")
    assert "make a new store with --language and the ISO 639 code" in caplog.text


def test_a_model_that_lacks_the_common_words_gets_a_warning(caplog):
    words = [f"wort{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    corpus = SimpleNamespace(counts=counts_of(" ".join(words * 2)), manifest=Manifest())
    check_language("m", corpus, map(str.title, words[:20]))
    assert not caplog.text
    check_language("m", corpus, words[:6])
    assert "it lacks 20 of the corpus's 26 commonest words" in caplog.text
