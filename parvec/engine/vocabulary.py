"""`parvec senses`: inventories for many words, with each sentence read once for all of them."""

from collections.abc import Iterator, Sequence

import polars as pl

from parvec.engine.operations import Operations
from parvec.engine.resolver import Resolver
from parvec.errors import ParvecError
from parvec.jobs import Jobs
from parvec.progress import Progress, counted, log, some_of, without_notes
from parvec.query.question import Headword
from parvec.query.syntax import Target
from parvec.store.files import new_path

_COMMONEST = r"""WITH _function AS MATERIALIZED (FROM _function_words())
    SELECT _lemma FROM _words
    WHERE _count > 0 AND regexp_full_match(_word, '\pL[\pL\pM-]+') AND NOT _is_class(_word)
        AND _word NOT IN (FROM _function) AND _lemma NOT IN (FROM _function)
    GROUP BY _lemma ORDER BY sum(_count) DESC, _lemma LIMIT ?"""
_UNENCODED = """SELECT o._target AS target, o._context AS context_id, _sentence AS sentence_id,
        _start AS char_start, _end AS char_end
    FROM _occurrences($1) o ANTI JOIN _encodings e ON e._context = o._context
    WHERE _sentence NOT NULL ORDER BY sentence_id"""
_LINES_AT_ONCE = 10_000


def lemmas_of(resolver: Resolver, words: Sequence[str], top: int | None) -> list[Headword]:
    """Those of some words, and the commonest content words. With neither, those that have senses."""
    operations = resolver.operations
    operations.database.manifest.require_text()
    operations.database.load()
    headwords, lacking = operations.headwords, []
    if words or top:
        names = [name for (name,) in operations.database.rows(_COMMONEST, [top or 0])]
    elif not (names := headwords.occurring(headwords_with_senses(operations))):
        raise ParvecError("no word of the corpus has senses yet", "give some words, or --top N")
    lemmas = [headwords.named(name) for name in names]
    for word in words:
        try:
            with without_notes():
                lemmas.append(resolver.headword(Target(word, lemma=" " not in word.strip())))
        except ParvecError:
            if len(words) == 1:
                raise
            lacking.append(word)
    if lacking:
        log.warning("the corpus has no line of %s", some_of(lacking))
    return list({lemma.name: lemma for lemma in lemmas if lemma.targets}.values())


def headwords_with_senses(operations: Operations) -> list[str]:
    operations.inventories.list_unplaced()
    rows = operations.database.rows("SELECT DISTINCT headword FROM inventory")
    ledger = operations.ledger
    edited = (name for name in ledger.headwords if ledger.history(name).senses)
    return sorted({*(name for (name,) in rows), *edited}, key=lambda name: (name.casefold(), name))


def fit(operations: Operations, lemmas: Sequence[Headword]) -> None:
    """Their inventories, from a sample of each one's lines."""
    with Progress("Finding senses", len(lemmas)) as progress, without_notes():
        for lemma in lemmas:
            operations.inventories.of(lemma)
            progress.advance()


def tag_every_line(operations: Operations, lemmas: Sequence[Headword], jobs: Jobs) -> None:
    """What is done is saved as it goes, and is not done again."""
    targets = sorted({target for lemma in lemmas for target in lemma.targets})
    operations.encodings.drop_outdated()
    while not _encode(operations, targets, len(lemmas), jobs):
        pass
    with Progress("Finding senses", len(lemmas)) as progress, without_notes():
        operations.inventories.of_every_line(lemmas, progress)


def _encode(operations: Operations, targets: list[str], words: int, jobs: Jobs) -> bool:
    """Returns False if another writer has committed meanwhile. The lines wait in a file."""
    import pyarrow.parquet as pq

    database = operations.database
    database.load()
    path = new_path(database.scratch)
    database.connection.sql(_UNENCODED, params=[targets]).write_parquet(
        str(path), row_group_size=_LINES_AT_ONCE
    )
    try:
        with pq.ParquetFile(path) as due:
            lines = due.metadata.num_rows
            if not lines:
                return True
            sentences = database.connection.read_parquet(str(path)).select("sentence_id").distinct()
            _note_cost(words, lines, len(sentences), jobs)
            groups = (pl.DataFrame(due.read_row_group(n)) for n in range(due.num_row_groups))
            with Progress("Computing embeddings", lines) as progress:
                return all(
                    operations.encodings.compute(some, progress, jobs)
                    for some in _whole_sentences(groups)
                )
    finally:
        path.unlink()


def _whole_sentences(groups: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The same lines, with no sentence parted between two groups."""
    lines = next(groups)
    for group in groups:
        is_last = pl.col("sentence_id") == group["sentence_id"][0]
        yield lines.filter(~is_last)
        lines = pl.concat([lines.filter(is_last), group])
    yield lines


def _note_cost(words: int, lines: int, sentences: int, jobs: Jobs) -> None:
    cores = jobs.cluster.threads if jobs.cluster else jobs.workers
    log.info(
        "%s %s %s to read, in %s: roughly %s on %s. If you stop it, the same command goes on from there",
        counted(words, "word"),
        "has" if words == 1 else "have",
        counted(lines, "line"),
        counted(sentences, "sentence"),
        _duration(sentences / 1_500 / cores),
        counted(cores, "core"),
    )


def _duration(minutes: float) -> str:
    if minutes > 120:
        return counted(round(minutes / 60), "hour")
    return counted(max(1, round(minutes)), "minute")


def inventory_of(operations: Operations, headwords: list[str]) -> pl.DataFrame:
    operations.database.load()
    return operations.database.frame(
        """SELECT headword, sense, pos, name, gloss, share, lines, sense_id FROM inventory
        JOIN (SELECT unnest($1::VARCHAR[]) AS headword, unnest(range(len($1))) AS _place) USING (headword)
        ORDER BY _place, sense""",
        [headwords],
    )
