"""The commands that import, train and tidy."""

from typing import Any

import click

from parvec.cli import options
from parvec.cli.ingesting import summarise
from parvec.cli.options import COUNT
from parvec.repl.terminal import say


@click.command("import")
@click.argument("paths", nargs=-1, required=True, metavar="FILE...")
@options.store
@click.option(
    "--counts", required=True, metavar="FILE", help="Each word and its count in the corpus."
)
@options.encoding
def import_vectors(
    paths: tuple[str, ...], store: str | None, counts: str, encoding: str | None
) -> None:
    """Add vectors made by FASTSUBS or word2parvec, or rows in Parquet or CSV."""
    with options.created(store) as session:
        session.import_vectors(paths, counts, encoding=encoding)
        summarise(session)


@click.command()
@click.argument(
    "kind", type=click.Choice(["clusters", "nmf", "lda", "lsa", "cbow"], case_sensitive=False)
)
@options.store
@click.option(
    "--k",
    type=COUNT,
    metavar="N",
    multiple=True,
    help="Centroids a word (100), senses (300) or dimensions (200). Several make a mixture.",
)
@click.option(
    "--seed",
    type=click.IntRange(min=0),
    metavar="N",
    default=0,
    help="For the random start. [default: 0]",
)
@click.option(
    "--window", type=COUNT, metavar="N", help="Words on each side. [default: 5; 8 for cbow]"
)
@click.option(
    "--context-words", type=COUNT, metavar="N", help="Columns of the matrix. [default: 3000]"
)
@click.option("--vocabulary", type=COUNT, metavar="N", help="Rows of the matrix. [default: 40000]")
@click.option("--iterations", type=COUNT, metavar="N", help="[default: 60; 5 epochs for cbow]")
@click.option("--word2vec", metavar="FILE", help="cbow: read these embeddings instead of training.")
@click.option(
    "--workers",
    type=COUNT,
    metavar="N",
    help="cbow: threads; with 1, a run can be repeated exactly.",
)
@click.option(
    "--words", metavar="FILE", help="clusters: these words. [default: all that have vectors]"
)
@click.option(
    "--into", metavar="DIR", help="clusters: also make a copy of the store without its vectors."
)
@options.method
def train(kind: str, store: str | None, settings: dict[str, Any], **given: Any) -> None:
    """Learn clusters, latent senses or embeddings from a store."""
    with options.opened(store) as session:
        facts = dict(session.train(kind, **given, **settings).rows())
        say(f"{kind}: {facts[kind]}")


@click.command()
@click.argument("path", metavar="FILE")
@options.store
@options.encoding
def label(path: str, store: str | None, encoding: str | None) -> None:
    """Take labels from a table, such as `parvec export labels` writes."""
    with options.opened(store) as session:
        if len(changed := session.label(path, encoding=encoding)):
            options.print_rows(changed, None, None)


@click.command()
@options.store
def compact(store: str | None) -> None:
    """Free the space of removed text, and merge small files."""
    with options.opened(store) as session:
        before = dict(session.info().rows())["files"]
        facts = dict(session.compact().rows())
    say(f"{facts['store']}: {before} files before, {facts['files']} now; {facts['size']}")
