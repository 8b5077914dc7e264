"""One pass over SemCor and WordNet, with a batch of each in every step."""

import time
from collections import Counter
from pathlib import Path
from random import Random

import numpy as np
import torch

from parvec.models.masked.adapter import TAGS, Adapter
from parvec.models.masked.hub import locate
from parvec.models.masked.loading import load
from training.batches import Batch, semcor_batches, wordnet_batches
from training.heads import Heads
from training.loss import Role, SenseLoss
from training.network import Network
from training.sentences import Sentence, semcor
from training.wordnet import WordNet

_RATE, _HEADS_RATE, _WARM_UP = 1e-3, 3e-4, 30
_FIRST_SAMPLE = 100  # batches, on which the heads are first fitted
_WEIGHTS = {"senses": 1, "definitions": 1, "pairs": 1.5, "tags": 0.5}
_REPORT = 50  # steps


def train(model: str, data: Path, output: Path, most_steps: int, seed: int) -> None:
    random = Random(seed)
    torch.manual_seed(seed)
    engine = load(model, None, "onnx-int8", None).engine
    wordnet = WordNet(data / "wordnet.tar.xz")
    sentences: list[Sentence] = list(semcor(data / "semcor.tar.xz", wordnet))
    senses = [word.sense for sentence in sentences for word in sentence.words if word.sense]
    of_semcor = semcor_batches(sentences, engine.pieces, random)
    of_wordnet = wordnet_batches(wordnet, set(senses), engine.pieces, random)
    steps = list(zip(of_semcor, of_wordnet, strict=False))[:most_steps]
    print(f"{len(steps)} steps, of {len(of_semcor)} and {len(of_wordnet)} batches")

    network = Network(locate(model, None)[0], engine)
    heads = _first_heads(network, of_semcor[-min(_FIRST_SAMPLE, most_steps) :])
    loss = SenseLoss(wordnet, Counter(sense.lemma for sense in senses))
    changes = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(
        [{"params": changes, "lr": _RATE}, {"params": heads.parameters(), "lr": _HEADS_RATE}],
        betas=(0.9, 0.98),
        fused=True,
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / _WARM_UP, 1, 1.5 * (1 - step / len(steps)))
    )
    totals = Counter[str]()
    for step, batches in enumerate(steps, 1):
        losses = _losses(network, heads, loss, batches)
        sum(_WEIGHTS[name] * value for name, value in losses.items()).backward()
        torch.nn.utils.clip_grad_norm_(changes, 1)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        totals.update({name: value.item() / _REPORT for name, value in losses.items()})
        if step % _REPORT == 0 or step == len(steps):
            means = ", ".join(f"{name} {value:.3f}" for name, value in totals.items())
            print(f"step {step}, {time.process_time():.0f} s: {means}")
            totals.clear()
            Adapter(network.changes(), *heads.folded()).write(output)


@torch.no_grad()
def _first_heads(network: Network, batches: list[Batch]) -> Heads:
    words = [word for batch in batches for example in batch for word in example.words]
    return Heads(np.concatenate([network(batch).numpy() for batch in batches]), words)


def _losses(
    network: Network, heads: Heads, loss: SenseLoss, batches: tuple[Batch, ...]
) -> dict[str, torch.Tensor]:
    embeddings, scores = heads(torch.cat([network(batch) for batch in batches]))
    words = [(w, example.is_definition) for b in batches for example in b for w in example.words]
    sensed = [row for row, (word, _) in enumerate(words) if word.sense]
    tagged = [row for row, (word, _) in enumerate(words) if word.tag]
    tags = torch.tensor([TAGS.index(words[row][0].tag) for row in tagged])
    roles = [Role(words[row][0].sense, words[row][1]) for row in sensed]
    tagging = torch.nn.functional.cross_entropy(scores[tagged], tags)
    return loss(embeddings[sensed], roles) | {"tags": tagging}
