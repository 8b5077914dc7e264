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
from parvec.evaluate.kept_vectors import keeping_vectors
from parvec.evaluate.uses import Use
from parvec.ingest.pipeline import add_text, commit_words
from parvec.ingest.spool import spool_documents
from parvec.jobs import Jobs
from parvec.models.corpus import read_words, tokenizer_of
from parvec.models.registry import kind_of
from parvec.progress import without_notes
from parvec.query.syntax import Target
from parvec.store.database import Database
from parvec.store.files import write_table
from parvec.store.writer import Writer, writing
from parvec.text.documents import Document, Passage, Token
from parvec.text.files import Source
from parvec.text.tokens import Tokenizer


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
    with TemporaryDirectory(prefix="parvec-") as name, without_notes():
        with writing(Path(name), create=True) as writer:
            _copy_model(engine.database, writer)
            with without_notes(or_warnings=True):  # they would be of fields that we made
                _add_uses(writer, uses, tags)
        own = Engine(Path(name), engine.device)
        with closing(own.database), keeping_vectors(Path(name)):
            own.refresh()
            ids = own.database.rows(
                "SELECT _context FROM _located('occurrences') WHERE _lemma IN ? ORDER BY 1",
                [list(tags.values())],
            )
            targets = {word: Target(tag, lemma=True) for word, tag in tags.items()}
            yield UsesStore(own, [context for (context,) in ids], targets)


def _copy_model(database: Database, writer: Writer) -> None:
    """The model's words keep their priors and lemmas, but have not yet occurred."""
    manifest = database.manifest
    files = manifest.of("fillers", "index", "kenlm", "spellings")
    for file in files:
        shutil.copyfile(database.path(file), writer.scratch / file.name)
    words = read_words(database.path(manifest.of("words")[0]))
    words = words.join(database.frame("SELECT _word AS word FROM _fillers"), "word", "semi")
    unseen = words.with_columns(count=pl.lit(0), quota=pl.lit(0))
    files.append(write_table(writer.scratch, "words", [unseen.to_arrow()]))
    files += writer.manifest.without("words", "fillers")
    writer.commit(replace(writer.manifest, text=manifest.text, model=manifest.model, files=files))


def _tagged(uses: Sequence[Use], tags: dict[str, str], tokenizer: Tokenizer) -> list[list[Token]]:
    """For each use, its own token, and any other that would count for some use's lemma if untagged."""
    written = [text[start:end] for text, start, end in (use.place for use in uses)]
    forms = set(map(tokenizer.word, written))
    tagged = [
        [Token(own, *use.place[1:], tags[use.word])] for use, own in zip(uses, written, strict=True)
    ]
    tokens = tokenizer.split_all(pl.Series([use.place.text for use in uses]))
    for index, form, start, end in tokens.select("sentence", "form", "start", "end").iter_rows():
        place, word = uses[index].place, tokenizer.word(form)
        if word in forms and (end <= place.start or start >= place.end):
            tagged[index].append(Token(form, start, end, word))
    return [sorted(some, key=lambda token: token.start) for some in tagged]


def _add_uses(writer: Writer, uses: Sequence[Use], tags: dict[str, str]) -> None:
    def document(use: Use, tokens: list[Token]) -> Document:
        return Document(
            {"period": use.period}, [Passage(use.place.text, whole=True, tokens=tokens)]
        )

    # Questions draw the lines that they need; a slow model is spared a sample of the others.
    kind = kind_of(writer.manifest)
    limit = 1 if kind.sees_word else kind.contexts
    tagged = _tagged(uses, tags, tokenizer_of(writer.manifest))
    jobs, rules = Jobs(1), writer.manifest.text.rules
    inputs = [(Source.of("uses"), map(document, uses, tagged))]
    spool = spool_documents(inputs, writer.scratch, jobs.share, rules)
    manifest, _ = add_text(writer, writer.manifest, spool, limit, jobs, keep_duplicates=True)
    assert manifest is not None
    commit_words(writer, manifest, jobs)
