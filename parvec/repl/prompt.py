"""The prompt: editing, history, highlighting and completion, through prompt-toolkit."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.filters import has_completions, is_searching
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.history import FileHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.lexers import Lexer
from prompt_toolkit.output import ColorDepth

from parvec import __version__
from parvec.errors import ParvecError
from parvec.query.scanner import TEXT, split_script
from parvec.query.statements import STATEMENTS, VERBS, parse_statement
from parvec.repl.commands import Quit
from parvec.repl.completion import SQL_KEYWORDS, wanted_at
from parvec.repl.shell import Shell
from parvec.repl.terminal import Stopped, say, uses_colour

_KEYWORDS = {*VERBS, *SQL_KEYWORDS, "EXPLAIN", "LEMMA", "LEMMAS"}
_KEYWORDS |= {keyword for kind in STATEMENTS.values() for keyword in kind.keywords}
_TOKEN = re.compile(
    rf"(?P<comment>--.*)|(?P<text>{TEXT})|(?P<number>#?\d[\d.]*%?)|\.?\w[\w'’]*|(?s:.)"
)
_STARTS_SQL = (
    r"(?i)\(|(select|from|with|create|insert|update|delete|drop|alter|copy|describe|summarize"
    r"|explain|show|set|reset|pragma|call|attach|detach|use|values|pivot|unpivot|table|prepare"
    r"|execute|begin|commit|rollback|install|load|export|import|comment|merge|truncate)\b"
)
_STYLES = {"comment": "ansibrightblack", "text": "ansigreen", "number": "ansimagenta"}
_LINE_FIELDS = ["before", "target", "after", "lemma", "pos", "sentence_id"]
_LOOKUPS = {
    "word": "SELECT word FROM words WHERE count > 0 AND starts_with(word, $1) "
    "ORDER BY count DESC, word LIMIT 30",
    "table": "SELECT view_name FROM duckdb_views() WHERE NOT internal "
    "UNION SELECT table_name FROM duckdb_tables() ORDER BY 1",
    "column": "SELECT DISTINCT column_name FROM duckdb_columns() WHERE NOT internal "
    "AND table_name[1] <> '_' ORDER BY 1",
    "field": f"SELECT column_name FROM (DESCRIBE documents) UNION ALL SELECT unnest({_LINE_FIELDS})",
    "macro": "SELECT function_name || '(' FROM duckdb_functions() WHERE NOT internal UNION SELECT 'slot(' ORDER BY 1",
}


class _History(FileHistory):
    """A history file that cannot be read or written is simply not used."""

    def load_history_strings(self) -> Iterable[str]:
        try:
            return list(super().load_history_strings())
        except OSError:
            return []

    def store_string(self, string: str) -> None:
        with suppress(OSError, UnicodeError):
            super().store_string(string)


class _Highlighter(Lexer):
    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        def style(token: re.Match[str]) -> str:
            keyword = token[0].upper() in _KEYWORDS or (token[0][0] == "." and token.start() == 0)
            return "bold ansiblue" if keyword else _STYLES.get(token.lastgroup or "", "")

        return lambda line: [
            (style(token), token[0]) for token in _TOKEN.finditer(document.lines[line])
        ]


class _Completer(Completer):
    def __init__(self, shell: Shell) -> None:
        self._shell = shell

    def get_completions(
        self, document: Document, complete_event: CompleteEvent
    ) -> Iterator[Completion]:
        prefix, choices, kinds = wanted_at(document.text_before_cursor)
        if "path" in kinds:
            yield from PathCompleter(expanduser=True).get_completions(
                Document(prefix), complete_event
            )
            return
        names = [name for kind in kinds for name in self._look_up(kind, prefix)]
        for name in dict.fromkeys([*names, *choices]):
            if name.lower().startswith(prefix.lower()) and name[0] != "_" and name.isprintable():
                yield Completion(name, -len(prefix))

    def _look_up(self, kind: str, prefix: str) -> list[str]:
        session = self._shell.session
        try:
            with session._working() as workspace:
                parameters = [workspace.reader.tokenizer.word(prefix)] if kind == "word" else None
            return session.query(_LOOKUPS[kind], parameters).to_series().to_list()
        except ParvecError:
            return []


def is_complete(text: str) -> bool:
    """Whether Enter runs this: SQL waits for its semicolon, and ours only for what it still lacks."""
    if text.lstrip().startswith(".") or text.endswith("\n"):  # an empty line runs anything
        return True
    try:
        pieces = list(split_script(text, VERBS))
        if not pieces or pieces[-1].ended:
            return True
        last = pieces[-1]
        if last.verb is None:  # what is not SQL either gets its error now
            return not re.match(_STARTS_SQL, last.text)
        return not last.open and bool(parse_statement(last.text, last.verb))
    except ParvecError as error:
        return "the statement ends where" not in error.reason


def _bindings() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter", filter=~is_searching)
    def _(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if has_completions():
            buffer.complete_state = None
        if is_complete(buffer.text):
            buffer.validate_and_handle()
        else:
            buffer.insert_text("\n")

    return keys


def interact(shell: Shell) -> None:
    history = os.environ.get("PARVEC_HISTORY") or os.path.expanduser("~/.parvec_history")
    session = PromptSession[str](
        "parvec> ",
        multiline=True,
        prompt_continuation="   ...> ",
        history=_History(Path(history)),
        lexer=_Highlighter() if uses_colour(sys.stdout) else None,
        completer=_Completer(shell),
        complete_while_typing=False,
        key_bindings=_bindings(),
        color_depth=None if uses_colour(sys.stdout) else ColorDepth.MONOCHROME,
    )
    facts = dict(shell.session.info().rows())
    say(f"parvec {__version__}: {int(facts['tokens']):,} tokens in {facts['store']}")
    say("Type .help for examples. Tab completes, Ctrl-C cancels, Ctrl-D leaves.")
    while True:
        try:
            text = session.prompt()
        except KeyboardInterrupt:
            continue
        except EOFError:
            return
        try:
            shell.run(text)
        except Stopped:
            continue
        except KeyboardInterrupt:
            say("\ncancelled")
        except Quit:
            return
