"""Works out what a person means by giving names to some lines."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from parvec.schema.steps import Entry, Labels, Merge, Naming, new_sense_id
from parvec.senses.history import History


class Given(NamedTuple):
    """A name for some lines."""

    name: str
    lines: list[int]
    by_rule: bool = False


class Standing(NamedTuple):
    """Where a line is now."""

    sense_id: str
    is_typical: bool


def labelling(
    history: History, given: Sequence[Given], standings: Mapping[int, Standing]
) -> Iterator[Entry]:
    """A sense without a name takes the name that most of its labelled lines are given.

    If that name has a sense already, the two are merged, as long as a typical line was labelled
    by itself. Any other new name is a new sense. With no `standings`, only the last holds.
    """
    headword = history.headword
    names: dict[str, list[Given]] = {}
    for each in given:
        names.setdefault(each.name.casefold(), []).append(each)
    counts = {
        key: Counter(standings[n].sense_id for g in some for n in g.lines if n in standings)
        for key, some in names.items()
    }
    unnamed = {sense.id for sense in history.senses if not sense.name}
    winners = {sense: max(counts, key=lambda key: counts[key][sense]) for sense in unnamed}
    for key, some in names.items():
        name, home = some[0].name, _home(counts[key], key, winners)
        if known := history.named(name):
            sense_id, name = known.id, str(known.name)
        else:
            sense_id = home or new_sense_id(headword, key, some[0].lines, len(history.events))
            yield Naming(headword, sense_id, name)
        alone = (standings.get(line) for each in some if not each.by_rule for line in each.lines)
        spoken_for = {standing.sense_id for standing in alone if standing and standing.is_typical}
        for other in sorted(spoken_for - {sense_id}):
            if winners.get(other) == key:
                yield Merge(headword, other, sense_id)
        yield from (Labels(headword, sense_id, name, each.lines, each.by_rule) for each in some)


def _home(counts: Counter[str], key: str, winners: Mapping[str, str]) -> str | None:
    """The sense without a name that has most of a name's lines, if no other sense has more."""
    most = max(counts.values(), default=0)
    return next((s for s in counts if counts[s] == most and winners.get(s) == key), None)
