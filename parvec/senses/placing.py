"""Finds a dictionary's senses among a sample of occurrences, and the groups that it lacks."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from parvec.models.arrays import Array
from parvec.schema.steps import Addition, Cut, new_sense_id
from parvec.senses.history import History
from parvec.senses.induction import induce
from parvec.senses.occurrences import ANY_TAG, Occurrences, commonest, unit

_NEW = 0.45  # the cosine from a group's mean to the nearest sense, below which it is another
_LEAD = 0.2  # and so is a group that is this much further from that sense than another group is
_WITH_ONE, _WITH_MORE = 1.16, 1.22  # so much higher are all cosines to a sense that has examples
_NEIGHBOURHOODS, _NEIGHBOURS_WEIGHT = 12, 0.7
_OTHER_TAG, _OTHER_CLASS = 0.1, 2  # taken from a cosine; the encoder seldom takes a noun for a verb


def placed_cut(history: History, sample: Occurrences, known: Occurrences) -> Cut:
    """`known` has the dictionary's texts, and the lines whose senses people have vouched for."""
    senses = _Senses(history, known)
    groups = [np.isin(sample.ids, ids) for ids in induce(sample)] if len(sample.ids) else []
    new = [rows for rows, is_new in zip(groups, senses.lack(sample, groups), strict=True) if is_new]
    ids = [*senses.ids, *(_new_id(history, sample.ids[rows].tolist()) for rows in new)]
    won = senses.cosines(_with_neighbours(sample.embeddings), sample.tags).argmax(axis=1)
    for place, rows in enumerate(new, len(senses.ids)):
        won[rows] = place
    for row, line in enumerate(sample.ids.tolist()):
        if (sense := history.vouched.get(line)) in ids:
            won[row] = ids.index(sense)
    is_of = won == np.arange(len(ids))[:, None]
    found = [
        (sense, sample.ids[rows & (sample.tags == tag)].tolist())
        for sense, rows in zip(ids, is_of, strict=True)
        for tag in _usual_tags(sample.tags[rows])
    ]
    beside = defaultdict(list)  # the rare senses that people have claimed
    for line in sorted(history.examples.keys() & history.vouched.keys() - set(sample.ids)):
        beside[history.vouched[line]].append(line)
    return Cut(history.headword, [*found, *beside.items()])


def placed_additions(history: History, rare: list[Addition], known: Occurrences) -> list[Addition]:
    """A rare group may bear out a sense of the dictionary, and is then no new one."""
    senses = _Senses(history, known)
    groups = [np.isin(known.ids, each.lines) for each in rare]
    return [
        replace(each, sense_id=senses.ids[cosines.argmax()]) if cosines.max() >= _NEW else each
        for each, cosines in zip(rare, senses.of_groups(known, groups), strict=True)
    ]


class _Senses:
    """Where the senses are before they have seen the corpus."""

    def __init__(self, history: History, known: Occurrences) -> None:
        texts = {line: history.standing(text.sense_id) for line, text in history.texts.items()}
        lines = known.ids.tolist()
        owners = np.array([texts.get(line) or history.vouched.get(line) for line in lines])
        is_gloss = np.array([line in texts and history.texts[line].is_gloss for line in lines])
        senses = [sense for sense in history.senses if sense.id in owners]
        self.ids = [sense.id for sense in senses]
        self._means = np.array(
            [_start(known, (owners == s) & is_gloss, (owners == s) & ~is_gloss) for s in self.ids]
        )
        self._tags = np.array([sense.tag for sense in senses])

    def cosines(self, embeddings: Array, tags: Array) -> Array:
        """To each sense, less what is due for another part of speech."""
        differ = (tags[:, None] != self._tags) & (self._tags != ANY_TAG)
        clash = np.isin(tags, ("NOUN", "VERB"))[:, None] & np.isin(self._tags, ("NOUN", "VERB"))
        found: Array = embeddings @ self._means.T - differ * np.where(
            clash, _OTHER_CLASS, _OTHER_TAG
        )
        return found

    def of_groups(self, sample: Occurrences, groups: list[Array]) -> Array:
        """From each group's mean to each sense."""
        means = np.array([_mean(sample, rows) for rows in groups]).reshape(-1, self._means.shape[1])
        tags = np.array([commonest(sample.tags[rows]) for rows in groups], object)
        return self.cosines(means, tags)

    def lack(self, sample: Occurrences, groups: list[Array]) -> Array:
        """Whether each group fits no sense. One line cannot show that."""
        cosines = self.of_groups(sample, groups)
        best, nearest = cosines.max(axis=1), cosines.argmax(axis=1)
        found: Array = (best < _NEW) | (best < cosines.max(axis=0, initial=-1)[nearest] - _LEAD)
        found &= np.array([rows.sum() > 2 for rows in groups], bool)
        return found


def _start(known: Occurrences, glosses: Array, examples: Array) -> Array:
    """One example weighs half as much as a gloss, since it shows a topic as well as a sense."""
    count = int(examples.sum())
    mean = unit(_mean(known, glosses) + count / (count + 1) * _mean(known, examples))
    return mean / (1, _WITH_ONE, _WITH_MORE)[min(count, 2)]


def _with_neighbours(embeddings: Array) -> Array:
    """A line is drawn towards those like it, since a gloss fits their mean far better than any one."""
    from scipy.cluster.hierarchy import fcluster, linkage

    count = min(_NEIGHBOURHOODS, len(embeddings) // 4)
    if count < 2:
        return embeddings
    labels = fcluster(linkage(embeddings, "ward"), count, "maxclust")
    means = unit((labels[:, None] == labels) @ embeddings)
    found: Array = _NEIGHBOURS_WEIGHT * means + (1 - _NEIGHBOURS_WEIGHT) * embeddings
    return found


def _mean(occurrences: Occurrences, rows: Array) -> Array:
    return unit(occurrences.embeddings[rows].sum(axis=0))


def _usual_tags(tags: Array) -> list[str]:
    """A sense has a group for each part of speech that is more than a slip of the encoder."""
    names, counts = np.unique(tags, return_counts=True)
    return list(names[counts >= min(counts.max(initial=0), max(3, len(tags) / 10))])


def _new_id(history: History, lines: list[int]) -> str:
    sense_id = new_sense_id(history.headword, "lacking", lines)
    is_free = history.standing(sense_id) == sense_id and not history.is_claimed(sense_id)
    return sense_id if is_free else new_sense_id(history.headword, lines, len(history.events))
