"""The heads that turn a word's state into an embedding and a part of speech."""

from collections import defaultdict

import numpy as np
import torch
from scipy.linalg import eigh
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn

from parvec.models.masked.adapter import DIMENSIONS, TAGS
from training.sentences import Word

_RIDGE = 0.3


class Heads(nn.Module):
    """They start as the best linear ones for the frozen model, on a sample of words."""

    def __init__(self, states: np.ndarray, words: list[Word]) -> None:
        super().__init__()
        self._mean, self._spread = torch.tensor(states.mean(0)), torch.tensor(states.std(0))
        states = (states - states.mean(0)) / states.std(0)
        tagger = LogisticRegression(C=0.01, max_iter=50).fit(states, [w.tag for w in words])
        scores, bias = np.zeros((len(TAGS), states.shape[1])), np.zeros(DIMENSIONS + len(TAGS))
        known = np.array([TAGS.index(tag) for tag in tagger.classes_])
        scores[known], bias[DIMENSIONS + known] = tagger.coef_, tagger.intercept_
        weights = np.concatenate([_discriminants(states, words), scores])
        self.weights = nn.Parameter(torch.tensor(weights, dtype=torch.float32))
        self.bias = nn.Parameter(torch.tensor(bias, dtype=torch.float32))

    def forward(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """Embeddings of unit length, and the scores of the tags."""
        both = (states - self._mean) / self._spread @ self.weights.T + self.bias
        return nn.functional.normalize(both[:, :DIMENSIONS]), both[:, DIMENSIONS:]

    def folded(self) -> tuple[np.ndarray, np.ndarray]:
        """As one matrix and bias over states that are not standardised."""
        weights = (self.weights / self._spread).detach()
        return weights.numpy(), (self.bias.detach() - weights @ self._mean).numpy()


def _discriminants(states: np.ndarray, words: list[Word]) -> np.ndarray:
    """Fisher's: the directions in which one lemma's senses differ most, for their own spread."""
    rows = defaultdict(lambda: defaultdict(list))
    for row, word in enumerate(words):
        if word.sense:
            rows[word.sense.lemma][word.sense].append(row)
    within, between = [], []
    for senses in rows.values():
        means = np.array([states[own].mean(axis=0) for own in senses.values()])
        between.append(means - means.mean(axis=0))
        within += [
            states[own[:30]] - mean for own, mean in zip(senses.values(), means, strict=True)
        ]
    inner, outer = (np.cov(np.concatenate(part).T) for part in (within, between))
    inner = inner / inner.diagonal().mean() + _RIDGE * np.eye(len(inner))
    return eigh(outer, inner)[1][:, -DIMENSIONS:].T
