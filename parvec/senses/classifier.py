"""Assigns any occurrence to a sense, by following the headword's history.

An occurrence starts in the sense whose mean is nearest. Each later step then moves occurrences only
between the senses that it is about. So a label that agrees with the classifier moves nothing, and a
split or a merge moves nothing of a third sense.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from parvec.models.arrays import Array
from parvec.schema.steps import Addition, Cut, Entry, Labels, Merge
from parvec.senses.history import History
from parvec.senses.induction import FIT
from parvec.senses.occurrences import ANY_TAG, Occurrences, commonest, unit

_RIDGE = 0.4
# The lines of a rule are much alike, and nobody has read those of the sample. So a sense's lines
# of each kind together weigh as this many labels. The sample gives way as the sense gets labels.
_RULE_WORTH, _SAMPLE_WORTH, _LEAST_SAMPLE_WORTH = 5, 6, 0.7
_SHARPNESS = 3.8  # the usual slope of log odds on scores
_LEAD = 0.04  # added to the score of the sense that an occurrence is assigned to
_SHARPNESS_SPREAD = 0.8  # of its logarithm, before labels have shown how sure to be
_OTHER_TAG = 2  # taken from the cosine to a sense of another part of speech
_NONE = ""


class Assignment(NamedTuple):
    senses: Array  # their ids
    chances: Array  # a column for each of the history's senses
    confidences: Array
    typicalities: Array  # cosines to their senses' means
    fits: Array


class _Places(NamedTuple):
    """Where occurrences stand after some steps."""

    senses: Array
    nearness: Array  # the cosine to the mean that drew each, less `_OTHER_TAG` if that is due


_Move = Callable[[Occurrences, _Places], _Places]


class Classifier:
    def __init__(self, history: History, known: Occurrences) -> None:
        """`known` has the history's `training_lines`, as far as the store still has them."""
        self._history, self._known = history, known
        self._moves: list[_Move] = []
        self._places = _nowhere(known)
        self._labels = np.full(len(known.ids), _NONE, object)
        self._by_rule = np.zeros(len(known.ids), bool)
        self._merged: dict[str, str] = {}
        for entries in history.training_events():
            self._follow(entries)
        self._senses = np.array([sense.id for sense in history.senses], object)
        targets = self._targets()
        self._means = unit(np.array([self._sum(targets == sense) for sense in self._senses]))
        self._weights, left_out = self._regression(self._senses)
        is_test = (self._labels != _NONE) & ~self._by_rule
        self._sharpness = _sharpness(left_out[is_test], targets[is_test, None] == self._senses)
        has_tag = known.tags != ANY_TAG
        self.tags = [
            commonest(own) if len(own := known.tags[(targets == sense) & has_tag]) else None
            for sense in self._senses
        ]

    def assign(self, occurrences: Occurrences) -> Assignment:
        """But for the labelled ones, each depends on its own embedding and tag alone."""
        places = _nowhere(occurrences)
        for move in self._moves:
            places = move(occurrences, places)
        labels = [self._history.labels.get(line) for line in occurrences.ids.tolist()]
        is_labelled = np.array([label is not None for label in labels], bool)
        scores = _scores(occurrences.embeddings, self._weights)
        has_sense = (places.senses[:, None] == self._senses).any(axis=1)
        senses = np.where(has_sense, places.senses, self._senses[scores.argmax(axis=1)])
        senses[is_labelled] = [label.sense_id for label in labels if label]
        is_own = senses[:, None] == self._senses
        cosines = occurrences.embeddings @ self._means.T
        scores = np.minimum(scores, (scores * is_own).sum(axis=1, keepdims=True))
        odds = np.exp(self._sharpness * (scores + _LEAD * is_own))
        chances = np.where(is_labelled[:, None], is_own, odds / odds.sum(axis=1, keepdims=True))
        nearness = np.where(places.nearness < -1, places.nearness + _OTHER_TAG, places.nearness)
        return Assignment(
            senses,
            chances,
            (chances * is_own).sum(axis=1),
            (cosines * is_own).sum(axis=1),
            is_labelled | (nearness >= FIT),
        )

    def _follow(self, entries: list[Entry]) -> None:
        sources = np.full(len(self._known.ids), _NONE, object)  # where the labelled ones were
        for entry in entries:
            match entry:
                case Cut():
                    self._moves, self._places = [], _nowhere(self._known)
                    self._add(_to_nearest(self._groups(entry.groups), among=np.inf))
                    sources = np.where(self._labels == _NONE, _NONE, self._places.senses)
                case Addition():
                    groups = self._groups([(entry.sense_id, entry.lines)])
                    self._add(_to_nearest(groups, among=FIT))
                case Merge():
                    into = self._standing(entry.into)
                    self._merged[entry.sense_id] = into
                    self._labels[self._labels == entry.sense_id] = into
                    self._add(_merging(entry.sense_id, into))
                case Labels(sense_id=str(sense_id)):
                    rows = np.isin(self._known.ids, entry.lines)
                    sources[rows] = self._targets()[rows]
                    self._labels[rows], self._by_rule[rows] = (
                        self._standing(sense_id),
                        entry.by_rule,
                    )
        is_wrong = (sources != _NONE) & (sources != self._labels)
        if pairs := sorted(set(zip(sources[is_wrong], self._labels[is_wrong], strict=True))):
            self._add(self._correction(pairs))
        for source, into in pairs:  # a sense that only labels made follows the last of them
            if not (self._history.has(source) or (self._labels == source).any()):
                self._add(_merging(source, into))

    def _add(self, move: _Move) -> None:
        self._moves.append(move)
        self._places = move(self._known, self._places)

    def _standing(self, sense_id: str) -> str:
        for _ in self._merged:
            sense_id = self._merged.get(sense_id, sense_id)
        return sense_id

    def _groups(self, groups: list[tuple[str, list[int]]]) -> list[tuple[str, Occurrences]]:
        kept = (group for group in groups if self._history.has(group[0]))
        found = ((self._standing(sense), self._known.among(lines)) for sense, lines in kept)
        return [(sense, examples) for sense, examples in found if len(examples.ids)]

    def _targets(self) -> Array:
        """The sense that each known occurrence teaches."""
        return np.where(self._labels == _NONE, self._places.senses, self._labels)

    def _sum(self, rows: Array) -> Array:
        found: Array = self._known.embeddings[rows].sum(axis=0)
        return found

    def _correction(self, pairs: list[tuple[str, str]]) -> _Move:
        """Occurrences may follow labels from the first sense of a pair to the second."""
        senses = np.array(sorted({sense for pair in pairs for sense in pair}), object)
        weights, targets = self._regression(senses)[0], self._targets()
        tags = {into: np.unique(self._known.tags[targets == into]) for _, into in pairs}

        def move(occurrences: Occurrences, places: _Places) -> _Places:
            is_open = places.senses[:, None] == senses
            for source, into in pairs:
                may_go = (places.senses == source) & np.isin(occurrences.tags, tags[into])
                is_open[may_go, senses.tolist().index(into)] = True
            scores = np.where(is_open, _scores(occurrences.embeddings, weights), -np.inf)
            moved = np.where(is_open.any(axis=1), senses[scores.argmax(axis=1)], places.senses)
            return _Places(moved, np.where(moved == places.senses, places.nearness, 1))

        return move

    def _regression(self, senses: Array) -> tuple[Array, Array]:
        """Ridge regression from embeddings to these senses, whose last row is the intercept; and the
        scores that each known occurrence would get if it did not teach.
        """
        wanted = self._targets()[:, None] == senses
        is_labelled = self._labels != _NONE
        worths = (is_labelled & ~self._by_rule).astype(float)
        of_sample = (_SAMPLE_WORTH / (1 + worths @ wanted) ** 2).clip(_LEAST_SAMPLE_WORTH)
        for kind, worth in ((is_labelled & self._by_rule, _RULE_WORTH), (~is_labelled, of_sample)):
            worths += kind * (wanted @ (worth / wanted[kind].sum(axis=0).clip(worth)))
        worths *= wanted.any(axis=1)
        rows = np.c_[self._known.embeddings, np.ones(len(worths))]
        weighed = rows.T * worths
        pulls = np.linalg.solve(weighed @ rows + _RIDGE * np.eye(rows.shape[1]), weighed)
        weights, leverages = pulls @ wanted, (rows * pulls.T).sum(axis=1, keepdims=True)
        return weights, (rows @ weights - leverages * wanted) / (1 - leverages)


def _sharpness(scores: Array, is_right: Array) -> float:
    """The slope that best explains which senses people gave, by the scores of left-out labels."""
    logs = np.linspace(-3, 1, 41)
    logits = _SHARPNESS * np.exp(logs)[:, None, None] * scores
    fits = (logits * is_right).sum(axis=2) - np.log(np.exp(logits).sum(axis=2))
    merits = fits.sum(axis=1) - np.square(logs / _SHARPNESS_SPREAD) / 2
    return float(_SHARPNESS * np.exp(logs[merits.argmax()]))


def chance_of_no_sense(typicality: float) -> float:
    """For an occurrence that fits none: a half, and more as it lies further from its nearest."""
    return 1 - 0.5 * min(max(typicality, 0) / FIT, 1)


def _scores(embeddings: Array, weights: Array) -> Array:
    found: Array = embeddings @ weights[:-1] + weights[-1]
    return found


def _nowhere(occurrences: Occurrences) -> _Places:
    count = len(occurrences.ids)
    return _Places(np.full(count, _NONE, object), np.full(count, -np.inf))


def _to_nearest(groups: list[tuple[str, Occurrences]], among: float) -> _Move:
    """Those whose nearness is under `among` go to the nearest of these groups, if it is nearer."""
    senses = np.array([sense for sense, _ in groups], object)
    means = [unit(examples.embeddings.sum(axis=0)) for _, examples in groups]
    tags = np.array([commonest(examples.tags) for _, examples in groups], object)

    def move(occurrences: Occurrences, places: _Places) -> _Places:
        if not groups:
            return places
        cosines = occurrences.embeddings @ np.array(means).T
        cosines -= _OTHER_TAG * ((occurrences.tags[:, None] != tags) & (tags != ANY_TAG))
        nearness = cosines.max(axis=1)
        goes = (places.nearness < among) & (nearness > places.nearness)
        return _Places(
            np.where(goes, senses[cosines.argmax(axis=1)], places.senses),
            np.where(goes, nearness, places.nearness),
        )

    return move


def _merging(source: str, into: str) -> _Move:
    return lambda _, places: places._replace(
        senses=np.where(places.senses == source, np.array(into, object), places.senses)
    )
