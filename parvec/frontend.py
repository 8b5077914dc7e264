"""What a front end needs beside a `Session`: the language's names, and scripts cut into statements."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from parvec.engine import methods
from parvec.engine.arguments import PathLike, store_folder
from parvec.errors import ParvecError
from parvec.interchange.dictionaries import records
from parvec.output import charts, destination, formats, html
from parvec.query import entry, scanner, settings, statements
from parvec.result import Result
from parvec.schema import lines as line_schema
from parvec.schema import scripts
from parvec.session import Session, connect
from parvec.store.labels import person
from parvec.store.manifest import MANIFEST
from parvec.store.writer import remove_if_empty
from parvec.text.files import Source, decoded

__all__ = [
    "CHARTED",
    "LINE_COLUMNS",
    "METHODS",
    "PARTS_OF_SPEECH",
    "QUOTED",
    "SETTINGS",
    "STATEMENTS",
    "TEXT_FORMATS",
    "USUAL_EXAMPLES",
    "VIEWS",
    "Chart",
    "changes_labels",
    "chart_of",
    "check_output",
    "common_words",
    "created",
    "documents_of",
    "edits_of",
    "html_templates",
    "is_complete",
    "is_store",
    "labelled_words",
    "next_start",
    "person",
    "read_script",
    "sense_names",
    "size_of",
    "statement_at",
    "steps",
    "store_folder",
    "unended",
    "unquote",
    "write_lines",
]


class StatementHelp(NamedTuple):
    meaning: str
    clauses: list[str]
    examples: tuple[str, ...]
    takes_targets: bool


class Edits(NamedTuple):
    excluded: set[str]  # the ids of senses
    verdicts: dict[int, bool]  # whether each line is to be an example


class SettingHelp(NamedTuple):
    meaning: str
    expected: str
    choices: tuple[str, ...]


STATEMENTS = {
    verb: StatementHelp(kind.meaning, kind.keywords, kind.examples, kind.takes_targets)
    for verb, kind in statements.STATEMENTS.items()
}
SETTINGS = {
    name: SettingHelp(definition.meaning, definition.kind.expected, definition.kind.choices)
    for name, definition in settings.SETTINGS.items()
}
METHODS = {name: ranker.meaning for name, ranker in methods.METHODS.items()}
PARTS_OF_SPEECH = records.TAGS
USUAL_EXAMPLES = entry.DEFAULT_EXAMPLES
VIEWS = scripts.VIEWS
LINE_COLUMNS = line_schema.LINE_COLUMNS
CHARTED = tuple(charts.CHARTS)  # the statements that have a chart
Chart = charts.Chart
html_templates = html.html_templates
TEXT_FORMATS = tuple(formats.TEXT_FORMATS)
QUOTED = scanner.TEXT  # a regular expression for text in any of the language's quotes

_STARTS_STATEMENT = re.compile(
    rf"(?i)\n[ \t]*(?:\.[a-z]|(?:explain\s+)?(?:{'|'.join(STATEMENTS)}|select|from)\s)"
)
_AFRESH = re.compile(r"(?i)afresh")
_STARTS_SQL = re.compile(
    r"(?i)\(|(select|from|with|create|insert|update|delete|drop|alter|copy|describe|summarize"
    r"|explain|show|set|reset|pragma|call|attach|detach|use|values|pivot|unpivot|table|prepare"
    r"|execute|begin|commit|rollback|install|load|export|import|comment|merge|truncate)\b"
)


def sense_names(session: Session, statement: str) -> list[str]:
    """The names that people have given to senses of the words in some text."""
    sql = """SELECT DISTINCT name FROM (SELECT headword, name FROM inventory UNION SELECT headword, name FROM labels)
        WHERE name NOT NULL AND (list_contains($1, headword)
            OR headword IN (SELECT unnest(_lemmas) FROM _words WHERE list_contains($1, _word))) ORDER BY 1"""
    words = re.findall(r"[\w'-]+", statement) + re.findall(r'"([^"]+)"', statement)
    return session.query(sql, [["", *words, *map(str.lower, words)]]).to_series().to_list()


def common_words(session: Session, most: int) -> list[str]:
    """Words of the corpus that are worth a first question: no grammar, and few names or inflections."""
    sql = r"""SELECT written FROM words
        WHERE count > 0 AND regexp_full_match(word, '[\pL\pM]+') AND word NOT IN (FROM _function_words())
        ORDER BY length(word) < 5, written <> word, word <> lemma, count DESC, word LIMIT ?"""
    return session.query(sql, [most]).to_series().to_list()


def labelled_words(session: Session, most: int) -> list[tuple[str, bool]]:
    """The headwords whose senses people have named, latest first, and whether each is a lemma."""
    sql = """SELECT headword, NOT contains(headword, ' ') FROM steps, unnest(headwords) t(headword)
        WHERE NOT undone GROUP BY ALL ORDER BY max(step) DESC LIMIT ?"""
    return session.query(sql, [most]).rows()


def steps(session: Session, most: int, only: int | None = None) -> list[dict[str, Any]]:
    """The latest rows of the view `steps`, each with its `entries`."""
    sql = """SELECT steps.*, _taken.entries AS entries FROM steps JOIN _label_steps ON step = _step
        WHERE step = coalesce(?::BIGINT, step) ORDER BY step DESC LIMIT ?"""
    return session.query(sql, [only, most]).to_dicts()


def edits_of(session: Session, sense_id: str) -> Edits:
    """What people have decided about the entry that has this sense."""
    with session._session_lock.working() as engine:
        history = engine.operations.ledger.history(sense_id.rpartition(".")[0])
    verdicts = {line: choice.is_example for line, choice in history.choices.items()}
    return Edits(
        set(history.excluded),
        {line: verdict for line, verdict in verdicts.items() if verdict is not None},
    )


def documents_of(session: Session, context_ids: list[int]) -> dict[int, dict[str, Any]]:
    """The metadata of each line's document."""
    sql = """SELECT _id, documents.* FROM unnest(?::BIGINT[]) ids(_id)
        JOIN _sentences ON _position_of(_id) BETWEEN _first AND _last
        JOIN documents ON document_id = _document"""
    return {row.pop("_id"): row for row in session.query(sql, [context_ids]).to_dicts()}


def size_of(session: Session, condition: str) -> dict[str, int]:
    """The `documents` and `tokens` of a group, whose condition a statement has accepted."""
    between = statements.parse_statement(
        f"KEYWORDS BETWEEN ({condition}) AND (true)", "KEYWORDS"
    ).between
    sql = f"""SELECT count(DISTINCT _document) AS documents, sum(_last - _first + 1)::BIGINT AS tokens
        FROM _sentences WHERE _document IN (SELECT document_id FROM documents document WHERE {between[0].text})"""
    return session.query(sql).row(0, named=True)


def chart_of(result: Result) -> Chart | None:
    """That which the result is drawn as, if it has one."""
    return charts.chart_of(result._read())


def next_start(script: str, position: int) -> int:
    """Where the next statement starts, past white space, comments and semicolons."""
    return scanner.skip_gap(script, position)


def statement_at(script: str, start: int) -> tuple[str, int]:
    """The statement that starts here, and where it ends: at a semicolon or, for one of ours, where
    a line starts another statement.
    """
    piece, end = scanner.next_piece(script, start, statements.VERBS)
    for boundary in _STARTS_STATEMENT.finditer(piece.text) if piece.verb else ():
        shorter, _ = scanner.next_piece(script[: start + boundary.start()], start, statements.VERBS)
        if not shorter.open:
            return shorter.text, start + boundary.start()
    return piece.text, end


def unended(script: str) -> tuple[str, str | None]:
    """What follows the last semicolon, and its verb if it is a statement of ours."""
    pieces = list(scanner.split_script(script, statements.VERBS))
    if not pieces or pieces[-1].ended:
        return "", None
    return script[pieces[-1].start :], pieces[-1].verb


def changes_labels(script: str) -> bool:
    """Whether any of the statements would, so that it must not run merely because of a link."""
    pieces = scanner.split_script(script, statements.VERBS)
    return any(
        piece.verb in ("LABEL", "EDIT", "UNDO", "REDO")
        or (piece.verb == "SENSES" and _AFRESH.search(piece.text))
        for piece in pieces
    )


def is_complete(script: str) -> bool:
    """Whether more typing is not needed: SQL waits for its semicolon, ours only for what it lacks."""
    try:
        text, verb = unended(script)
        if verb is None:  # what is not SQL either gets its error now
            return not _STARTS_SQL.match(text)
        piece, _ = scanner.next_piece(text, 0, statements.VERBS)
        return not piece.open and bool(statements.parse_statement(piece.text, verb))
    except ParvecError as error:
        return "the statement ends where" not in error.reason


def unquote(text: str) -> str:
    """Text that may be in quotes, without them."""
    return scanner.unquote(text) if re.fullmatch(QUOTED, text) else text


def read_script(source: PathLike | bytes) -> str:
    """The text of a file of statements, or of its bytes."""
    if isinstance(source, bytes):
        return decoded(source)
    with Source.of(os.fspath(source)).text() as stream:
        return stream.read()


def check_output(path: PathLike, format: str | None = None) -> None:
    """Refuses now a file that a result could not be written to, to spare long work."""
    formats.check_format(os.fspath(path), format)
    destination.checked(os.fspath(path))


def write_lines(lines: Iterable[str], path: PathLike) -> None:
    """Writes a text file whole or not at all, and never inside a store."""
    formats.write_text(lines, os.fspath(path))


def is_store(path: PathLike | None) -> bool:
    return (store_folder(path) / MANIFEST).exists()


@contextmanager
def created(path: PathLike | None) -> Iterator[Session]:
    """A store that is made if need be, and taken away again if the block fails with nothing added."""
    folder = store_folder(path)
    had_folder, had_store = folder.exists(), is_store(folder)
    try:
        with connect(folder, create=True) as session:
            yield session
    except BaseException:
        if not had_store:
            remove_if_empty(folder, keep_folder=had_folder)
        raise
