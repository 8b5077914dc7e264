"""Chooses the lines whose labels would teach most."""

import numpy as np

from parvec.models.arrays import Array

_CHOICE = 3  # once there are labels, so many groups compete for each place


def most_telling(embeddings: Array, is_labelled: Array, doubts: Array, count: int) -> list[int]:
    """The most typical line of each of some groups that have no label, largest group first.

    Once there are labels, the groups are those with most doubt, and not with most lines.
    """
    if is_labelled.all():
        return []
    has_labels = is_labelled.any()
    groups = _unlabelled_groups(embeddings, is_labelled, _CHOICE * count if has_labels else count)
    worths = doubts if has_labels else np.ones(len(doubts))
    groups.sort(key=lambda group: (-round(worths[group].sum(), 6), group[0]))
    return [
        group[(embeddings[group] @ embeddings[group].mean(axis=0)).round(6).argmax()]
        for group in groups[:count]
    ]


def _unlabelled_groups(embeddings: Array, is_labelled: Array, count: int) -> list[list[int]]:
    """Ward's tree is cut ever lower, until so many groups have no labelled line."""
    from scipy.cluster.hierarchy import linkage

    size = len(embeddings)
    halves = linkage(embeddings, "ward")[:, :2].astype(int).tolist() if size > 1 else []
    members, has_label = [[line] for line in range(size)], is_labelled.tolist()
    for left, right in halves:
        members.append(members[left] + members[right])
        has_label.append(has_label[left] or has_label[right])
    node = len(members) - 1
    found = set() if has_label[node] else {node}
    while len(found) < count and node >= size:
        found.discard(node)
        found.update(half for half in halves[node - size] if not has_label[half])
        node -= 1
    return [sorted(members[node]) for node in found]
