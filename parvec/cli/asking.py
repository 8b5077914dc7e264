"""The commands that read a store."""

import sys
from contextlib import suppress
from typing import Any

import click

from parvec.cli import options
from parvec.errors import ParvecError, UsageError
from parvec.repl.terminal import emit, say


@click.command()
@click.argument("text", required=False)
@click.option("--file", "-f", metavar="FILE", help="Read the statements from a file.")
@options.store
@options.rows()
@options.device
def query(
    text: str | None,
    file: str | None,
    store: str | None,
    text_format: str | None,
    output: str | None,
    device: str | None,
) -> None:
    """Run statements of parvec's language or of SQL; from standard input by default."""
    from parvec.frontend import read_script
    from parvec.repl.commands import Quit
    from parvec.repl.script import run_script
    from parvec.repl.shell import Shell

    if text is not None and file is not None:
        raise UsageError("give statements or --file, not both")
    options.check_output(output, text_format)
    shell = Shell(store, device)
    shell.mode, shell.output = text_format, output
    try:
        with suppress(Quit):
            if file not in (None, "-"):
                run_script(shell, read_script(str(file)), file)
            elif text is None or text == "-":
                run_script(shell, read_script(sys.stdin.buffer.read()))
            else:
                run_script(shell, text)
    finally:
        shell.session.close()


@click.command()
@click.argument("folder", metavar="[STORE]", required=False)
@options.store
@options.device
@click.pass_context
def repl(context: click.Context, folder: str | None, store: str | None, device: str | None) -> None:
    """Ask questions interactively."""
    from parvec.repl.shell import Shell

    if not sys.stdin.isatty():
        context.invoke(query, store=folder or store, device=device)
        return
    from parvec.repl.prompt import interact

    shell = Shell(folder or store, device, interactive=True)
    try:
        interact(shell)
    finally:
        shell.session.close()


@click.command()
@click.argument("items")
@options.store
@click.option(
    "--top", type=options.COUNT, metavar="N", default=10, help="Paraphrases an item. [default: 10]"
)
@options.method
@click.option("--skip-bad", is_flag=True, help="Name the bad items, and answer the others.")
@options.rows("parvecs", "best", "oot")
@options.encoding
@options.device
def paraphrase(
    items: str,
    store: str | None,
    settings: dict[str, Any],
    text_format: str | None,
    output: str | None,
    device: str | None,
    **given: Any,
) -> None:
    """Paraphrase every item of a file: benchmark lines, .subvecs, CSV or JSON Lines."""
    from parvec.frontend import write_lines

    options.check_output(output, text_format)
    with options.opened(store, device) as session:
        if text_format is None or text_format in options.FORMATS:
            options.print_rows(
                session.paraphrase_many(items, **given, **settings), text_format, output
            )
            return
        lines = session.paraphrase_lines(items, text_format, **given, **settings)
    if output:
        write_lines(lines, output)
    else:
        emit(lines)


@click.command()
@click.argument(
    "task",
    type=click.Choice(
        [
            "lexsub",
            "similarity",
            "pseudo-words",
            "senses",
            "change",
            "labels",
            "same-sense",
            "dictionary",
        ]
    ),
)
@click.argument("data")
@options.store
@options.method
@click.option("--answers", metavar="FILE", help="Save each item's answer.")
@click.option(
    "--vectors", metavar="FILE", help="lexsub: take the items' vectors from a .subvecs file."
)
@click.option(
    "--dictionary", metavar="FILE", help="dictionary: senses named as the set names them."
)
@options.rows()
@options.encoding
@options.device
def evaluate(
    task: str,
    data: str,
    store: str | None,
    settings: dict[str, Any],
    text_format: str | None,
    output: str | None,
    device: str | None,
    **given: Any,
) -> None:
    """Score a store on a benchmark."""
    options.check_output(output, text_format)
    with options.opened(store, device) as session:
        options.print_rows(session.evaluate(task, data, **given, **settings), text_format, output)


@click.command()
@click.argument("table")
@options.store
@options.rows()
@click.option(
    "--show", metavar="FIELDS", default="", help="dictionary: the fields that cite an example."
)
def export(
    table: str, store: str | None, text_format: str | None, output: str | None, show: str
) -> None:
    """Write a view, the dictionary, the model (lm, as ARPA) or the vectors (subvecs) to a file."""
    if output is None:
        raise UsageError("export needs --output FILE")
    with options.opened(store) as session:
        session.export(table, output, format=text_format, show=show)
    say(f"wrote {output}")


@click.command()
@options.store
@options.rows()
def info(store: str | None, text_format: str | None, output: str | None) -> None:
    """Describe a store."""
    with options.opened(store) as session:
        options.print_rows(session.info(), text_format, output)


@click.command()
@options.store
@options.rows()
def check(store: str | None, text_format: str | None, output: str | None) -> None:
    """Verify every file's checksum, and that the tables agree."""
    with options.opened(store) as session:
        problems = session.check()
    if len(problems) or output or text_format:
        options.print_rows(problems, text_format, output)
    if len(problems):
        raise ParvecError(
            f"the store is damaged: {', '.join(problems['file'].unique(maintain_order=True))}",
            "restore these from a copy; `parvec ingest --retrain` rebuilds the model and vectors",
        )
    say("the store is sound")
