"""Dinu and Lapata's latent senses, by NMF or LDA, and latent semantic analysis."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from parvec.baselines.cooccurrence import Matrix, positive_pmi
from parvec.baselines.corpus import embedding_rows
from parvec.models.arrays import Array
from parvec.progress import Progress, log

SENSES = 300
ITERATIONS = 60
_ROUND = 10  # iterations between reports of progress
# The senses are learnt from the first rows, the commonest words. The others are then placed among
# those senses, in a few steps.
FITTED, _PLACING = 8_000, 12
KL = {"solver": "mu", "beta_loss": "kullback-leibler", "tol": 0}

# From counts, k, iterations and a seed: a vector a word, and perhaps one a context word.
Fit = Callable[[Array, int, int, int, Progress], tuple[Array, Array | None]]


def distributions(w: Array, h: Array) -> tuple[Array, Array]:
    """P(sense | word) and P(context word | sense) from V ≈ WH.

    With B the row sums of H and A those of WB, they are A⁻¹WB and B⁻¹H.
    """
    b = np.maximum(h.sum(axis=1), 1e-30)
    joint = w * b
    return joint / np.maximum(joint.sum(axis=1, keepdims=True), 1e-30), h / b[:, None]


def fit_nmf(
    counts: Array, k: int, iterations: int, seed: int, progress: Progress
) -> tuple[Array, Array]:
    from sklearn.decomposition import non_negative_factorization
    from sklearn.exceptions import ConvergenceWarning

    def factorise(rows: Array, steps: int, **start: Any) -> tuple[Array, Array]:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            w, h, _ = non_negative_factorization(
                rows, n_components=k, max_iter=steps, random_state=seed, **KL, **start
            )
        # A factor on its way to zero would become a denormal number, and slow every product.
        return np.where(w < 1e-12, 0, w), np.where(h < 1e-12, 0, h)

    start: dict[str, Any] = {"init": "nndsvdar"}
    for done in range(0, iterations, _ROUND):
        w, h = factorise(counts[:FITTED], steps := min(_ROUND, iterations - done), **start)
        start = {"init": "custom", "W": w, "H": h}
        progress.advance(steps)
    rest = (factorise(rows, _PLACING, H=h, update_H=False)[0] for rows in _rest(counts))
    words, contexts = distributions(np.vstack([w, *rest]), h)
    return words, contexts.T


def _rest(counts: Array) -> Iterator[Array]:
    return (counts[start : start + FITTED] for start in range(FITTED, len(counts), FITTED))


def fit_lda(
    counts: Array, k: int, iterations: int, seed: int, progress: Progress
) -> tuple[Array, Array]:
    """Batch variational Bayes (Blei, Ng and Jordan 2003), with each word's row as a document.

    Rows are nearly dense, so all documents are updated at once by matrix products; libraries go
    document by document, which suits sparse ones.
    """
    from scipy.special import digamma

    def expected(parameters: Array) -> Array:
        """exp E[ln p] under a Dirichlet distribution for each row."""
        logs = digamma(parameters) - digamma(parameters.sum(axis=1, keepdims=True))
        values: Array = np.exp(np.maximum(logs, -30)).astype(np.float32)
        return values

    def updated(documents: Array, rows: Array, beta: Array) -> Array:
        theta = expected(documents)
        better: Array = alpha + theta * ((rows / (theta @ beta)) @ beta.T)
        return better

    random, fitted = np.random.default_rng(seed), counts[:FITTED]
    alpha, eta = 1 / k, 0.01
    documents = alpha + random.gamma(2, 0.5, (len(fitted), k)) * fitted.sum(axis=1)[:, None] / k
    topics = 1 + random.gamma(2, 0.5, (k, fitted.shape[1])) * fitted.sum(axis=0) / k
    for _ in range(iterations):
        beta = expected(topics)
        documents = updated(documents, fitted, beta)
        theta = expected(documents)
        topics = eta + beta * (theta.T @ (fitted / (theta @ beta)))
        progress.advance()
    parts, beta = [documents], expected(topics)
    for rows in _rest(counts):
        parts.append(np.ones((len(rows), k), np.float32))
        for _ in range(_PLACING):
            parts[-1] = updated(parts[-1], rows, beta)
    documents = np.vstack(parts)
    return documents / documents.sum(axis=1)[:, None], (topics / topics.sum(axis=1)[:, None]).T


def fit_lsa(
    counts: Array, k: int, iterations: int, seed: int, progress: Progress
) -> tuple[Array, None]:
    from sklearn.utils.extmath import randomized_svd

    u, s, _ = randomized_svd(positive_pmi(counts), k, random_state=seed)
    progress.advance(iterations)
    return u * s, None


FITS: dict[str, Fit] = {"nmf": fit_nmf, "lda": fit_lda, "lsa": fit_lsa}


def train_latent(
    kind: str, matrix: Matrix, ks: Sequence[int], iterations: int, seed: int
) -> Iterator[pa.Table]:
    """The rows of `embeddings` for a run with each k."""
    with Progress(f"Training {kind}", iterations * len(ks)) as progress:
        for run, k in enumerate(ks):
            if k > (most := min(*matrix.counts.shape, FITTED)):
                log.warning("the matrix allows %d senses at most, not %d", most, k)
            words, contexts = FITS[kind](
                matrix.counts, min(k, most), iterations, seed + run, progress
            )
            # Shares this small change no score, and as zeros they take no room.
            yield embedding_rows(
                kind, run, "word", matrix.words, np.where(abs(words) < 1e-9, 0, words)
            )
            if contexts is not None:
                yield embedding_rows(
                    kind,
                    run,
                    "context",
                    matrix.context_words,
                    np.where(contexts < 1e-15, 0, contexts),
                )
