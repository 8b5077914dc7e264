"""Which line of the store each row of a table of labels is about."""

from collections import defaultdict
from pathlib import PureWindowsPath
from typing import NamedTuple

from parvec.engine.engine import Engine
from parvec.errors import ParvecError
from parvec.escapes import as_typed
from parvec.interchange.label_tables import LabelRow, fingerprint, letters
from parvec.progress import counted, log, some_of, without_notes
from parvec.query.syntax import Target
from parvec.text.files import Source
from parvec.text.refinding import is_mended
from parvec.text.slots import Place

_LINES = """SELECT context_id, coalesce(before, ''), target, coalesce(after, ''), source
    FROM _lines($1::VARCHAR[], true, among := $2::BIGINT[])"""


class _Line(NamedTuple):
    context_id: int
    before: str
    target: str
    after: str
    source: str | None


def forms_at(engine: Engine, ids: list[int]) -> dict[int, str]:
    engine.database.load()
    return dict(engine.database.rows("FROM _forms_at(?::BIGINT[])", [str(ids)]))


def word_of(engine: Engine, written: str) -> str:
    with without_notes():
        return engine.resolver.word(Target(as_typed(written))) if written else ""


class LineFinder:
    """A row's id is believed only as far as its text bears it out."""

    def __init__(self, engine: Engine, rows: list[LabelRow]) -> None:
        self._engine, self._moves = engine, engine.operations.ledger.moves
        ids = [self._moves.get(row.context_id, row.context_id) for row in rows]
        self._forms = forms_at(engine, ids)
        found = self._lines(sorted(set(self._forms.values())), ids) if self._forms else []
        self._by_id = {line.context_id: line for line in found}
        self._by_word: dict[str, dict[str, list[_Line]]] = {}
        self._lacking: list[int] = []
        self._ambiguous: list[int] = []

    def _lines(self, words: list[str], ids: list[int] | None = None) -> list[_Line]:
        rows = self._engine.database.rows(_LINES, [words, ids and str(ids)])
        return list(map(_Line._make, rows))

    def find(self, row: LabelRow) -> tuple[int, str] | None:
        """The line's id and its word. None is reported later."""
        line = self._moves.get(row.context_id, row.context_id)
        if not (row.exported or (row.target and (row.before or row.after))):
            if line not in self._forms:
                raise ParvecError(f"the store has no line #{row.context_id}")
            return line, self._forms[line]
        text = [as_typed(part or "") for part in (row.before, row.target, row.after)]
        if line in self._by_id and self._bears_out(row, text, self._by_id[line]):
            return line, self._forms[line]
        word = row.exported.word if row.exported else word_of(self._engine, text[1])
        found = self._alike(word)[row.exported.fingerprint if row.exported else fingerprint(*text)]
        found = (
            [each for each in found if each.source == row.source]
            or [each for each in found if _is_of_its_file(row, each)]
            or found
        )
        if len(found) == 1:
            return found[0].context_id, word
        (self._ambiguous if found else self._lacking).append(row.line)
        return None

    def _bears_out(self, row: LabelRow, text: list[str], line: _Line) -> bool:
        before, target, after = text
        if row.context_id in self._moves and letters(target) == letters(line.target):
            return is_mended(_place(*text), _place(line.before, line.target, line.after))
        if row.source and row.source != line.source:
            return False
        if row.exported:
            return row.exported.fingerprint == fingerprint(line.before, line.target, line.after)
        # AROUND gives a line the sentences beside it.
        return (
            letters(target) == letters(line.target)
            and letters(before).endswith(letters(line.before))
            and letters(after).startswith(letters(line.after))
        )

    def _alike(self, word: str) -> dict[str, list[_Line]]:
        if word not in self._by_word:
            found = self._by_word[word] = defaultdict(list)
            for line in self._lines([word]):
                found[fingerprint(line.before, line.target, line.after)].append(line)
        return self._by_word[word]

    def report(self, source: Source) -> None:
        for rows, why in (
            (self._lacking, "the store lacks"),
            (self._ambiguous, "the store has several times"),
        ):
            if rows:
                count, lines = counted(len(rows), "row"), some_of(list(map(str, rows)))
                log.warning(
                    "%s: left out %s whose sentence %s (line %s)", source.name, count, why, lines
                )


def _is_of_its_file(row: LabelRow, line: _Line) -> bool:
    """By the name alone, with either system's slashes."""
    return PureWindowsPath(row.source or "").name == PureWindowsPath(line.source or "").name


def _place(before: str, target: str, after: str) -> Place:
    """A spreadsheet may trim the spaces around the target."""
    before, after = before.rstrip(), after.lstrip()
    return Place(before + target + after, len(before), len(before) + len(target))
