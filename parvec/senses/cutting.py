"""Gives ids to the groups that induction finds, so that no name or label is lost."""

from collections import Counter, defaultdict

from parvec.schema.steps import Addition, Cut, new_sense_id
from parvec.senses.classifier import Classifier
from parvec.senses.history import History
from parvec.senses.induction import induce, rare_senses
from parvec.senses.occurrences import Occurrences

_LABEL_VOTES = 5  # against one for each line of the sample


def new_cut(history: History, sample: Occurrences, k: int = 0) -> Cut:
    """A named sense takes over the group that is mostly its own. If none is, it stays beside them."""
    kept = {sense.id for sense in history.senses if history.is_claimed(sense.id)}
    kept |= {label.sense_id for label in history.labels.values()}
    groups = [group.tolist() for group in induce(sample, k)]
    claims = [(*_claim(history, lines), place) for place, lines in enumerate(groups)]
    owners: dict[int, str] = {}
    for _, sense, place in sorted(claims, reverse=True):
        # Names from before the first cut may have joined several groups, and keep them joined.
        if sense in kept and not (history.is_cut and sense in owners.values()):
            owners[place] = sense
    beside = defaultdict(list)
    for line, sense in history.examples.items():
        if sense in kept and sense not in owners.values():
            beside[sense].append(line)
    taken = {line for lines in beside.values() for line in lines}
    found = [
        (owners.get(place) or _unused_id(history, lines), [n for n in lines if n not in taken])
        for place, lines in enumerate(groups)
    ]
    return Cut(history.headword, [group for group in (*found, *beside.items()) if group[1]])


def _claim(history: History, lines: list[int]) -> tuple[int, str]:
    """The sense with most of a group's lines, and its votes. A line of no sense votes for none."""
    votes = Counter[str]()
    for line in lines:
        if label := history.labels.get(line):
            votes[label.sense_id] += _LABEL_VOTES
        elif history.examples:
            votes[history.examples.get(line, "")] += 1
    return max(((count, sense) for sense, count in votes.items()), default=(0, ""))


def _unused_id(history: History, lines: list[int]) -> str:
    """The same lines are the same sense, unless that has been named or merged away since."""
    sense_id = new_sense_id(history.headword, lines)
    is_taken = history.is_claimed(sense_id)
    if is_taken or history.standing(sense_id) != sense_id:
        return new_sense_id(history.headword, lines, len(history.events))
    return sense_id


def additions(history: History, classifier: Classifier, seen: Occurrences) -> list[Addition]:
    """The rare senses that some occurrences show, beyond those of the inventory."""
    unfit = seen.take(~classifier.assign(seen).fits)
    new_tags = ({"NOUN", "VERB"} & set(unfit.tags)) - set(classifier.tags)
    found = (
        Addition(history.headword, new_sense_id(history.headword, lines), lines)
        for lines in (ids.tolist() for ids in rare_senses(unfit, new_tags))
    )
    return [each for each in found if not history.has(each.sense_id)]
