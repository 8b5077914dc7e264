"""A person's changes to a headword's senses, before they are saved as one step."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import polars as pl

from parvec.engine.operations import Operations
from parvec.errors import ParvecError, Span
from parvec.progress import counted, log, some_of
from parvec.query.question import Headword
from parvec.query.samples import USUAL_LINES
from parvec.schema.steps import Entry, Labels, Merge, Naming
from parvec.senses.cutting import new_cut
from parvec.senses.history import History, rule_sample
from parvec.senses.naming import Given, Standing, labelling
from parvec.store.labels import person

_LONGEST_NAME = 200
_MOST_CUT = 1_000  # lines, each of which is compared with all the others
_TYPICAL = 0.25  # the share of a sense's lines that are too far from its mean to speak for it
_SUMMARY = {"name": pl.String, "lines": pl.Int64, "headword": pl.String}
_SUMMARY |= {"step": pl.Int64, "sense_id": pl.String}


class Draft:
    def __init__(self, operations: Operations, lemma: Headword, k: int = 0) -> None:
        """With `k`, the changes are to the cut into so many senses, which becomes the inventory."""
        operations.database.access.require_writable()
        self._operations, self.lemma, self._k = operations, lemma, k
        usual = operations.inventories.of(lemma)
        self.found = usual.unrecorded
        self.inventory = operations.inventories.of(lemma, k) if k else usual
        self.entries: list[Entry] = []

    @property
    def history(self) -> History:
        """As it will be."""
        return self.inventory.history.then(*self.entries)

    def cut(self, k: int, size: int | None) -> None:
        size = min(max(size or 0, USUAL_LINES), _MOST_CUT)
        population = self._operations.populations.of_headword(self.lemma, size)
        ids = population.filter(pl.col("weight") > 0)["context_id"].to_list()
        sample = self._operations.encodings.of(self.lemma.targets, ids)
        self.entries.append(new_cut(self.history, sample, k))

    def give(self, given: Sequence[Given], splits: bool = False) -> None:
        """If it `splits`, the names reach these lines and their like, and never a whole sense."""
        given = [each._replace(lines=self._open(each.lines, each.by_rule)) for each in given]
        if given := [each for each in given if each.lines]:
            standings = {} if splits else self._standings(given)
            self.entries += labelling(self.history, given, standings)

    def move(self, lines: list[int], sense_id: str, by_rule: bool) -> None:
        if lines := self._open(lines, by_rule):
            name = self.history.sense(sense_id).name
            self.entries.append(Labels(self.lemma.name, sense_id, name, lines, by_rule))

    def unlabel(self, lines: Iterable[int]) -> None:
        if labelled := sorted(self.history.labels.keys() & lines):
            self.entries.append(Labels(self.lemma.name, None, None, labelled))

    def name(self, sense_id: str, name: str | None, gloss: str | None) -> None:
        """The name of another sense merges the two."""
        other = self.history.named(name) if name else None
        if other and other.id != sense_id:
            self.merge(sense_id, other.id)
            sense_id, name = other.id, None
        if name is not None or gloss is not None:
            self.entries.append(Naming(self.lemma.name, sense_id, name, gloss))

    def merge(self, sense_id: str, into: str) -> None:
        """The one takes the other's name and gloss only if it has none."""
        if sense_id == into:
            raise ParvecError("these are one sense already")
        gone, kept = map(self.history.sense, (sense_id, into))
        name, gloss = None if kept.name else gone.name, None if kept.gloss else gone.gloss
        self.entries.append(Merge(self.lemma.name, sense_id, into))
        if name or gloss:
            self.entries.append(Naming(self.lemma.name, into, name, gloss))

    def step(self) -> list[Entry]:
        return [*(self.inventory.unrecorded if self._k else []), *self.entries]

    def save(self) -> int:
        return save(self._operations, [self])

    def _open(self, lines: list[int], by_rule: bool) -> list[int]:
        """A rule never replaces a label that a person gave to one line."""
        labels = self.inventory.history.labels
        kept = {line for line in lines if by_rule and line in labels and not labels[line].by_rule}
        if kept:
            log.info("kept %s that people gave one by one", counted(len(kept), "label"))
        return sorted(set(lines) - kept)

    def _standings(self, given: Sequence[Given]) -> dict[int, Standing]:
        ids = [n for g in given for n in (rule_sample(g.lines) if g.by_rule else g.lines)]
        lines = self._operations.inventories.of(self.lemma, self._k, ids, may_grow=False).lines
        least = pl.col("typicality").quantile(_TYPICAL).over("sense_id")
        is_typical = (pl.col("fits") & (pl.col("typicality") >= least)).fill_null(False)
        fitting = lines.with_columns(is_typical=is_typical).filter("fits")  # others speak for none
        rows = fitting.select("context_id", "sense_id", "is_typical").rows()
        wanted = set(ids)
        return {line: Standing(*standing) for line, *standing in rows if line in wanted}

    def note_effects(self) -> None:
        before, after = self.inventory.history, self.history
        numbers = {sense.id: number for number, sense in enumerate(before.senses, 1)}
        for merge in (entry for entry in self.entries if isinstance(entry, Merge)):
            number = numbers.get(merge.into)
            into = f"sense {number}" if number else f'"{after.sense(merge.into).name}"'
            message = "merged sense %s with %s; UNDO parts them again, and SPLIT moves only lines"
            log.info(message, numbers.get(merge.sense_id), into)
        labelled_senses = {entry.sense_id for entry in self.entries if isinstance(entry, Labels)}
        for sense in before.senses:
            if not sense.name and sense.id in labelled_senses and after.sense(sense.id).name:
                message = "this names all of sense %d; to give the lines a sense of their own, UNDO and add SPLIT"
                log.info(message, numbers[sense.id])
        labelled = (n for entry in self.entries if isinstance(entry, Labels) for n in entry.lines)
        lost = {
            line: was.by or ""
            for line in labelled
            if (was := before.labels.get(line))
            and was.by != person()
            and (line not in after.labels or after.labels[line].sense_id != was.sense_id)
        }
        if lost:
            log.warning(
                "this replaces %s by %s (%s); UNDO takes it back",
                counted(len(lost), "label"),
                some_of(sorted(set(lost.values()))),
                some_of([f"#{line}" for line in lost]),
            )


def save(operations: Operations, drafts: Sequence[Draft]) -> int:
    """Records the drafts as one step, stores the senses that follow, and returns the step's id."""
    number = operations.ledger.record(
        [entry for draft in drafts for entry in draft.found],
        [entry for draft in drafts for entry in draft.step()],
    )
    with already_saved(number):
        for draft in drafts:
            draft.note_effects()
            operations.inventories.of(draft.lemma)
    return number


@contextmanager
def already_saved(step: int) -> Iterator[None]:
    """An error in the block must not read as if the person's step were lost."""
    try:
        yield
    except (OSError, ParvecError) as error:
        raise ParvecError(
            f"the labels are changed by step {step}, but its senses are not stored: {error}",
            "once this is mended, SENSES stores them",
        ) from error


def summary(entries: Iterable[object], step: int | None) -> pl.DataFrame:
    """A row for each sense that a step names, merges into or gives lines to."""
    rows: dict[tuple[str, str | None], dict[str, object]] = {}
    counts: dict[tuple[str, str | None], int] = {}
    for entry in entries:
        if isinstance(entry, Merge):
            entry = Naming(entry.headword, entry.into)
        if isinstance(entry, Labels | Naming):
            key = entry.headword, entry.sense_id
            counts[key] = counts.get(key, 0) + (
                len(entry.lines) if isinstance(entry, Labels) else 0
            )
            name = entry.name or rows.get(key, {}).get("name")
            rows[key] = {"name": name, "lines": counts[key], "headword": key[0], "sense_id": key[1]}
    return pl.DataFrame(
        [row | {"step": step} for row in rows.values() or [{"lines": 0}] * bool(step)], _SUMMARY
    )


def clean_text(typed: str) -> str:
    """The same however it was spaced and its accents encoded."""
    if broken := re.search("[\0\ud800-\udfff]", typed):
        raise ParvecError(f"text cannot hold the character {broken[0]!a}")
    return " ".join(unicodedata.normalize("NFC", typed).split())


def clean_name(typed: str, span: Span | None = None) -> str:
    name = clean_text(typed)
    if not name:
        raise ParvecError("the name is empty", "AS NULL takes labels away", span)
    if len(name) > _LONGEST_NAME:
        raise ParvecError(
            f"the name has over {_LONGEST_NAME} characters", "put a definition in its gloss", span
        )
    return name
