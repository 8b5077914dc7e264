"""The commands that start with a dot. Dispatch, help and completion all read `COMMANDS`."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import polars as pl

from parvec import ParvecError, Result, frontend
from parvec.errors import unknown
from parvec.frontend import METHODS, SETTINGS, STATEMENTS, TEXT_FORMATS, VIEWS
from parvec.repl.shell import Shell
from parvec.repl.terminal import emit, say, show


class Quit(Exception):
    pass


class Include(NamedTuple):
    """A script that a command asks to have run next."""

    path: str


Handler = Callable[[Shell, str], Include | None]


class Command(NamedTuple):
    run: Handler
    argument: str  # in brackets if it is optional
    meaning: str
    completes: str | Sequence[str] = ()  # a kind of suggestion, or the choices themselves


COMMANDS: dict[str, Command] = {}


def command(
    argument: str = "", completes: str | Sequence[str] = ()
) -> Callable[[Handler], Handler]:
    def register(run: Handler) -> Handler:
        COMMANDS["." + run.__name__.strip("_")] = Command(
            run, argument, run.__doc__ or "", completes
        )
        return run

    return register


def run_command(shell: Shell, line: str) -> Include | None:
    name, argument = (*line.strip().rstrip(";").split(None, 1), "")[:2]
    name, argument = (
        {".exit": ".quit", ".q": ".quit"}.get(name.lower(), name.lower()),
        argument.strip(),
    )
    if name not in COMMANDS:
        raise unknown("command", name, COMMANDS, (0, len(name)))
    argument = frontend.unquote(argument)
    wanted = COMMANDS[name].argument
    if (argument and not wanted) or (not argument and wanted[:1].isupper()):
        raise ParvecError(f"write it as: {name} {wanted}".rstrip())
    try:
        return COMMANDS[name].run(shell, argument)
    except ParvecError as error:
        error.span = None  # it would point into SQL of ours
        raise


def _listing(shell: Shell, rows: str | pl.DataFrame, *parameters: str) -> None:
    frame = shell.session.query(rows, parameters) if isinstance(rows, str) else rows
    show(Result.of(frame), shell.mode, paged=shell.interactive)


@command("WORD", "word")
def why(shell: Shell, word: str) -> None:
    """the lines that gave a word its score in the last paraphrase"""
    if shell.ranking is None:
        raise ParvecError("there is no paraphrase to explain", "first ask PARAPHRASE or RANK")
    shell.present(Result.of(shell.ranking.why(word)))


@command("FILE", "path")
def export(shell: Shell, path: str) -> None:
    """write the last result: .csv .tsv .jsonl .md .parquet .xlsx .png .svg .pdf"""
    if shell.last is None:
        raise ParvecError("there is no result to export yet")
    show(shell.session.execute("FROM last") if shell.last.streams else shell.last, None, path)


@command()
def tables(shell: Shell, _: str) -> None:
    """list the views and tables"""
    _listing(
        shell,
        """FROM (SELECT view_name AS name, comment FROM duckdb_views() WHERE NOT internal
            UNION ALL SELECT table_name, comment FROM duckdb_tables())
        SELECT name, coalesce(comment, '') AS description WHERE NOT starts_with(name, '_') ORDER BY name""",
    )


@command("[VIEW]", "table")
def schema(shell: Shell, name: str) -> None:
    """the columns of one view, or of all"""
    names = [name] if name else list(VIEWS)
    described = (
        shell.session.query(
            "SELECT $1 AS view, column_name AS column, column_type AS type FROM (DESCRIBE FROM query_table($1))",
            [view],
        )
        for view in names
    )
    _listing(shell, pl.concat(described))


def _macros(shell: Shell) -> list[tuple[str, list[str], str]]:
    return shell.session.query(
        """SELECT function_name, list_filter(parameters, lambda p: NOT starts_with(p, '_')), coalesce(comment, '')
        FROM duckdb_functions() WHERE function_type LIKE '%macro' AND NOT internal
        AND NOT starts_with(function_name, '_') ORDER BY 1"""
    ).rows()


def _macro_help(name: str, parameters: list[str], comment: str) -> str:
    return (
        f"{name}({', '.join(parameters)})\n    "
        + comment.replace(" Example:", "\n    Example:")
        + "\n"
    )


_FUNCTIONS = [
    (
        "slot",
        ["sentence", "headword"],
        "The language model's vector for a word's place in a sentence. Example: slot('the power to tax', 'power')",
    ),
    (
        "fit",
        ["sentence", "headword", "candidates"],
        "For blend: how well each word suits that place, by a masked model.",
    ),
    (
        "fit_with",
        ["sentence", "headword", "candidates", "corpus", "masked", "echo", "likeness", "closeness"],
        "The same, for a blend with these weights.",
    ),
    (
        "opposites",
        ["word"],
        "The words that a masked model takes for its opposites. Example: opposites('late')",
    ),
]


@command()
def macros(shell: Shell, _: str) -> None:
    """list the macros and functions, with examples"""
    emit(_macro_help(*macro) for macro in (*_macros(shell), *_FUNCTIONS))


@command()
def settings(shell: Shell, _: str) -> None:
    """list the settings of WITH, and their defaults in this store"""
    _listing(shell, shell.session.settings())


@command("[FORMAT]", list(TEXT_FORMATS))
def mode(shell: Shell, name: str) -> None:
    """show results as table, csv, tsv, jsonl or markdown"""
    if not name:
        say(f"mode: {shell.mode or 'table'}")
    elif name.lower() in TEXT_FORMATS:
        shell.mode = name.lower()
    else:
        raise unknown("mode", name, TEXT_FORMATS)


@command("[on|off]", ["on", "off"])
def timer(shell: Shell, state: str) -> None:
    """show how long each statement takes"""
    if state.lower() not in ("", "on", "off"):
        raise ParvecError("write it as: .timer on, or .timer off")
    shell.timer = state.lower() == "on" if state else not shell.timer


@command("STORE", "path")
def open_(shell: Shell, store: str) -> None:
    """switch to another store"""
    shell.open(store)


@command("FILE", "path")
def read(shell: Shell, path: str) -> Include:
    """run a script"""
    return Include(path)


_CLAUSES = {
    "IN": 'IN "a sentence", or IN #1234 for a stored context. Mark the occurrence meant as [word].',
    "SENSE": 'SENSE 2 or SENSE "money" keeps the lines of one sense. SENSES lists them, and LABEL names them.',
    "AS": 'LABEL … AS "money" gives a name, and AS NULL takes labels away. Two senses with one name are merged.',
    "GLOSS": 'LABEL interest SENSE "money" GLOSS "a charge for a loan" defines a sense; GLOSS "" takes that away.',
    "TOP": "TOP 20 keeps the best rows.",
    "SAMPLE": "SAMPLE 50 keeps a random, repeatable sample of lines.",
    "SHOW": "SHOW president, year adds columns of metadata, or lemma and pos. document.pos is always metadata.\n"
    "SHOW sense, name, confidence, origin gives each line its sense, and says whose word that is.",
    "MATCHING": """MATCHING '[lemma="take"] []{0,3} "interest"' is a pattern of CQL, on word, lemma and pos.""",
    "SORT": "SORT left, SORT right or SORT year DESC, right orders lines.",
    "OFFSET": "TOP 50 OFFSET 100 gives the third page of 50 lines, and their total.",
    "AROUND": "AROUND 2 adds two sentences to each side of a line, as in CONTEXTS #1234 AROUND 2.",
    "WHERE": "WHERE year >= 1935 AND before NOT ILIKE '%social ' is SQL on the metadata and the line.",
    "WITH": "WITH shift = 1, nearest = 5% changes settings; .settings lists them.",
    "USING": "USING paper chooses a method:\n"
    + "\n".join(f"  {name:10}{meaning}" for name, meaning in METHODS.items()),
    "LEMMA": "LEMMA interest pools all forms of a word. AS LEMMAS merges the forms in an answer.",
    "INTO": "INTO 'out.csv' writes the rows to a file; .help .export lists the formats.",
    "EXPLAIN": "EXPLAIN before a statement shows its SQL.",
    "SQL": "Anything else is DuckDB SQL, and ends with a semicolon. See .tables, .schema and .macros.\n"
    "  SELECT word, logprob FROM substitutes WHERE target = 'power' LIMIT 10;",
}


@command("[TOPIC]", [*STATEMENTS, *_CLAUSES])
def help_(shell: Shell, topic: str) -> None:
    """this list, or examples of a statement, clause, setting or macro"""
    upper, lower = topic.upper(), topic.lower()
    if not topic:
        lines = [f"{kind.examples[0]}" for kind in STATEMENTS.values()]
        lines += ["", *(f"{name + ' ' + c.argument:17}{c.meaning}" for name, c in COMMANDS.items())]
        lines += ["", f"Also: .help {', '.join(_CLAUSES)}"]
    elif kind := STATEMENTS.get(upper):
        lines = [
            f"{upper}: {kind.meaning}",
            f"Clauses: {', '.join(kind.clauses)}",
            *(f"  {e}" for e in kind.examples),
        ]
    elif upper in _CLAUSES:
        lines = [_CLAUSES[upper]]
    elif (name := "." + lower.lstrip(".")) in COMMANDS:
        lines = [f"{name} {COMMANDS[name].argument}: {COMMANDS[name].meaning}"]
    elif lower in SETTINGS:
        lines = [f"WITH {lower} = ...: {SETTINGS[lower].meaning}; {SETTINGS[lower].expected}"]
    else:
        known = {macro[0]: macro for macro in (*_macros(shell), *_FUNCTIONS)}
        if lower not in known:
            raise unknown("topic", topic, [*STATEMENTS, *_CLAUSES, *COMMANDS, *SETTINGS, *known])
        lines = [_macro_help(*known[lower]).rstrip()]
    emit(line + "\n" for line in lines)


@command()
def quit_(shell: Shell, _: str) -> None:
    """leave; so does Ctrl-D"""
    raise Quit
