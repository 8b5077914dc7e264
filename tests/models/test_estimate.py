import logging
import math
import random

import numpy as np
import polars as pl
import pytest

from parvec.jobs import Jobs
from parvec.models.ngram.arpa import read_arpa
from parvec.models.ngram.estimate import estimate
from parvec.models.ngram.vocabulary import BEGIN, END, choose_vocabulary, encode
from parvec.text.files import Source


def trained(folder, sentences, order, prune_from, jobs=None):
    words = pl.Series("word", [word for sentence in sentences for word in sentence])
    vocabulary = choose_vocabulary(words.value_counts(), 1)
    ids = iter(encode(words, vocabulary))
    stream = [i for sentence in sentences for i in (BEGIN, *(next(ids) for _ in sentence), END)]
    folder.mkdir()
    np.array(stream, np.int32).tofile(folder / "stream")
    levels = estimate(folder / "stream", len(vocabulary), order, folder, jobs or Jobs(), prune_from)
    return as_dict(vocabulary, levels)


def as_dict(vocabulary, levels):
    names = vocabulary.to_list()
    return {
        tuple(names[i] for i in ids): (float(logprob), float(backoff))
        for level in levels
        for ids, logprob, backoff in zip(
            level.words.tolist(), level.logprob, level.backoff, strict=True
        )
    }


@pytest.mark.parametrize(("name", "prune_from"), [("order5", 6), ("order5-pruned", 3)])
def test_matches_lmplz(data, tmp_path, name, prune_from):
    lines = (data / "lmplz/sentences.txt").read_text(encoding="utf-8").splitlines()
    ours = trained(tmp_path / "m", [line.split() for line in lines], 5, prune_from)
    theirs = as_dict(*read_arpa(Source.of(data / f"lmplz/{name}.arpa.gz")))
    assert ours.keys() == theirs.keys()
    assert np.abs(np.array([ours[gram] for gram in theirs]) - list(theirs.values())).max() < 1e-4


def logprob(model, history, word):
    if (*history, word) in model:
        return model[(*history, word)][0]
    return model.get(history, (0, 0))[1] + logprob(model, history[1:], word)


@pytest.mark.parametrize("seed", range(6))
def test_every_context_sums_to_one_however_the_work_is_split(tmp_path, seed):
    chance = random.Random(seed)
    sentences = [
        chance.choices("abcdefg", range(1, 8), k=chance.randint(1, 9)) for _ in range(3**seed)
    ]
    order, prune_from = chance.randint(1, 5), chance.choice([3, 9])
    model = trained(tmp_path / "one", sentences, order, prune_from, Jobs(1))
    assert model == trained(tmp_path / "many", sentences, order, prune_from, Jobs(7))
    words = [gram[0] for gram in model if len(gram) == 1 and gram != ("<s>",)]
    for history in [(), *(gram for gram in model if len(gram) < order and gram[-1] != "</s>")]:
        assert sum(math.exp(logprob(model, history, w)) for w in words) == pytest.approx(
            1, abs=1e-5
        )


@pytest.mark.parametrize("text", ["One short line.\n", "the same line again\n" * 50])
def test_a_corpus_without_discounts_gets_one_warning(ingested, caplog, text):
    with caplog.at_level(logging.WARNING):
        db = ingested(files={"a.txt": text})
    assert ["fallback discounts" in message for message in caplog.messages] == [True]
    assert len(db.paraphrase("line", weights="cond"))
