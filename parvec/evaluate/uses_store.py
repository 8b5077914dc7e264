"""Makes a set of uses into a store of their own, so that a benchmark can ask what users ask."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import polars as pl

from parvec.engine.engine import Engine
from parvec.evaluate.uses import Use
from parvec.ingest.pipeline import add_text, commit_words
from parvec.ingest.spool import spool_documents
from parvec.jobs import Jobs
from parvec.models.corpus import read_words
from parvec.models.registry import kind_of
from parvec.query.syntax import Target
from parvec.store.database import Database
from parvec.store.files import write_table
from parvec.store.writer import Writer, writing
from parvec.text.documents import Document, Passage, Token
from parvec.text.files import Source


class UsesStore(NamedTuple):
    engine: Engine
    context_ids: list[int]  # of each use
    targets: dict[str, Target]  # for each word of the set, the LEMMA that has just its uses


@contextmanager
def store_of_uses(engine: Engine, uses: Sequence[Use]) -> Iterator[UsesStore]:
    """A temporary store with the model of `engine`. Each use is a document, with its `period`."""
    engine.calls.model  # noqa: B018 - a store without one says so here
    words = dict.fromkeys(use.word for use in uses)
    tags = {word: f"word{number}of{len(words)}" for number, word in enumerate(words, 1)}
    with TemporaryDirectory(prefix="parvec-") as name:
        with writing(Path(name), create=True) as writer:
            _copy_model(engine.database, writer)
            _add_uses(writer, uses, tags, kind_of(engine.database.manifest).contexts)
        own = Engine(Path(name), engine.device)
        with closing(own.database):
            ids = own.database.rows(
                "SELECT _context FROM _located('occurrences') WHERE _lemma IN ? ORDER BY 1",
                [list(tags.values())],
            )
            targets = {word: Target(tag, lemma=True) for word, tag in tags.items()}
            yield UsesStore(own, [context for (context,) in ids], targets)


def _copy_model(database: Database, writer: Writer) -> None:
    """The model's words keep their priors and lemmas, but have not yet occurred."""
    manifest = database.manifest
    files = manifest.of("fillers", "index", "kenlm", "norms")
    for file in files:
        shutil.copyfile(database.path(file), writer.scratch / file.name)
    words = read_words(database.path(manifest.of("words")[0]))
    words = words.join(database.frame("SELECT _word AS word FROM _fillers"), "word", "semi")
    unseen = words.with_columns(count=pl.lit(0), quota=pl.lit(0))
    files.append(write_table(writer.scratch, "words", [unseen.to_arrow()]))
    files += writer.manifest.without("words", "fillers")
    writer.commit(replace(writer.manifest, text=manifest.text, model=manifest.model, files=files))


def _add_uses(writer: Writer, uses: Sequence[Use], tags: dict[str, str], limit: int) -> None:
    def document(use: Use) -> Document:
        text, start, end = use.place
        token = Token(text[start:end], start, end, tags[use.word])
        return Document({"period": use.period}, [Passage(text, whole=True, tokens=[token])])

    jobs, rules = Jobs(1), writer.manifest.text.rules
    inputs = [(Source.of("uses"), map(document, uses))]
    spool = spool_documents(inputs, writer.scratch, jobs.share, rules)
    manifest, _ = add_text(writer, writer.manifest, spool, limit, jobs, keep_duplicates=True)
    assert manifest is not None
    commit_words(writer, manifest, jobs)
