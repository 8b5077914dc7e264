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

from parvec import ParvecError, __version__, frontend
from parvec.frontend import QUOTED, STATEMENTS
from parvec.repl.commands import Quit
from parvec.repl.completion import SQL_KEYWORDS, wanted_at
from parvec.repl.script import run_script
from parvec.repl.shell import Shell
from parvec.repl.terminal import Stopped, say, uses_colour

_KEYWORDS = {*STATEMENTS, *SQL_KEYWORDS, "EXPLAIN", "LEMMA", "LEMMAS"}
_KEYWORDS |= {keyword for kind in STATEMENTS.values() for keyword in kind.clauses}
_TOKEN = re.compile(
    rf"(?P<comment>--.*)|(?P<text>{QUOTED})|(?P<number>#?\d[\d.]*%?)|\.?\w[\w'’]*|(?s:.)"
)
_STYLES = {"comment": "ansibrightblack", "text": "ansigreen", "number": "ansimagenta"}
_LINE_FIELDS = ["before", "target", "after", "lemma", "pos", "sentence_id"]
_LOOKUPS = {  # for each kind of suggestion but the corpus's words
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
        if "sense" in kinds:
            choices, kinds = self._sense_names(document.text_before_cursor), ()
        names = [name for kind in kinds for name in self._look_up(kind, prefix)]
        for name in dict.fromkeys([*names, *choices]):
            if name.lower().startswith(prefix.lower()) and name[0] != "_" and name.isprintable():
                yield Completion(name, -len(prefix))

    def _sense_names(self, text: str) -> list[str]:
        try:
            return frontend.sense_names(self._shell.session, text)
        except ParvecError:
            return []

    def _look_up(self, kind: str, prefix: str) -> list[str]:
        session = self._shell.session
        try:
            if kind not in _LOOKUPS:
                return session.complete(prefix)
            return session.query(_LOOKUPS[kind]).to_series().to_list()
        except ParvecError:
            return []


def is_complete(text: str) -> bool:
    """Whether Enter runs this. An empty line runs anything."""
    return text.lstrip().startswith(".") or text.endswith("\n") or frontend.is_complete(text)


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
            run_script(shell, text)
        except Stopped:
            continue
        except KeyboardInterrupt:
            say("\ncancelled")
        except Quit:
            return
