"""The training of the adapters: its data, its quick gradients, and what it writes."""

from collections import Counter
from random import Random

import numpy as np
import pytest

from parvec.models.encoder.model import Encoder
from parvec.models.kind import masked_model_for
from parvec.models.masked.adapter import DIMENSIONS, TAGS, Adapter
from parvec.models.masked.hub import locate
from parvec.models.masked.loading import load
from parvec.senses.occurrences import unit
from parvec.text.slots import Place
from training.batches import semcor_batches
from training.sentences import Sentence, Word, definition, examples, is_held_out
from training.wordnet import Sense, WordNet

ROBERTA = masked_model_for("en")


@pytest.fixture(scope="module")
def wordnet(data):
    return WordNet(data / "training/wordnet.tar.xz")


def test_senses_have_definitions_examples_and_degrees_of_nearness(wordnet):
    river, lender, building = (
        wordnet.by_key[f"bank%1:{key}::"] for key in ("17:01", "14:00", "06:00")
    )
    assert definition(river, wordnet).text.startswith("bank: sloping land")
    assert "they pulled the canoe up on the bank" in [s.text for s in examples(river, wordnet)]
    slope = wordnet.by_key["bank%1:17:00::"]
    assert wordnet.nearness(lender, building) > wordnet.nearness(river, slope) > 0
    assert wordnet.nearness(river, lender) == 0


def test_held_out_lemmas_teach_nothing():
    lemmas = ["bank", "power", "coach", "state", "interest", "cell", "right", "mouse"] * 4
    lemmas += [f"word{n}" for n in range(40)]
    text = " ".join(["word"] * len(lemmas))
    words = [Word(5 * n, 5 * n + 4, "NOUN", Sense(lemma, "n1")) for n, lemma in enumerate(lemmas)]
    pieces = load(ROBERTA, None, None, None).engine.pieces
    ((example,),) = semcor_batches([Sentence(text, words)], pieces, Random(0))
    taught = {word.sense.lemma for word in example.words}
    assert taught == {lemma for lemma in lemmas if not is_held_out(lemma)} != set(lemmas)


def test_steps_lower_the_loss_and_the_encoder_follows_them(extra, wordnet):
    torch = extra("torch")
    from training.batches import _example
    from training.loss import Role, SenseLoss
    from training.network import Network

    engine, senses = load(ROBERTA, None, None, None).engine, wordnet.senses["bank"][:3]
    sentences = [
        s for sense in senses for s in (definition(sense, wordnet), *examples(sense, wordnet))
    ]
    batch = [_example(sentence, engine.pieces, Random(0)) for sentence in sentences]
    roles = [Role(example.words[0].sense, example.is_definition) for example in batch]
    torch.manual_seed(0)
    network, head = (
        Network(locate(ROBERTA, None)[0], engine),
        torch.randn(DIMENSIONS + len(TAGS), 768),
    )
    optimiser = torch.optim.Adam([p for p in network.parameters() if p.requires_grad], 1e-3)
    losses = []
    for _ in range(4):
        optimiser.step()
        optimiser.zero_grad()
        embeddings = torch.nn.functional.normalize(network(batch) @ head[:DIMENSIONS].T)
        losses.append(sum(SenseLoss(wordnet, Counter())(embeddings, roles).values()))
        losses[-1].backward()
    assert losses[-1] < losses[0]
    Adapter(network.changes(), head.numpy(), np.zeros(len(head), "f4")).write("a.safetensors")
    encoder = Encoder(
        load(ROBERTA, None, "torch-float32", "cpu").engine, Adapter.read("a.safetensors"), "en"
    )
    found = encoder.encode([Place(s.text, *s.words[0][:2]) for s in sentences]).embeddings
    assert np.median((unit(found.astype(float)) * embeddings.detach().numpy()).sum(axis=1)) > 0.98
