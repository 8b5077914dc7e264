"""Reads the labels of format 2, which had names but no senses, as today's steps."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from parvec.schema.steps import Addition, Entry, EntryOfFormat2, Labels, Naming, Step, new_sense_id


def migrated_steps(steps: list[Step], lemma_of: Callable[[str], str]) -> list[Step]:
    """Each name of a lemma is a sense. Every step keeps its place, its author and its time."""
    sense_of: dict[int, str] = {}  # of the lines that came with a cluster

    def todays(entry: Entry | EntryOfFormat2, undone: bool) -> Iterator[Entry]:
        if not isinstance(entry, EntryOfFormat2):
            yield entry
            return
        headword = entry.headword if entry.is_lemma else lemma_of(entry.headword)
        sense_id = entry.name and new_sense_id(headword, entry.name.casefold())
        if sense_id:
            yield Naming(headword, sense_id, entry.name, entry.gloss)
        if entry.how != "sense":
            yield Labels(headword, sense_id, entry.name, entry.lines, entry.how == "rule")
        elif sense_id:
            yield Addition(headword, sense_id, entry.lines)
            sense_of.update(dict.fromkeys([] if undone else entry.lines, sense_id))
        else:
            for unnamed in sorted({sense_of[line] for line in entry.lines if line in sense_of}):
                yield Naming(headword, unnamed, "", "")

    return [
        replace(step, entries=[new for old in step.entries for new in todays(old, step.undone)])
        for step in steps
    ]
