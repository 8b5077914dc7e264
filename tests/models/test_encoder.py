"""The encoder, held to transformers with the adapter's changes added to its weights."""

import re
from pathlib import Path

import numpy as np
import pytest

from parvec.models.encoder.model import Encoder, adapter_of, adapter_path, load_encoder
from parvec.models.encoder.spelling import definition_text, neutral_spelling, uninflected
from parvec.models.kind import masked_model_for
from parvec.models.masked.adapter import DIMENSIONS, LAST_LAYER
from parvec.models.masked.loading import load
from parvec.models.masked.onnx import runtime
from parvec.senses.occurrences import unit
from parvec.store.manifest import Manifest
from parvec.text.slots import Place

ROBERTA = masked_model_for("en")


def place(marked):
    before, word, after = marked.replace("]", "[").split("[")
    return Place(before + word + after, len(before), len(before + word))


PLACES = [
    place("The [bank] raised its rates."),
    place("We sat on the grassy [bank] of the river, and watched the boats go slowly by."),
    place("He was an [unscrupulous] lawyer."),
    place("The bank [raised] its rates."),
]


def embedded(places, encoder=None):
    encode = Encoder.encode.__wrapped__  # without the tests' memory
    return unit(encode(encoder or load_encoder(Manifest(), None), places).embeddings.astype(float))


def test_both_engines_give_the_embeddings_of_transformers(extra):
    torch, transformers = extra("torch"), extra("transformers")
    adapter = adapter_of(Manifest())
    on_torch = Encoder(load(ROBERTA, None, "torch-float32", "cpu").engine, adapter, "en")
    tokenizer = transformers.AutoTokenizer.from_pretrained(ROBERTA)
    model = transformers.AutoModel.from_pretrained(ROBERTA).requires_grad_(False)
    for part, (up, down) in adapter.changes.items():
        model.get_submodule(part).weight += torch.from_numpy(up @ down)
    expected = []
    for text, start, end in PLACES:
        given = tokenizer(" " + text, return_tensors="pt")
        states = model(**given, output_hidden_states=True).hidden_states[LAST_LAYER][0]
        own = states[given.char_to_token(start + 1) : given.char_to_token(end) + 1].mean(dim=0)
        expected.append((adapter.head @ own.numpy() + adapter.bias)[:DIMENSIONS])
    expected = unit(np.array(expected))
    assert (embedded(PLACES, on_torch) * expected).sum(axis=1).min() > 0.9999  # in one padded batch
    assert (embedded(PLACES) * expected).sum(axis=1).min() > 0.97  # with 8-bit weights


def test_an_embedding_depends_on_its_sentence_alone():
    together = embedded(PLACES)
    for one, expected in zip(PLACES, together, strict=True):
        load(ROBERTA, None, None, None).engine._latest.clear()
        assert (embedded([one])[0] == expected).all()


def test_all_the_words_of_a_long_sentence_cost_little_more_than_one_reading():
    clause = "the State shall keep its Army and Navy ready, and Congress shall pay for both"
    text = f"Now {'; '.join(f'in {year} {clause}' for year in range(1900, 1912))}."
    places = [Place(text, *word.span()) for word in re.finditer(r"\w+", text)][1:]
    encoder = load_encoder(Manifest(), None)
    cuts, pieces = encoder._cuts(places), encoder._engine.pieces
    assert sum(map(len, {cut.pieces for cut in cuts})) < 1.35 * len(pieces.of(text))
    for cut, (_, start, end) in zip(cuts, places, strict=True):
        assert cut.word == pieces.of(neutral_spelling(text[start:end], pieces))


def test_capitals_and_a_long_s_change_nothing():
    spellings = "state", "State", "STATE", "ſtate"
    found = embedded([place(f"Each [{word}] has its own laws.") for word in spellings])
    assert (found == found[0]).all()


def test_other_languages_show_the_encoder_a_words_lemma():
    forms = "Schloß", "Schlosse", "Schlosses", "Schlössern"
    assert len({uninflected(form, "de").casefold() for form in forms}) == 1
    assert uninflected("schloß", "de") == "schließen"
    assert uninflected("Questions", "fr") == "question"


def test_inflection_and_old_spelling_count_for_less_than_sense():
    usual, *others, different = embedded(
        [
            place("Congress has the [power] to tax."),
            place("Congress has the [powers] to tax."),
            place("Congress has the [powre] to tax."),
            place("The dam makes electric [power] for the town."),
        ]
    )
    assert min(others @ usual) > different @ usual


def test_a_definition_lies_near_the_occurrences_of_its_sense():
    glosses = "a business that keeps and lends money", "the land along the side of a stream"
    definitions = embedded([Place(definition_text("bank", gloss), 0, 4) for gloss in glosses])
    assert (embedded(PLACES[:2]) @ definitions.T).argmax(axis=1).tolist() == [0, 1]


def test_the_shared_layers_run_once_for_both_models(ingested, monkeypatch):
    db = ingested(files={"a.txt": "We took the night coach to York."}, lm=ROBERTA)
    db.query("CONTEXTS coach SHOW sense")
    stages, run, used = load(ROBERTA, None, None, None).engine._stages, runtime._run, []
    monkeypatch.setattr(
        runtime, "_run", lambda stage, **rows: used.append(stage) or run(stage, **rows)
    )
    assert db.query("SENSES coach")["words"][0]
    assert used == stages[6:]


@pytest.mark.parametrize("language", ["en", "de"])
def test_an_adapter_is_small_and_carries_its_notices(language):
    path = adapter_path(masked_model_for(language))
    assert path.stat().st_size <= 5_000_000
    assert "WordNet 3.0 Copyright 2006" in Path(path.with_name("NOTICE")).read_text()
