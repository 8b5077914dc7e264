"""The commands that give senses to many words."""

from typing import Any

import click

from parvec.cli import options
from parvec.errors import UsageError


@click.command()
@click.argument("path", metavar="FILE")
@options.store
@options.rows()
@options.encoding
@options.device
def dictionary(
    path: str,
    store: str | None,
    text_format: str | None,
    output: str | None,
    encoding: str | None,
    device: str | None,
) -> None:
    """Take senses from a dictionary: a table, TEI Lex-0 or DMLex."""
    options.check_output(output, text_format)
    with options.opened(store, device) as session:
        options.print_rows(session.dictionary(path, encoding=encoding), text_format, output)


@click.command()
@click.argument("listed", nargs=-1, metavar="[WORD]...")
@options.store
@click.option("--words", metavar="FILE", help="Take the words from a file, one a line.")
@click.option("--top", type=options.COUNT, metavar="N", help="The commonest content words.")
@click.option("--workers", type=options.COUNT, metavar="N", help="Threads. [default: one a core]")
@click.option("--scheduler", metavar="ADDRESS", help="Read the sentences on a Dask cluster.")
@options.rows()
@options.encoding
@options.device
def senses(
    listed: tuple[str, ...],
    words: str | None,
    store: str | None,
    text_format: str | None,
    output: str | None,
    device: str | None,
    **given: Any,
) -> None:
    """Give every line of many words its sense; by default, of those that have senses."""
    if listed and words:
        raise UsageError("give words or --words, not both")
    options.check_output(output, text_format)
    with options.opened(store, device) as session:
        options.print_rows(session.tag_corpus(words or listed, **given), text_format, output)
