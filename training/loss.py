"""The loss that draws a sense's occurrences and its definition together.

A batch has few words of any one lemma, so each is also compared with the latest embeddings that
earlier batches gave that lemma's senses.
"""

from collections import Counter, defaultdict, deque
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from training.wordnet import Sense, WordNet

_REMEMBERED = 5  # occurrences of a sense
_SHARPNESS = 12
_OTHER_LEMMAS = -3  # added to their logits: they are many, and easy to tell apart
_SAME_SLOPE, _SAME_COSINE = 10, 0.55
_COMMON = 30  # occurrences of a lemma, beyond which each weighs less
_NEVER = -1e4


class Role(NamedTuple):
    sense: Sense
    is_definition: bool


class SenseLoss:
    def __init__(self, wordnet: WordNet, counts: Counter[str]) -> None:
        self._wordnet, self._counts = wordnet, counts
        self._latest: dict[str, dict[Role, deque[Tensor]]] = defaultdict(dict)

    def __call__(self, embeddings: Tensor, roles: list[Role]) -> dict[str, Tensor]:
        lemmas = dict.fromkeys(role.sense.lemma for role in roles)
        earlier = [
            (role, embedding)
            for lemma in lemmas
            for role, latest in self._latest[lemma].items()
            for embedding in latest
        ]
        pool = torch.cat([embeddings, *(embedding for _, embedding in earlier)])
        columns: dict[Role, int] = {}
        of_pool = [*roles, *(role for role, _ in earlier)]
        column_of = torch.tensor([columns.setdefault(role, len(columns)) for role in of_pool])
        nearness = self._nearness(roles, columns)
        defines = torch.tensor([role.is_definition for role in columns])
        is_occurrence = ~defines[column_of[: len(roles)]]
        counts = torch.tensor([self._counts[role.sense.lemma] for role in roles])
        weights = (_COMMON / counts.clamp(min=_COMMON)).sqrt()

        cosines, exists = _to_means(embeddings, pool, column_of)
        pairs = is_occurrence[:, None] & ~defines[column_of] & (nearness[:, column_of] >= 0)
        pairs &= ~torch.eye(*pairs.shape, dtype=torch.bool)
        self._remember(embeddings.detach(), roles)
        return {
            "senses": _choice(cosines, nearness, exists & ~defines, weights),
            "definitions": _choice(cosines, nearness, defines & is_occurrence[:, None], weights),
            "pairs": _sameness(embeddings @ pool.T, nearness[:, column_of], pairs, weights),
        }

    def _nearness(self, roles: list[Role], columns: dict[Role, int]) -> Tensor:
        """Of each word's sense to each column's, or -1 if that is of another lemma."""
        of_lemma = defaultdict(list)
        for role, column in columns.items():
            of_lemma[role.sense.lemma].append((role.sense, column))
        found = torch.full((len(roles), len(columns)), -1.0).numpy()
        for row, (sense, _) in enumerate(roles):
            for other, column in of_lemma[sense.lemma]:
                found[row, column] = self._wordnet.nearness(sense, other)
        return torch.from_numpy(found)

    def _remember(self, embeddings: Tensor, roles: list[Role]) -> None:
        for embedding, role in zip(embeddings.split(1), roles, strict=True):
            latest = self._latest[role.sense.lemma].setdefault(role, deque(maxlen=_REMEMBERED))
            latest.append(embedding)


def _to_means(embeddings: Tensor, pool: Tensor, column_of: Tensor) -> tuple[Tensor, Tensor]:
    """Each word's cosine to the mean of each column, itself left out; and whether that leaves any."""
    sums = pool.new_zeros(int(column_of.max()) + 1, pool.shape[1]).index_add(0, column_of, pool)
    is_own = functional.one_hot(column_of[: len(embeddings)], len(sums))
    products = embeddings @ sums.T
    squares = sums.square().sum(dim=1) + is_own * (1 - 2 * products)
    return (products - is_own) / squares.clamp(min=0.01).sqrt(), column_of.bincount() > is_own


def _choice(cosines: Tensor, nearness: Tensor, offered: Tensor, weights: Tensor) -> Tensor:
    """Cross-entropy of a choice among the offered columns. A near sense is partly right."""
    logits = _SHARPNESS * cosines + _OTHER_LEMMAS * (nearness < 0)
    logprobs = logits.masked_fill(~offered, _NEVER).log_softmax(dim=1)
    targets = nearness.clamp(min=0) ** 3 * offered
    weights = weights * (targets == 1).any(dim=1)
    losses = -(targets * logprobs).sum(dim=1) / targets.sum(dim=1).clamp(min=1)
    return (losses * weights).sum() / weights.sum().clamp(min=1)


def _sameness(cosines: Tensor, nearness: Tensor, pairs: Tensor, weights: Tensor) -> Tensor:
    """Whether two occurrences have one sense, by a cosine that means the same for every lemma."""
    losses = functional.binary_cross_entropy_with_logits(
        _SAME_SLOPE * (cosines - _SAME_COSINE), nearness.clamp(min=0), reduction="none"
    )
    halves = []
    for chosen in (pairs & (nearness == 1), pairs & (nearness < 1)):
        shares = chosen * (weights / chosen.sum(dim=1).clamp(min=1))[:, None]
        halves.append((losses * shares).sum() / shares.sum().clamp(min=1))
    return sum(halves) / 2
