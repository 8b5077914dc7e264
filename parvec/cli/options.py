"""Options that several commands share, and the work that goes with them."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, TypeVar

import click

import parvec
from parvec.errors import UsageError, unknown
from parvec.repl.terminal import show

if TYPE_CHECKING:
    import polars as pl

Command = TypeVar("Command", bound=Callable[..., Any])
FORMATS = ("table", "csv", "tsv", "jsonl", "markdown")
COUNT = click.IntRange(min=1)

store = click.option(
    "--store",
    metavar="DIR",
    help="The store's folder. [default: $PARVEC_STORE, else ./parvec-store]",
)
device = click.option(
    "--device",
    help="Where a masked model runs on torch: cpu, cuda, mps, or auto for a GPU if there is one.",
)
encoding = click.option("--encoding", help="The encoding of input that is not UTF-8 or UTF-16.")


def rows(*more_formats: str) -> Callable[[Command], Command]:
    def add(command: Command) -> Command:
        choice = click.Choice([*FORMATS, *more_formats], case_sensitive=False)
        command = click.option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write to a file, in the format of its extension.",
        )(command)
        return click.option("--format", "text_format", type=choice, help="How rows are written.")(
            command
        )

    return add


def method(command: Command) -> Command:
    def pairs(
        context: click.Context, parameter: click.Parameter, given: Sequence[str]
    ) -> dict[str, str]:
        from parvec.frontend import SETTINGS

        settings = {}
        for pair in (part for text in given for part in text.split(",")):
            key, equals, value = (part.strip() for part in pair.partition("="))
            if not equals:
                raise UsageError(f'--with takes KEY=VALUE, not "{pair}"', "as in --with shift=1")
            if key.lower() not in SETTINGS:
                raise unknown("setting", key, SETTINGS)
            settings[key.lower()] = value
        return settings

    command = click.option(
        "--with",
        "settings",
        metavar="KEY=VALUE",
        multiple=True,
        callback=pairs,
        help="Change a setting; may be repeated.",
    )(command)
    return click.option("--using", metavar="NAME", help="The method, such as paper.")(command)


def check_output(output: str | None, text_format: str | None) -> None:
    """Finds a wrong --output before any long work."""
    from parvec import frontend

    if output is not None:
        frontend.check_output(output, text_format)


def print_rows(frame: "pl.DataFrame", text_format: str | None, output: str | None) -> None:
    show(parvec.Result.of(frame), text_format, output)


def opened(folder: str | None, on: str | None = None) -> "parvec.Session":
    return parvec.connect(folder, device=on)


def created(folder: str | None) -> AbstractContextManager["parvec.Session"]:
    from parvec import frontend

    return frontend.created(folder)
