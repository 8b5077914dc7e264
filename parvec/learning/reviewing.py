"""Chooses the lines whose labels would teach most."""

import numpy as np

from parvec.learning.guessing import Space
from parvec.learning.induction import ward_tree
from parvec.models.arrays import Array

_CHOICE = 4  # where guesses have confidences, so many groups compete for each place


def most_telling(alike: Array, is_labelled: Array, doubts: Array | None, count: int) -> list[int]:
    """Best first: the most typical line of each of some groups that no label has reached.

    The groups are those with most lines, or with most doubt if the lines have guesses.
    """
    points = Space(alike).points(alike)
    groups = _unreached(points, is_labelled, count if doubts is None else _CHOICE * count)
    worths = np.ones(len(points)) if doubts is None else doubts
    groups.sort(key=lambda group: (-round(worths[group].sum(), 6), min(group)))
    typicalities = ((points[group] @ points[group].mean(axis=0)).round(6) for group in groups)
    return [group[own.argmax()] for group, own in zip(groups[:count], typicalities, strict=False)]


def _unreached(points: Array, is_labelled: Array, count: int) -> list[list[int]]:
    """Ward's tree is cut ever lower, until so many groups have no labelled line."""
    size = len(points)
    halves = ward_tree(points @ points.T)[:, :2].astype(int).tolist() if size > 1 else []
    members, is_reached = [[line] for line in range(size)], is_labelled.tolist()
    for left, right in halves:
        members.append(members[left] + members[right])
        is_reached.append(is_reached[left] or is_reached[right])
    node = len(members) - 1
    found = set() if is_reached[node] else {node}
    while len(found) < count and node >= size:
        found.discard(node)
        found.update(half for half in halves[node - size] if not is_reached[half])
        node -= 1
    return [sorted(members[node]) for node in found]
