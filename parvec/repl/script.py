"""Runs what is typed or piped: statements, and commands that start with a dot."""

from parvec import ParvecError, frontend
from parvec.repl.commands import Include, run_command
from parvec.repl.shell import Shell
from parvec.repl.terminal import Stopped, draw_error

_DEEPEST_READ = 20


def run_script(shell: Shell, script: str, place: str | None = None, depth: int = 0) -> None:
    """Stops at the first error. `place` is the file that the script came from."""
    position = 0
    while (start := frontend.next_start(script, position)) < len(script):
        try:
            if script[start] == ".":
                line = script[start:].partition("\n")[0]
                position = start + len(line)
                if included := run_command(shell, line):
                    _include(shell, included, depth)
            else:
                text, position = frontend.statement_at(script, start)
                shell.statement(text)
        except ParvecError as error:
            error.span = error.span and (error.span[0] + start, error.span[1] + start)
            draw_error(error, script, place)
            raise Stopped from error


def _include(shell: Shell, included: Include, depth: int) -> None:
    if depth >= _DEEPEST_READ:
        raise ParvecError(f".read is nested over {_DEEPEST_READ} deep")
    run_script(shell, frontend.read_script(included.path), included.path, depth + 1)
