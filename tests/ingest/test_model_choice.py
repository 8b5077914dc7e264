"""Which model an ingest takes, if none is named."""

import pytest

from parvec import ParvecError
from parvec.ingest.model_choice import settle_model
from parvec.ingest.options import IngestOptions
from parvec.models.masked.kind import Masked
from parvec.store.manifest import Manifest, Model, Text

MASKED, NGRAM = Masked.record("some/model"), Model("ngram", order=2)


@pytest.fixture(autouse=True)
def _nothing_is_loaded(monkeypatch):
    monkeypatch.setattr(Masked, "check", lambda *_: None)


def chosen(language="en", held=None, **options):
    manifest = Manifest(text=Text(language), model=held)
    model = settle_model(manifest, IngestOptions(**options))[0].model
    return model.name or (model.kind, model.order)


def test_the_usual_model_follows_the_language():
    assert chosen() == chosen(engine="onnx-float32") == "FacebookAI/roberta-base"
    assert chosen("de") == "FacebookAI/xlm-roberta-base"


def test_options_that_only_n_grams_have_choose_them():
    assert chosen(order=3) == chosen(held=MASKED, order=3, retrain=True) == ("ngram", 3)
    assert chosen(min_count=2) == ("ngram", 5)
    with pytest.raises(ParvecError, match="add --retrain"):
        chosen(held=MASKED, order=3)
    with pytest.raises(ParvecError, match="does not apply"):
        chosen(lm="some/model", order=3)


def test_a_store_keeps_its_model():
    assert chosen(held=NGRAM) == chosen(held=NGRAM, retrain=True) == ("ngram", 2)
    assert chosen("de", held=MASKED, retrain=True) == "some/model"
