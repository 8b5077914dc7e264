"""Groups the occurrences of a headword into senses.

Parts of speech are told apart first. Within each, Ward's method cuts the occurrences into small,
tight groups. It would split a large sense before it found a small one, so the groups are then
merged for as long as two of them are alike.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from parvec.models.arrays import Array
from parvec.senses.occurrences import Occurrences, unit

_GROUPS, _GROUP_SIZE = 5, 4
_ONE_SENSE = 0.64  # the mean cosine between two groups, above which they are one sense
# Added to that cosine as the groups share fewer forms; the second only as they come to share none.
_OWN_FORMS, _DISJOINT_FORMS = 0.06, 0.1
_FEWEST, _LEAST_SHARE = 3, 0.02  # the occurrences of a sense
FIT = 0.6  # the cosine to a sense's mean, below which an occurrence does not fit it
_RARE_COHESION = 0.75
_MOST_UNFIT = 2_000


def induce(sample: Occurrences, k: int = 0) -> list[Array]:
    """The ids of each sense, commonest first. There are `k` senses if so many occurrences differ."""
    tags = _parts_of_speech(sample)
    least = 1 if k else max(_FEWEST, _LEAST_SHARE * len(tags))
    groups = [
        rows[group]
        for rows in (np.flatnonzero(tags == tag) for tag in np.unique(tags))
        for group in _fine_groups(sample.embeddings[rows], k)
    ]
    groups = _settled(sample.embeddings, tags, groups, 1)
    for similarity, groups in _merges(sample, tags, groups):  # noqa: B020
        if len(groups) <= k if k else similarity < _ONE_SENSE:
            break
    groups = _settled(sample.embeddings, tags, groups, least)
    return [sample.ids[group] for group in sorted(groups, key=lambda g: (-len(g), g[0]))]


def rare_senses(unfit: Occurrences, new_tags: set[str]) -> list[Array]:
    """The ids of tight groups among occurrences that fit no sense.

    One such occurrence shows nothing, unless it is of a part of speech that has no sense yet.
    """
    from scipy.cluster.hierarchy import fcluster, linkage

    found = []
    for tag in np.unique(unfit.tags):
        own = unfit.take(np.flatnonzero(unfit.tags == tag)[:_MOST_UNFIT])
        labels = np.ones(1)
        if len(own.ids) > 1:
            tree = linkage(own.embeddings, "average", "cosine")
            labels = fcluster(tree, 1 - _RARE_COHESION, "distance")
        tight = [own.ids[group] for group in _rows_of(labels) if len(group) >= _FEWEST]
        found += tight or ([own.ids] if tag in new_tags else [])
    return sorted(found, key=lambda ids: (-len(ids), ids[0]))


def _parts_of_speech(sample: Occurrences) -> Array:
    """A tag that hardly any occurrences have is mostly a slip, so they go with those most like them."""
    counts = Counter(sample.tags.tolist())
    least = min(max(_FEWEST, _LEAST_SHARE * len(sample.ids)), max(counts.values()))
    is_usual = np.array([counts[tag] >= least for tag in sample.tags])
    nearest = (sample.embeddings @ sample.embeddings[is_usual].T).argmax(axis=1)
    return np.where(is_usual, sample.tags, sample.tags[is_usual][nearest])


def _fine_groups(embeddings: Array, k: int) -> list[Array]:
    from scipy.cluster.hierarchy import fcluster, linkage

    count = max(2 * k, min(_GROUPS, len(embeddings) // _GROUP_SIZE))
    if count < 2 or len(embeddings) < 2:
        return [np.arange(len(embeddings))]
    smoothed = _smoothed(embeddings, max(1, len(embeddings) // (3 * count)))
    return _rows_of(fcluster(linkage(smoothed, "ward"), count, "maxclust"))


def _smoothed(embeddings: Array, neighbours: int) -> Array:
    """Each becomes the mean of its nearest, so that stray occurrences make no group of their own."""
    cosines = embeddings @ embeddings.T
    least = np.partition(cosines, -neighbours, axis=1)[:, [-neighbours]]
    return unit((cosines >= least) @ embeddings)


def _merges(
    sample: Occurrences, tags: Array, groups: list[Array]
) -> Iterator[tuple[float, list[Array]]]:
    """The groups before each merge, with the similarity of the two that it joins."""
    forms = sample.forms[:, None] == np.unique(sample.forms)
    while True:
        means = np.array([sample.embeddings[group].mean(axis=0) for group in groups])
        shares = np.array([forms[group].mean(axis=0) for group in groups])
        unshared = np.abs(shares[:, None] - shares).sum(axis=2) / 2
        similarity = means @ means.T + _OWN_FORMS * unshared + _DISJOINT_FORMS * unshared**4
        own_tags = tags[[group[0] for group in groups]]
        similarity[(own_tags[:, None] != own_tags) | np.eye(len(groups), dtype=bool)] = -np.inf
        kept, joined = sorted(divmod(int(similarity.argmax()), len(groups)))
        yield similarity[kept, joined], groups
        if kept == joined:
            return
        groups = list(groups)
        groups[kept] = np.sort(np.concatenate([groups[kept], groups.pop(joined)]))


def _settled(embeddings: Array, tags: Array, groups: list[Array], least: float) -> list[Array]:
    """Each occurrence goes to the nearest mean, as later ones will. Too small a group is given up."""
    for _ in range(3):
        own_tags = tags[[group[0] for group in groups]]
        sizes = np.array([len(group) for group in groups])
        largest = np.array([sizes[own_tags == tag].max() for tag in own_tags])
        means = unit(np.array([embeddings[group].mean(axis=0) for group in groups]))
        is_open = (tags[:, None] == own_tags) & (sizes >= np.minimum(least, largest))
        groups = _rows_of(np.where(is_open, embeddings @ means.T, -np.inf).argmax(axis=1))
    return groups


def _rows_of(labels: Array) -> list[Array]:
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]
