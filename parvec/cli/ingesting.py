"""The commands that add text to a store, correct it and take it out."""

import sys
from typing import TYPE_CHECKING, Any

import click

from parvec.cli import options
from parvec.cli.options import COUNT
from parvec.errors import UsageError
from parvec.repl.terminal import say
from parvec.shell import command

if TYPE_CHECKING:
    from parvec import Session

_on = click.option(
    "--on",
    metavar="FIELD",
    help="Match rows of metadata to documents by this field. [default: by file name]",
)
_where = click.option(
    "--where", metavar="CONDITION", help="SQL about a document's fields, as in: year < 1800"
)
_date_order = click.option(
    "--date-order",
    metavar="dmy|mdy",
    help="Whether 02/01/2003 has the day or the month first. [default: as other dates show]",
)


@click.command()
@click.argument("paths", nargs=-1, metavar="PATH...")
@options.store
@click.option(
    "--lm",
    metavar="MODEL",
    help="A masked model's name or folder; ngram, for a model of the corpus that needs no download; "
    "an ARPA file; or a KenLM binary. [default: roberta-base for English, else xlm-roberta-base]",
)
@click.option(
    "--contexts",
    type=COUNT,
    metavar="N",
    help="The most vectors a word gets. [default: 50; 2000 with an n-gram model]",
)
@click.option("--words", metavar="FILE", help="Compute ahead only the vectors of these words.")
@click.option(
    "--lazy/--eager",
    default=None,
    help="Compute a word's vectors when it is first asked about, or all now.",
)
@click.option(
    "--fillers", type=COUNT, metavar="N", help="The length of a stored vector. [default: 100]"
)
@click.option(
    "--order", type=COUNT, metavar="N", help="Use an n-gram model of this order. [default: 5]"
)
@click.option(
    "--min-count",
    type=COUNT,
    metavar="N",
    help="Use an n-gram model, in which rarer words become one class. [default: by the corpus's size]",
)
@click.option(
    "--retrain", is_flag=True, help="Rebuild the model and the vectors from all stored text."
)
@click.option("--language", metavar="CODE", help="Such as de. [default: found from the text]")
@click.option(
    "--tagger",
    metavar="MODEL",
    help="Add lemmas and parts of speech, to stored text too, with a spaCy pipeline's name or folder.",
)
@click.option(
    "--tokenized",
    is_flag=True,
    default=None,
    help="The text has a sentence a line, and spaces between its tokens.",
)
@click.option("--keep-case", is_flag=True, default=None, help="Do not put words in lower case.")
@click.option(
    "--input-format",
    metavar="NAME",
    help="text, jsonl, csv, tsv, parquet, conllu, vertical, tei, docx, pdf, html, markdown, epub, "
    "subtitles or excel. [default: by extension]",
)
@click.option(
    "--layout",
    metavar="NAME",
    help="Of plain text: sentences, paragraphs or wrapped. [default: guessed]",
)
@click.option(
    "--text-column",
    metavar="NAME",
    default="text",
    help="The field that holds the text. [default: text]",
)
@click.option(
    "--columns", metavar="NAMES", help="Of a vertical file, in order, as in word,pos,lemma."
)
@click.option("--metadata", metavar="FILE", help="A table that gives the documents fields.")
@_on
@_date_order
@click.option(
    "--replace", is_flag=True, help="Put a changed file in the place of its earlier text."
)
@click.option("--keep-duplicates", is_flag=True, help="Add a document even if the store has it.")
@options.encoding
@click.option(
    "--workers", type=COUNT, metavar="N", help="Tasks that run at once. [default: all cores]"
)
@click.option("--memory", metavar="SIZE", help="The most memory to use. [default: 4GB]")
@options.device
@click.option(
    "--engine",
    metavar="NAME",
    help="What runs a masked model: onnx-int8, onnx-float32, torch-float32 or torch-bfloat16. [default: onnx-int8]",
)
@click.option(
    "--scheduler", metavar="ADDRESS", help="Run on a Dask cluster that shares the store's folder."
)
def ingest(paths: tuple[str, ...], store: str | None, **given: Any) -> None:
    """Add files or folders of text to a store; - is standard input."""
    with options.created(store) as session:
        session.ingest(paths, **given)
        summarise(session)
        suggest(session, store)


@click.command()
@click.argument("paths", nargs=-1, metavar="[FILE]...")
@options.store
@_where
@click.option("--yes", is_flag=True, help="Do not ask first.")
def remove(paths: tuple[str, ...], store: str | None, where: str | None, yes: bool) -> None:
    """Take out the documents of some files or folders, or those that pass --where."""

    def confirm(extent: str) -> bool:
        return click.confirm(f"Remove {extent}?", abort=False, err=True)

    with options.opened(store) as session:
        session.remove(
            paths, where=where, confirm=None if yes or not sys.stdin.isatty() else confirm
        )
        summarise(session)


@click.command()
@click.argument("path", metavar="FILE", required=False)
@options.store
@click.option(
    "--set",
    "values",
    metavar="FIELD=VALUE",
    multiple=True,
    help="Give this value to the documents that came from FILE, or that pass --where.",
)
@_where
@_on
@_date_order
@options.encoding
def metadata(
    path: str | None, store: str | None, values: tuple[str, ...], where: str | None, **given: Any
) -> None:
    """Add or correct fields of stored documents, from a table or with --set."""
    if any("=" not in value for value in values):
        raise UsageError("--set takes a field and its value", "as in --set year=1851")
    if values and (given["on"] or given["date_order"]):
        raise UsageError("--on and --date-order are about a table, so they cannot go with --set")
    with options.opened(store) as session:
        if values:
            fields = dict(value.split("=", 1) for value in values)
            session.set_fields(fields, path or (), where=where)
        elif path and not where:
            session.metadata(path, **given)
        else:
            raise UsageError("give a table of metadata, or --set with a file or --where")


COMMANDS = [ingest, remove, metadata]


def summarise(session: "Session") -> None:
    facts = dict(session.info().rows())
    numbers = ", ".join(
        f"{name} {int(facts[name]):,}" for name in ("documents", "sentences", "tokens", "vectors")
    )
    say(f"{facts['store']}: {numbers}; {facts['size']}")
    say(f"model: {facts['model']}")


def suggest(session: "Session", store: str | None) -> None:
    # The first hundred words or so of any language are mostly grammar.
    words = session.query(
        r"""SELECT word FROM words WHERE count > 0 AND regexp_full_match(word, '[\pL\pM]+')
        ORDER BY count DESC, word LIMIT 200"""
    )["word"].to_list()
    if words:
        word = next((word for word in words[len(words) // 2 :] if len(word) > 5), words[0])
        where = ["--store", store] if store else []
        say(f"try: {command('parvec', 'query', *where, f'PARAPHRASE {word}')}")
