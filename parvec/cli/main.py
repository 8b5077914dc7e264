"""The entry points, and what each kind of failure means for the exit status."""

import gc
import io
import os
import sys
from collections.abc import Sequence

import click

from parvec import __version__
from parvec.cli import asking, building, demo, dictionaries, ingesting, serving
from parvec.errors import ParvecError, UsageError
from parvec.repl.terminal import Stopped, draw_error, reporting, say

FAILED, WRONG_USAGE, INTERRUPTED, CLOSED_PIPE = 1, 2, 130, 141
_HELP = {"help_option_names": ["-h", "--help"], "max_content_width": 100}


@click.group(
    commands=[
        *ingesting.COMMANDS,
        building.import_vectors,
        building.label,
        dictionaries.dictionary,
        dictionaries.senses,
        building.train,
        building.compact,
        demo.demo,
        asking.query,
        asking.repl,
        serving.serve,
        asking.paraphrase,
        asking.evaluate,
        asking.export,
        asking.info,
        asking.check,
    ],
    context_settings=_HELP,
)
@click.version_option(__version__, prog_name="parvec")
def parvec() -> None:
    """A database of word meaning in context. Start with `parvec demo` or `parvec ingest corpus.txt`."""


def run(command: click.Command, arguments: Sequence[str] | None, name: str) -> int:
    try:
        with reporting():
            # Not `command.main`, which has its own ideas of Ctrl-C and of a closed pipe.
            given = list(sys.argv[1:] if arguments is None else arguments)
            with command.make_context(name, given, **_HELP) as context:  # type: ignore[arg-type]
                command.invoke(context)
            sys.stdout.flush()
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except (KeyboardInterrupt, click.Abort):
        say("\ninterrupted")
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
        return CLOSED_PIPE
    except Stopped:
        return FAILED
    except ParvecError as error:
        draw_error(error)
        return WRONG_USAGE if isinstance(error, UsageError) else FAILED
    except (OSError, MemoryError) as error:
        draw_error(ParvecError(str(error) or "out of memory"))
        return FAILED
    return 0


def _start(command: click.Command, name: str) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8")  # as in the files that --output writes
    # Searching freshly imported modules for garbage, and again at exit, slows a short query.
    gc.set_threshold(50_000)
    status = run(command, None, name)
    gc.freeze()
    sys.exit(status)


def main() -> None:
    _start(parvec, "parvec")


def repl_main() -> None:
    _start(asking.repl, "parvec-repl")
