"""Attention, one passage at a time: with no padding, nothing depends on the rest of a batch."""

import numpy as np

from parvec.models.arrays import Array


def attend(own: Array, heads: int, seen: Array | None = None) -> Array:
    """`own` has some passages of one length, and for each piece its query, key and value.

    The queries are already scaled. All the passages also attend to the pieces of `seen`.
    """
    count, length, _ = own.shape
    queries, keys, values = own.reshape(count, length, 3, heads, -1).transpose(2, 0, 3, 1, 4)
    # A column a query, because numpy sums down columns far faster than along short rows.
    queries = queries.swapaxes(2, 3)
    scores = keys @ queries
    if seen is not None:
        _, seen_keys, seen_values = seen.reshape(len(seen), 3, heads, -1).transpose(1, 2, 0, 3)
        scores = np.concatenate([scores, seen_keys @ queries], axis=2)
    scores -= scores.max(axis=2, keepdims=True)
    np.exp(scores, out=scores)
    scores /= scores.sum(axis=2, keepdims=True)
    shares = scores.swapaxes(2, 3)
    mixed: Array = shares[..., :length] @ values
    if seen is not None:
        mixed += shares[..., length:] @ seen_values
    return mixed.swapaxes(1, 2).reshape(count * length, -1)
