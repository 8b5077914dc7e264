"""Dinu and Lapata's latent senses, by NMF or LDA, and latent semantic analysis."""

import warnings
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from parvec.lm.arrays import Array
from parvec.progress import Progress, log
from parvec.senses.cooccurrence import Matrix, positive_pmi
from parvec.senses.corpus import embedding_rows

SENSES = 300
ITERATIONS = 60
_ROUND = 10  # iterations between reports of progress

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

    w = h = None
    for done in range(0, iterations, _ROUND):
        steps = min(_ROUND, iterations - done)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            w, h, _ = non_negative_factorization(
                counts,
                w,
                h,
                k,
                init="nndsvdar" if w is None else "custom",
                solver="mu",
                beta_loss="kullback-leibler",
                max_iter=steps,
                tol=0,
                random_state=seed,
            )
        # A factor on its way to zero would become a denormal number, and slow every product.
        w[w < 1e-12], h[h < 1e-12] = 0, 0
        progress.advance(steps)
    assert w is not None and h is not None
    words, contexts = distributions(w, h)
    return words, contexts.T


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

    random = np.random.default_rng(seed)
    alpha, eta = 50 / k if counts.sum(axis=1).mean() > 1_000 else 1 / k, 0.01
    documents = (
        alpha + random.gamma(2, 0.5, (len(counts), k)) * counts.sum(axis=1, keepdims=True) / k
    )
    topics = 1 + random.gamma(2, 0.5, (k, counts.shape[1])) * counts.sum(axis=0) / k
    for _ in range(iterations):
        theta, beta = expected(documents), expected(topics)
        documents = alpha + theta * ((counts / (theta @ beta)) @ beta.T)
        theta = expected(documents)
        topics = eta + beta * (theta.T @ (counts / (theta @ beta)))
        progress.advance()
    return documents / documents.sum(axis=1, keepdims=True), (
        topics / topics.sum(axis=1, keepdims=True)
    ).T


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
            if k > (most := min(matrix.counts.shape)):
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
