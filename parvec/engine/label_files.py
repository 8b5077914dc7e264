"""`parvec export labels` and `parvec label`: labels out to a table, and back as one step."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import polars as pl

from parvec.engine import drafts
from parvec.engine.drafts import Draft, clean_name, clean_text
from parvec.engine.engine import Engine
from parvec.engine.ledger import Overtaken
from parvec.errors import ParvecError
from parvec.escapes import as_typed
from parvec.interchange.label_tables import LabelRow, read_label_rows
from parvec.output.rows import Rows
from parvec.progress import counted, log, some_of, without_notes
from parvec.query.question import Headword
from parvec.query.syntax import Target
from parvec.schema.steps import Labels
from parvec.senses.history import History
from parvec.senses.naming import Given
from parvec.store.labels import person
from parvec.text.files import Source

_WITH_TEXT = """FROM labels LEFT JOIN (
    SELECT context_id, before, target, after FROM _lines($1::VARCHAR[], true, among := $2::BIGINT[])
) USING (context_id) ORDER BY headword, name, context_id"""


def labels_with_text(engine: Engine) -> Rows:
    engine.refresh()
    database = engine.database
    database.load()
    ids = database.frame("SELECT context_id FROM labels")["context_id"].to_list()
    forms = sorted(set(_forms(engine, ids).values()))
    return Rows.of(database.table(_WITH_TEXT, [forms, str(ids)]))


def label_from(engine: Engine, source: Source) -> pl.DataFrame:
    """Records what the table says and the store does not: all of it, or on any mistake nothing."""
    rows = read_label_rows(source)
    while True:
        engine.refresh()
        with suppress(Overtaken):
            return _Changes(engine, source, rows).save()


class _Changes:
    def __init__(self, engine: Engine, source: Source, rows: list[LabelRow]) -> None:
        self._engine, self._source = engine, source
        self._forms = _forms(engine, [row.context_id for row in rows])
        self._lemmas: dict[str, Headword] = {}
        self._seen: dict[tuple[str, int], tuple[str | None, int]] = {}  # a line's name, and its row
        self._glosses: dict[str, dict[str, str]] = defaultdict(dict)
        self._given: dict[str, dict[tuple[str | None, bool], list[int]]] = defaultdict(dict)
        self._outdated: list[int] = []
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
        line, headword = row.context_id, self._headword(row)
        history = self._engine.operations.ledger.history(headword)
        name = None if row.name is None else _name(history, row.name)
        first, where = self._seen.setdefault((headword, line), (name, row.line))
        if (first or "").casefold() != (name or "").casefold():
            raise ParvecError(f"#{line} has another name on line {where}", "keep one row")
        label = history.labels.get(line)
        now = label and history.sense(label.sense_id).name
        if name != now and _is_outdated(row, name, history):
            self._outdated.append(line)
            return
        if name and row.gloss:
            self._add_gloss(history, name, row.gloss)
        is_confirmed = label and label.by_rule and row.by_rule is False
        if where == row.line and (name != now or is_confirmed):
            by_rule = bool(row.by_rule and name and not label)
            self._given[headword].setdefault((name, by_rule), []).append(line)

    def _headword(self, row: LabelRow) -> str:
        """Ids from another store would land on other words, so the table's own word must agree."""
        resolver, operations = self._engine.resolver, self._engine.operations
        if (form := self._forms.get(row.context_id)) is None:
            raise ParvecError(f"the store has no line #{row.context_id}")
        if (
            row.headword is None
            and row.target
            and resolver.word(Target(as_typed(row.target))) != form
        ):
            raise _of_another_word(row.context_id, form, row.target)
        typed = clean_text(as_typed(row.headword)) if row.headword else form
        if typed in operations.ledger.headwords:
            lemma = operations.headwords.named(typed)
        else:
            with without_notes():
                target = Target(typed, lemma=resolver.word(Target(typed)) != form)
                lemma = operations.headwords.owner(resolver.headword(target))
        # A new tagger can take a line away from the lemma under which it was labelled.
        if not (
            form in lemma.targets or row.context_id in operations.ledger.history(lemma.name).labels
        ):
            raise _of_another_word(row.context_id, form, typed)
        self._lemmas[lemma.name] = lemma
        return lemma.name

    def _add_gloss(self, history: History, name: str, cell: str) -> None:
        """Every row of a sense repeats its gloss, so it is enough to correct one."""
        gloss, sense = clean_text(as_typed(cell)), history.named(name)
        if sense and sense.gloss in (cell, gloss):
            return
        if self._glosses[history.headword].setdefault(name.casefold(), gloss) != gloss:
            raise ParvecError(f'"{name}" gets two new glosses', "keep one")

    def _draft(self, headword: str) -> Draft:
        draft, given = Draft(self._engine.operations, self._lemmas[headword]), self._given[headword]
        draft.unlabel(given.get((None, False), []))
        draft.give(
            [Given(name, lines, by_rule) for (name, by_rule), lines in given.items() if name]
        )
        for name, gloss in self._glosses[headword].items():
            if sense := draft.history.named(name):
                draft.name(sense.id, None, gloss)
        return draft

    def save(self) -> pl.DataFrame:
        changed = [self._draft(headword) for headword in {**self._given, **self._glosses}]
        entries, step = [entry for draft in changed for entry in draft.entries], None
        if entries:
            step = drafts.save(self._engine.operations, changed)
        else:
            log.info("%s has no label that the store lacks", self._source.name)
        if self._outdated:
            log.warning(
                "kept %s that others gave after the table was written (%s); LABEL replaces them",
                counted(len(self._outdated), "label"),
                some_of([f"#{context_id}" for context_id in self._outdated]),
            )
        return drafts.summary(entries, step)


def _forms(engine: Engine, ids: list[int]) -> dict[int, str]:
    engine.database.load()
    return dict(engine.database.rows("FROM _forms_at(?::BIGINT[])", [str(ids)]))


def _name(history: History, cell: str) -> str:
    known = history.named(cell) or history.named(clean_name(as_typed(cell)))
    return str(known.name) if known else clean_name(as_typed(cell))


def _is_outdated(row: LabelRow, name: str | None, history: History) -> bool:
    """Whether the row only repeats a name that somebody else has since corrected."""
    label = history.labels.get(row.context_id)
    entries = (entry for event in history.events for entry in event.entries)
    earlier = (e.name for e in entries if isinstance(e, Labels) and row.context_id in e.lines)
    is_by_another = label is not None and label.by not in (row.labelled_by, person())
    return bool(row.labelled_by and name) and is_by_another and name in earlier


def _of_another_word(context_id: int, form: str, typed: str) -> ParvecError:
    return ParvecError(
        f'#{context_id} is a line of "{form}", not of "{typed}"',
        "ids hold only in the store that they came from",
    )
