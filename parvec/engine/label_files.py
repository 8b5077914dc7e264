"""`parvec export labels` and `parvec label`: labels out to a table, and back as one step."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import polars as pl

from parvec.engine import labelling
from parvec.engine.engine import Engine
from parvec.errors import ParvecError
from parvec.interchange.label_tables import LabelRow, read_label_rows
from parvec.output.formats import as_typed
from parvec.output.rows import Rows
from parvec.progress import counted, log, some_of, without_notes
from parvec.query.inventory import as_spelt, clean_name, clean_text
from parvec.query.question import Headword
from parvec.query.syntax import Target
from parvec.schema.lines import BY_LINE, BY_RULE, BY_SENSE
from parvec.store.database import Database
from parvec.store.labels import Entry, Step, editing, person
from parvec.text.files import Source


class _Line(NamedTuple):
    """A row of `_label_states`."""

    form: str
    headword: str  # under which it was labelled, or else its form last was; or else its form
    is_lemma: bool
    name: str | None
    how: str | None
    by: str | None
    earlier: list[str]  # every name that it has had


def labels_with_text(engine: Engine) -> Rows:
    engine.refresh()
    database = engine.database
    database.load()
    forms = database.value("SELECT list(DISTINCT _form) FROM _labels, unnest(_forms) t(_form)")
    return Rows.of(database.table("FROM _labels_with_text(?::VARCHAR[])", [forms or []]))


def label_from(engine: Engine, source: Source) -> pl.DataFrame:
    """Records what the table says and the store does not: all of it, or on any mistake nothing."""
    rows = read_label_rows(source)
    while True:
        engine.refresh()
        with suppress(labelling.Overtaken):
            return _Changes(engine, source, rows).save()


class _Changes:
    def __init__(self, engine: Engine, source: Source, rows: list[LabelRow]) -> None:
        self._engine, self._source = engine, source
        self._lines = _states(engine.database, [row.context_id for row in rows])
        self._headwords: dict[Target, Headword] = {}
        self._names: dict[Target, dict[str, str | None]] = {}  # each with its gloss in the store
        self._seen: dict[int, tuple[str | None, int]] = {}  # each line's name, and where it stands
        self._glosses: dict[tuple[Target, str | None], str] = {}
        self._given: dict[tuple[Target, str | None, str], list[int]] = defaultdict(list)
        self._outdated: list[int] = []
        self._replaced: dict[int, str] = {}
        for row in rows:
            with self._blaming(row):
                self._add(row)

    @contextmanager
    def _blaming(self, row: LabelRow) -> Iterator[None]:
        try:
            yield
        except ParvecError as error:
            reason = f"{error.reason}; nothing is labelled"
            raise self._source.error(reason, row.line, error.hint) from None

    def _add(self, row: LabelRow) -> None:
        if (line := self._lines.get(row.context_id)) is None:
            raise ParvecError(f"the store has no line #{row.context_id}")
        target = self._target(row, line)
        name = None if row.name is None else self._name(target, row.name)
        first, where = self._seen.setdefault(row.context_id, (name, row.line))
        if first != name:
            raise ParvecError(f"#{row.context_id} has another name on line {where}", "keep one row")
        if _is_outdated(row, name, line):
            self._outdated.append(row.context_id)
            return
        if name and row.gloss:
            self._add_gloss(target, name, row.gloss)
        if where == row.line and (how := _how(row, name, line)):
            self._given[target, name, how].append(row.context_id)
            if line.by and line.by != person() and line.how != BY_SENSE and line.name != name:
                self._replaced[row.context_id] = line.by

    def _target(self, row: LabelRow, line: _Line) -> Target:
        """Ids from another store would land on other words, so the table's own word must agree."""
        word = self._engine.resolver.word
        target = Target(line.headword, lemma=line.is_lemma)
        if row.headword is None:
            if row.target and word(Target(as_typed(row.target))) != line.form:
                raise _of_another_word(row.context_id, line.form, row.target)
        elif (typed := clean_text(as_typed(row.headword))) != line.headword:
            target = Target(typed, lemma=word(Target(typed)) != line.form)
        if target not in self._headwords:
            with without_notes():
                self._headwords[target] = self._engine.resolver.headword(target)
            self._names[target] = labelling.names_of(self._engine.database, self._headwords[target])
        # A new tagger can take a line away from the lemma under which it was labelled.
        is_as_labelled = line.name is not None and target.text == line.headword
        if not (is_as_labelled or line.form in self._headwords[target].targets):
            raise _of_another_word(row.context_id, line.form, target.text)
        return target

    def _name(self, target: Target, cell: str) -> str:
        names = self._names[target]
        name = as_spelt(clean_name(cell if cell in names else as_typed(cell)), list(names))
        names.setdefault(name, None)
        return name

    def _add_gloss(self, target: Target, name: str, cell: str) -> None:
        """Every row of a sense repeats its gloss, so it is enough to correct one."""
        gloss = clean_text(as_typed(cell))
        if self._names[target][name] in (cell, gloss):
            return
        if self._glosses.setdefault((target, name), gloss) != gloss:
            raise ParvecError(f'"{name}" gets two new glosses', "keep one")

    def _entries(self) -> list[Entry]:
        glossed = {key[:2] for key in self._given}
        alone = {(*key, BY_LINE): list[int]() for key in self._glosses if key not in glossed}
        return [
            labelling.entry(
                self._headwords[target], name, self._glosses.get((target, name)), how, lines
            )
            for (target, name, how), lines in (self._given | alone).items()
        ]

    def save(self) -> pl.DataFrame:
        database = self._engine.database
        if entries := self._entries():
            with editing(database.folder) as steps:
                for headword in self._headwords.values():
                    labelling.check_unchanged(database, headword, steps)
                steps.append(Step(entries))
        else:
            log.info("%s has no label that the store lacks", self._source.name)
        labelling.note_replaced(self._replaced)
        if self._outdated:
            log.warning(
                "kept %s that others gave after the table was written (%s); LABEL replaces them",
                counted(len(self._outdated), "label"),
                some_of([f"#{context_id}" for context_id in self._outdated]),
            )
        return labelling.summary(entries)


def _states(database: Database, ids: list[int]) -> dict[int, _Line]:
    database.load()
    rows = database.rows("FROM _label_states(?::BIGINT[])", [str(ids)])
    return {context_id: _Line(*rest) for context_id, *rest in rows}


def _is_outdated(row: LabelRow, name: str | None, line: _Line) -> bool:
    """Whether the row only repeats a name that somebody else has since corrected."""
    is_by_another = line.by not in (None, row.labelled_by, person())
    return bool(row.labelled_by) and is_by_another and name != line.name and name in line.earlier


def _how(row: LabelRow, name: str | None, line: _Line) -> str | None:
    """How the row gives its line a name; None if the line already has it so."""
    if line.how in (None, BY_SENSE):
        return (BY_RULE if row.by_rule else BY_LINE) if name else None
    is_confirmed = line.how == BY_RULE and row.by_rule is False
    return BY_LINE if name != line.name or is_confirmed else None


def _of_another_word(context_id: int, form: str, typed: str) -> ParvecError:
    return ParvecError(
        f'#{context_id} is a line of "{form}", not of "{typed}"',
        "ids hold only in the store that they came from",
    )
