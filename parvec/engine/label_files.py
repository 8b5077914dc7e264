"""`parvec export labels` and `parvec label`: labels out to a table, and back as one step."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import Any

import polars as pl
import pyarrow as pa

from parvec.engine import drafts
from parvec.engine.drafts import Draft, clean_name, clean_text
from parvec.engine.engine import Engine
from parvec.engine.label_lines import LineFinder, forms_at, word_of
from parvec.engine.ledger import Ledger, Overtaken
from parvec.errors import ParvecError
from parvec.escapes import as_typed
from parvec.interchange.label_tables import (
    EXPORTED,
    Exported,
    LabelRow,
    fingerprint,
    is_untouched,
    read_label_rows,
)
from parvec.output.rows import Rows
from parvec.progress import log, some_of, without_notes
from parvec.query.question import Headword
from parvec.query.syntax import Target
from parvec.schema.steps import Labels, Naming, Step
from parvec.senses.history import History
from parvec.senses.naming import Given
from parvec.text.files import Source

_WITH_TEXT = """FROM labels LEFT JOIN (
    SELECT context_id, before, target, after, source FROM _lines($1::VARCHAR[], true, among := $2::BIGINT[])
) USING (context_id) UNION ALL BY NAME FROM lost_labels ORDER BY headword, name, context_id"""


def labels_with_text(engine: Engine) -> Rows:
    """Lost ones too, as another store may have their sentences."""
    engine.refresh()
    database = engine.database
    database.load()
    ids = database.frame("SELECT context_id FROM labels")["context_id"].to_list()
    forms = forms_at(engine, ids)
    table = database.table(_WITH_TEXT, [sorted(set(forms.values())), str(ids)])

    def exported(row: dict[str, Any]) -> str:
        text = [row[part] or "" for part in ("before", "target", "after")]
        return Exported(
            row["context_id"],
            forms.get(row["context_id"]) or word_of(engine, text[1]),
            fingerprint(*text),
            *(row["headword"], row["sense_id"], row["name"], row["gloss"], row["by_rule"]),
            str(row["labelled_at"]),
        ).cell()

    cells = pa.array(map(exported, table.to_pylist()), pa.string())
    return Rows.of(table.append_column(EXPORTED, cells))


def label_from(engine: Engine, source: Source) -> pl.DataFrame:
    """Records what was edited in the table, and what the store has never had: all of it, or on any mistake nothing."""
    rows = read_label_rows(source)
    while True:
        engine.refresh()
        with suppress(Overtaken):
            return _Changes(engine, source, rows).save()


class _Past:
    """What a store has ever been told about a headword."""

    def __init__(self, ledger: Ledger, headword: str) -> None:
        self._told: dict[int, list[tuple[Step, str | None]]] = defaultdict(list)
        self.glosses: dict[str, set[str]] = defaultdict(set)  # by sense
        for step, entry in ledger.ever(headword):
            if isinstance(entry, Labels):
                for line in entry.lines:
                    self._told[line].append((step, entry.name))
            elif isinstance(entry, Naming) and entry.gloss:
                self.glosses[entry.sense_id].add(entry.gloss)

    def knows(self, line: int, at: str) -> bool:
        """An undone step counts only if it gave the very label that was exported `at` that time."""
        return any(not step.undone or step.at == at for step, _ in self._told[line])

    def names(self, line: int) -> set[str | None]:
        return {name for _, name in self._told[line]}


class _Changes:
    def __init__(self, engine: Engine, source: Source, rows: list[LabelRow]) -> None:
        self._engine, self._source = engine, source
        self._finder = LineFinder(engine, rows)
        self._past = cache(partial(_Past, engine.operations.ledger))
        self._lemmas: dict[str, Headword] = {}
        self._seen: dict[tuple[str, int], tuple[str | None, int]] = {}  # a line's name, and its row
        self._glosses: dict[str, dict[str, str]] = defaultdict(dict)
        self._first_glosses: dict[str, dict[str, str]] = defaultdict(dict)  # untouched in the table
        self._given: dict[str, dict[tuple[str | None, bool], list[int]]] = defaultdict(dict)
        self._conflicts: list[str] = []
        self._exported = {
            (was.headword, was.name.casefold()): was
            for row in rows
            if (was := row.exported) and was.name
        }
        self._glossed = {  # the senses that still have a gloss in one of their rows
            was.sense_id
            for row in rows
            if (was := row.exported)
            and _is_as_exported(row.name, was.name)
            and not row.is_gloss_emptied
        }
        for row in rows:
            with self._blaming(row):
                if found := self._finder.find(row):
                    self._add(row, *found)

    @contextmanager
    def _blaming(self, row: LabelRow) -> Iterator[None]:
        try:
            yield
        except ParvecError as error:
            reason = f"{error.reason}; nothing is labelled"
            raise self._source.error(reason, row.line, error.hint) from None

    def _add(self, row: LabelRow, line: int, form: str) -> None:
        headword, was = self._headword(row, line, form), row.exported
        history, past = self._engine.operations.ledger.history(headword), self._past(headword)
        cell = was.name if was and _is_as_exported(row.name, was.name) else row.name
        name = self._name(history, row, cell)
        first, where = self._seen.setdefault((headword, line), (name, row.line))
        if (first or "").casefold() != (name or "").casefold():
            raise ParvecError(f"#{line} has another name on line {where}", "keep one row")
        label = history.labels.get(line)
        now = label and history.sense(label.sense_id).name
        if was:
            then, is_known = self._name(history, row, was.name), past.knows(line, was.labelled_at)
            is_edited, is_changed_here = name != then, is_known and now != then
            sense = history.named(name) if name else None
            is_unglossed = not (sense and past.glosses[sense.id])
            if name and was.gloss and is_unglossed and not (is_edited or is_changed_here):
                self._first_glosses[headword][name] = was.gloss
            is_dropped = row.is_gloss_emptied and was.sense_id not in self._glossed
            if name and was.gloss and is_dropped and not is_edited:
                self._drop_gloss(history, name, was.gloss)
        else:  # an export without that column can only be seen to repeat an earlier name
            is_edited = True
            is_changed_here = bool(row.labelled_by and name) and name in past.names(line)
        if name and row.gloss:
            self._add_gloss(history, name, row, row.gloss)
        if name != now and is_changed_here:
            self._conflicts += [f"#{line}"] * is_edited
            return
        is_confirmed = label and label.by_rule and row.by_rule is False and (not was or was.by_rule)
        if where == row.line and (name != now or is_confirmed):
            by_rule = bool(row.by_rule and name and not label)
            self._given[headword].setdefault((name, by_rule), []).append(line)

    def _name(self, history: History, row: LabelRow, cell: str | None) -> str | None:
        """A name that the table was exported with still means that sense, if it was renamed."""
        if cell is None:
            return None
        name = clean_name(as_typed(cell))
        was = self._as_exported(row, name)
        sense_id = was and history.standing(was.sense_id)
        renamed = next((s for s in history.senses if s.id == sense_id and s.name), None)
        known = renamed or history.named(cell) or history.named(name)
        return str(known.name) if known else name

    def _as_exported(self, row: LabelRow, name: str) -> Exported | None:
        return (
            self._exported.get((row.exported.headword, name.casefold())) if row.exported else None
        )

    def _headword(self, row: LabelRow, line: int, form: str) -> str:
        """Ids from another store would land on other words, so the table's own word must agree."""
        resolver, operations = self._engine.resolver, self._engine.operations
        if row.exported:
            typed = row.exported.headword
        elif row.headword:
            typed = clean_text(as_typed(row.headword))
        elif row.target and word_of(self._engine, row.target) != form:
            raise _of_another_word(line, form, row.target)
        else:
            typed = form
        if typed in operations.ledger.headwords:
            lemma = operations.headwords.named(typed)
        else:
            with without_notes():
                target = Target(typed, lemma=resolver.word(Target(typed)) != form)
                lemma = operations.headwords.owner(resolver.headword(target))
        # A new tagger can take a line away from the lemma under which it was labelled.
        if not (form in lemma.targets or line in operations.ledger.history(lemma.name).labels):
            raise _of_another_word(line, form, typed)
        self._lemmas[lemma.name] = lemma
        return lemma.name

    def _add_gloss(self, history: History, name: str, row: LabelRow, cell: str) -> None:
        """Every row of a sense repeats its gloss, so it is enough to correct one."""
        gloss, sense = clean_text(as_typed(cell)), history.named(name)
        if sense and sense.gloss in (cell, gloss):
            return
        earlier = self._past(history.headword).glosses[sense.id] if sense else set()
        if row.exported:
            was = self._as_exported(row, clean_name(as_typed(row.name or name)))
            was = was or (row.exported if _is_as_exported(row.name, row.exported.name) else None)
            if any(each and _is_as_exported(cell, each.gloss) for each in (was, row.exported)):
                return
            is_changed_here = bool(sense and sense.gloss != (was and was.gloss))
        else:
            is_changed_here = bool(row.labelled_by) and gloss in earlier
        if is_changed_here and earlier:
            self._conflicts.append(f'the gloss of "{name}"')
            return
        if self._glosses[history.headword].setdefault(name.casefold(), gloss) != gloss:
            raise ParvecError(f'"{name}" gets two new glosses', "keep one")

    def _drop_gloss(self, history: History, name: str, exported: str) -> None:
        self._first_glosses[history.headword].pop(name, None)
        sense = history.named(name)
        if sense and sense.gloss == exported:
            self._glosses[history.headword].setdefault(name.casefold(), "")
        elif sense and sense.gloss:
            self._conflicts.append(f'the gloss of "{name}"')

    def _draft(self, headword: str) -> Draft:
        draft, given = Draft(self._engine.operations, self._lemmas[headword]), self._given[headword]
        draft.unlabel(given.get((None, False), []))
        draft.give(
            [Given(name, lines, by_rule) for (name, by_rule), lines in given.items() if name]
        )
        for name, gloss in (self._first_glosses[headword] | self._glosses[headword]).items():
            if sense := draft.history.named(name):
                draft.name(sense.id, None, gloss)
        return draft

    def save(self) -> pl.DataFrame:
        changed = [
            self._draft(headword)
            for headword in {**self._given, **self._glosses, **self._first_glosses}
        ]
        entries, step = [entry for draft in changed for entry in draft.entries], None
        if entries:
            step = drafts.save(self._engine.operations, changed)
        else:
            log.info("%s has no label that the store lacks", self._source.name)
        self._finder.report(self._source)
        if conflicts := list(dict.fromkeys(self._conflicts)):
            log.warning(
                "kept what the store has for %s, changed there too since the table was written; "
                "LABEL replaces it",
                some_of(conflicts),
            )
        return drafts.summary(entries, step)


def _is_as_exported(cell: str | None, exported: str | None) -> bool:
    typed = cell and clean_text(as_typed(cell))
    return is_untouched(cell, exported) or is_untouched(typed, exported)


def _of_another_word(context_id: int, form: str, typed: str) -> ParvecError:
    return ParvecError(
        f'#{context_id} is a line of "{form}", not of "{typed}"',
        "ids hold only in the store that they came from",
    )
