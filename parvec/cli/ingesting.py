"""The commands that add text to a store."""

import shlex
from typing import TYPE_CHECKING, Any

import click

from parvec.cli import options
from parvec.cli.options import COUNT
from parvec.repl.terminal import say

if TYPE_CHECKING:
    from parvec.api.session import Session

_SMALL_CORPUS = 20_000_000  # tokens


@click.command()
@click.argument("paths", nargs=-1, metavar="PATH...")
@options.store
@click.option(
    "--lm",
    metavar="MODEL",
    help="An ARPA file, a KenLM binary, or a masked model's name or folder. [default: ngram, a model of the corpus]",
)
@click.option(
    "--contexts",
    type=COUNT,
    metavar="N",
    help="The most vectors a word gets. [default: 2000; 50 with a masked model]",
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
    "--order", type=COUNT, metavar="N", help="The order of the n-gram model. [default: 5]"
)
@click.option(
    "--min-count",
    type=COUNT,
    metavar="N",
    help="Rarer words become one class. [default: by the corpus's size]",
)
@click.option(
    "--retrain", is_flag=True, help="Rebuild the model and the vectors from all stored text."
)
@click.option(
    "--language", metavar="CODE", help="For the rules of sentences and lemmas. [default: en]"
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
    help="text, jsonl, csv, tsv, parquet, conllu, vertical or tei. [default: by extension]",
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
@options.encoding
@click.option(
    "--workers", type=COUNT, metavar="N", help="Tasks that run at once. [default: all cores]"
)
@click.option("--memory", metavar="SIZE", help="The most memory to use. [default: 4GB]")
@options.device
@click.option(
    "--scheduler", metavar="ADDRESS", help="Run on a Dask cluster that shares the store's folder."
)
def ingest(paths: tuple[str, ...], store: str | None, **given: Any) -> None:
    """Add files or folders of text to a store; - is standard input."""
    with options.created(store) as session:
        session.ingest(paths, **given)
        summarise(session)
        suggest(session, store)


COMMANDS = [ingest]


def summarise(session: "Session") -> None:
    facts = dict(session.info().rows())
    numbers = ", ".join(
        f"{name} {int(facts[name]):,}" for name in ("documents", "sentences", "tokens", "vectors")
    )
    say(f"{facts['store']}: {numbers}; {facts['size']}")
    say(f"model: {facts['model']}")


def suggest(session: "Session", store: str | None) -> None:
    with session._working() as workspace:
        database, manifest = workspace.database, workspace.database.manifest
        # The first hundred words or so of any language are mostly grammar.
        words = database.rows(
            r"""SELECT _word FROM _words WHERE _count > 0 AND regexp_full_match(_word, '[\pL\pM]+')
            ORDER BY _count DESC, _word LIMIT 200"""
        )
        waiting = database.value("SELECT sum(_quota) FROM _words") > manifest.rows("vectors")
        kind = workspace.kind
    if waiting:
        say("other words get their vectors when they are first asked about")
    if kind == "ngram" and manifest.tokens < _SMALL_CORPUS:
        say(
            "this corpus is small for an n-gram model; a masked model gives much better paraphrases:"
        )
        say("  parvec ingest --retrain --lm FacebookAI/roberta-base   (it needs the neural extra)")
    if words:
        word = next((word for (word,) in words[len(words) // 2 :] if len(word) > 5), words[0][0])
        say(
            f"try: parvec query{f' --store {shlex.quote(store)}' if store else ''} 'PARAPHRASE {word}'"
        )
