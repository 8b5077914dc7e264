"""A session's view of the steps that people have taken, and the way to add one."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

from parvec.errors import ParvecError
from parvec.schema.steps import Cut, Entry, EntryOfFormat2, Labels, Step, lines_of, moved
from parvec.senses.history import Event, History
from parvec.store import labels
from parvec.store.anchors import anchors_of
from parvec.store.database import Database
from parvec.store.files import read_table
from parvec.store.manifest import read_manifest
from parvec.store.older_labels import migrated_steps


class Overtaken(Exception):
    """Another writer has changed the senses from which a step was worked out."""


class Ledger:
    def __init__(self, database: Database, lemma_of: Callable[[str], str]) -> None:
        self._database, self._lemma_of = database, lemma_of
        self._stamp: object = None
        self._removed = database.manifest.removed
        self.moves: dict[int, int] = {}  # the ids that lines have now, by those in the file
        self.headwords: list[str] = []  # those that have steps, with the latest first
        self._steps: list[Step] = []
        self._events: dict[str, list[Event]] = {}
        self._histories: dict[str, History] = {}

    def refresh(self) -> None:
        """Steps are in no commit, so they are brought up to date on their own."""
        folder, manifest = self._database.folder, self._database.manifest
        self._removed = manifest.removed
        if (stamp := (labels.stamp(folder), manifest.of("moves"))) == self._stamp and stamp[0]:
            return
        self.moves = dict(read_table(manifest, "moves", self._database.path).iter_rows())
        written = migrated_steps(labels.read_steps(folder), self._lemma_of)
        if (steps := self._followed(written)) != self._steps:
            self._database.rows("SET VARIABLE _label_steps = ?", [labels.to_json(written)])
            self._steps, self._events, self._histories = steps, _by_headword(steps), {}
            latest = (entry.headword for step in reversed(steps) for entry in step.entries)
            self.headwords = list(dict.fromkeys(latest))
        self._stamp = stamp

    def _followed(self, steps: list[Step]) -> list[Step]:
        return [replace(s, entries=[moved(e, self.moves) for e in s.entries]) for s in steps]

    def ever(self, headword: str) -> list[tuple[Step, Entry | EntryOfFormat2]]:
        """Every entry about a headword with its step, undone or not."""
        return [(step, e) for step in self._steps for e in step.entries if e.headword == headword]

    def history(self, headword: str) -> History:
        if headword not in self._histories:
            self._histories[headword] = History(headword, self._events.get(headword, []))
        return self._histories[headword]

    def record(self, found: list[Entry], entries: list[Entry]) -> int:
        """Adds a person's step, after the senses that parvec has `found` for it. Returns its id."""
        chosen = (e for e in entries if not isinstance(e, Cut) and not getattr(e, "by_rule", False))
        anchored = {anchor.line for step in self._steps for anchor in step.anchors}
        anchors = anchors_of(self._database, {n for e in chosen for n in lines_of(e)} - anchored)
        with self._editing() as steps:
            if read_manifest(self._database.folder).removed.tokens != self._removed.tokens:
                raise Overtaken
            now = _by_headword(self._followed(steps))
            if any(now.get(e.headword) != self._events.get(e.headword) for e in entries):
                raise Overtaken
            steps += [Step([*found], None)] * bool(found)
            steps.append(Step([*entries], labels.person(), anchors=anchors))
        return len(steps)

    def undo(self, number: int | None) -> tuple[int, Step, list[Step]]:
        """Takes back one of this person's steps. Returns its id, itself, and those that follow it."""
        with self._editing() as steps:
            number = number or _latest(steps, "undo", lambda step: not step.undone)[-1]
            step = _own(steps, number, undone=False)
            steps[number - 1] = replace(step, undone=True)
        step, *following = self._followed([step, *steps[number:]])
        return number, step, [later for later in following if not later.undone]

    def redo(self, number: int | None) -> tuple[int, Step]:
        """Without a number, the first of the steps that were undone since this person's last."""
        with self._editing() as steps:
            if number is None:
                undone = _latest(steps, "redo", lambda step: step.undone)
                own = (
                    n for n, s in enumerate(steps, 1) if s.by == labels.person() and not s.undone
                )
                last = max(own, default=0)
                number = next((n for n in undone if n > last), undone[-1])
            step = _own(steps, number, undone=True)
            redone, *following = self._followed(steps[number - 1 :])
            for later in following:
                if later.by and not later.undone and _subjects(redone) & _subjects(later):
                    raise ParvecError(
                        f"step {number} cannot be redone, as {later.by} has since changed the same "
                        "lines or senses",
                        "give the label again, if it is still right",
                    )
            steps[number - 1] = replace(step, undone=False)
        return number, redone

    @contextmanager
    def _editing(self) -> Iterator[list[Step]]:
        self._database.access.require_writable()
        with labels.editing(self._database.folder) as steps:
            steps[:] = migrated_steps(steps, self._lemma_of)
            yield steps
        self.refresh()


def _by_headword(steps: list[Step]) -> dict[str, list[Event]]:
    events = defaultdict(list)
    for step in steps:
        own: dict[str, list[Entry]] = defaultdict(list)
        for entry in [] if step.undone else step.entries:
            assert not isinstance(entry, EntryOfFormat2)
            own[entry.headword].append(entry)
        for headword, entries in own.items():
            events[headword].append(Event(entries, step.by))
    return dict(events)


def _latest(steps: list[Step], verb: str, is_wanted: Callable[[Step], bool]) -> list[int]:
    """The ids of this person's steps of some kind, of which there must be one."""
    wanted = {n: step.by for n, step in enumerate(steps, 1) if step.by and is_wanted(step)}
    if own := [number for number, by in wanted.items() if by == labels.person()]:
        return own
    if wanted:
        raise ParvecError(
            f"there is no LABEL by {labels.person()} to {verb}; the last is by {wanted[max(wanted)]}",
            "to act for that person, set PARVEC_USER to the name",
        )
    raise ParvecError(f"there is no LABEL to {verb}")


def _own(steps: list[Step], number: int, undone: bool) -> Step:
    if number > len(steps) or (step := steps[number - 1]).by is None:
        raise ParvecError(f"there is no step {number}", "FROM steps lists them")
    if step.by != labels.person():
        hint = "to act for that person, set PARVEC_USER to the name"
        raise ParvecError(f"step {number} is by {step.by}", hint)
    if step.undone != undone:
        raise ParvecError(f"step {number} is {'undone already' if step.undone else 'not undone'}")
    return step


def labelled_lines(steps: Collection[Step]) -> set[int]:
    entries = (entry for step in steps for entry in step.entries)
    return {line for entry in entries if isinstance(entry, Labels) for line in entry.lines}


def _subjects(step: Step) -> set[object]:
    """The lines that it labels, and the senses that it names or merges."""
    others = (entry for entry in step.entries if not isinstance(entry, Labels))
    senses = {getattr(entry, part, None) for entry in others for part in ("sense_id", "into")}
    return {*labelled_lines([step]), *senses} - {None}
