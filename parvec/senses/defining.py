"""Works out what a dictionary's entry changes in a headword's senses."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace

from parvec.schema.steps import Definition, Entry, Marking, Naming, Order, new_sense_id
from parvec.senses.history import History, Sense

_OWN_ID = re.compile(r".+(\.[0-9a-f]{6})")  # as `new_sense_id` makes them
_NAME_LENGTH = 40


def defining(history: History, entry: Sequence[Definition]) -> Iterator[Entry]:
    """Each definition comes with the `sense_id` that its file gave it, which may be empty.

    Only what differs from the last loading counts, so people's corrections outlast the next.
    """
    headword, order = history.headword, list[str]()
    for definition in _named(entry):
        sense = _known(history, definition, order)
        earlier = _earlier(history, sense, definition) if sense else None
        own_id = earlier.sense_id if earlier else sense.id if sense else None
        own_id = own_id or _new_id(history, definition, order)
        definition = replace(definition, headword=headword, sense_id=own_id)
        order.append(own_id)
        if not (definition.text or definition.examples or not sense) or definition == earlier:
            continue
        yield definition
        before = earlier or Definition(headword, own_id, "", "", None, None, None, [])
        name = definition.title if definition.title != before.title else None
        gloss = definition.text if definition.text != before.text else None
        if name or gloss:
            yield Naming(headword, own_id, name, gloss)
        if definition.pos and definition.pos != before.pos:
            yield Marking(headword, own_id, pos=definition.pos)
    # A file that has only some of the senses moves those among their own places.
    given = iter(order)
    order = [*(next(given) if each in order else each for each in history.dictionary_order), *given]
    if order != history.dictionary_order:
        yield Order(headword, order, by_dictionary=True)


def is_own_id(sense_id: str | None) -> bool:
    return bool(_OWN_ID.fullmatch(sense_id or ""))


def _named(entry: Sequence[Definition]) -> Iterator[Definition]:
    """A sense with no name is called by the start of its gloss, unless parvec wrote it out so."""
    taken = set[str]()
    for number, definition in enumerate(entry, 1):
        name = definition.title
        if not (name or is_own_id(definition.sense_id)):
            start = re.split("[;:]", definition.text or "")[0]
            name = textwrap.shorten(start, _NAME_LENGTH, placeholder="…").strip("…. ")
            name = name or f"sense {number}"
        if name and name.casefold() in taken:
            name += f" ({(definition.pos or '').lower() or number})"
        if name and name.casefold() in taken:
            name += f" {number}"
        taken.add((name or "").casefold())
        yield replace(definition, title=name, key=definition.sense_id)


def _known(history: History, definition: Definition, taken: list[str]) -> Sense | None:
    """By its name; else by the name or id that it was loaded with, or by its id in another store."""
    named = history.named(definition.title) if definition.title else None
    loaded = [d.sense_id for d in history.definitions.values() if d.is_like(definition)]
    ids = [*([named.id] if named else []), *loaded, _carried_id(history, definition)]
    standing = {sense.id: sense for sense in history.senses}
    free = (history.standing(each) for each in ids if each and each not in taken)
    return next((standing[each] for each in free if each in standing), None)


def _earlier(history: History, sense: Sense, definition: Definition) -> Definition | None:
    """A sense has several if people have merged them."""
    own = (d for d in history.definitions.values() if history.standing(d.sense_id) == sense.id)
    return next(filter(definition.is_like, own), history.definitions.get(sense.id))


def _carried_id(history: History, definition: Definition) -> str | None:
    found = _OWN_ID.fullmatch(definition.key)
    return history.headword + found[1] if found else None


def _new_id(history: History, definition: Definition, taken: list[str]) -> str:
    wanted = _carried_id(history, definition) or new_sense_id(history.headword, definition.title)
    if wanted in taken or history.has_had(wanted):
        return new_sense_id(history.headword, definition.title, len(taken), len(history.events))
    return wanted
