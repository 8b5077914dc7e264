"""SENSES."""

import polars as pl

from parvec.engine.drafts import Draft
from parvec.engine.resolver import Resolver
from parvec.engine.sense_samples import SenseSample
from parvec.errors import ParvecError
from parvec.progress import log, some_of
from parvec.query import lines, user_sql
from parvec.query.plan import Plan
from parvec.query.question import Context, Headword
from parvec.query.rankers.ranker import Ranker
from parvec.query.sql import fill, limited
from parvec.query.syntax import Statement
from parvec.query.user_sql import Expression
from parvec.query.words import DEFAULT_TOP, only_target, pose
from parvec.senses.classifier import chance_of_no_sense

_FEW_DOCUMENTS = 2
_COLUMNS = (
    *("sense", "share", "words", "example", "contexts", "context_id", "low", "high", "documents"),
    *("narrow", "doubtful", "name", "gloss", "labelled", "accuracy", "sense_id", "pos"),
)
_COUNTS = ("contexts", "documents", "doubtful", "labelled", "by_rule")


def senses(statement: Statement, ranker: Ranker, resolver: Resolver) -> Plan:
    grouping = statement.by or statement.where
    if grouping and (statement.contexts or ranker.needs_learnt_word):
        raise ParvecError(
            "BY and WHERE count a word's own lines", "leave out IN and USING", grouping.span
        )
    if statement.using and (plan := _latent_senses(statement, ranker, resolver)):
        return plan
    headword, context = _subject(statement, resolver)
    if statement.afresh and not statement.explain:
        ranker = _found_afresh(headword, ranker, resolver)
    by, where = (user_sql.read(part, resolver) for part in (statement.by, statement.where))
    sample = resolver.operations.sense_samples.draw(headword, ranker, where, by)
    sample.note_size()
    rows = listing(sample, resolver)
    _note_trust(sample, rows, resolver)
    if context:
        rows = _of_one_use(context, rows, sample, resolver)
    elif by:
        rows = with_empty_buckets(rows.filter(pl.col("contexts") > 0), by, where, resolver)
        rows = rows.sort("bucket", "sense", nulls_last=True).select("bucket", *_COLUMNS, "sample")
    else:
        rows = rows.select(["bucket"] * bool(where) + list(_COLUMNS))
    if statement.sense is not None:
        is_wanted = pl.col("sense_id") == sample.inventory.find(statement.sense)
        rows = rows.filter(is_wanted | (pl.col("sample") == 0) if by else is_wanted)
    return Plan.of(rows.head(statement.top or len(rows)), ranker)


def listing(sample: SenseSample, resolver: Resolver) -> pl.DataFrame:
    """Every sense of the inventory in every bucket that has lines, with all that is said of it."""
    samples, inventory = resolver.operations.sense_samples, sample.inventory
    return (
        samples.listing(sample)
        .join(inventory.senses.select("sense_id", "sense", "pos", "name", "gloss"), "sense_id")
        .join(samples.words(inventory), "sense_id", "left")
        .with_columns(
            pl.col(_COUNTS).fill_null(0).cast(pl.Int64),
            accuracy=pl.lit(sample.accuracy(), pl.Float64),
        )
        .sort("bucket", "sense", nulls_last=True)
    )


def with_empty_buckets(
    rows: pl.DataFrame, by: Expression, where: Expression | None, resolver: Resolver
) -> pl.DataFrame:
    """With a row for each bucket of documents in which the word has no line."""
    if by.line_columns:
        return rows
    every = fill(
        "SELECT DISTINCT :by AS bucket FROM :documents",
        by=by.sql,
        documents=lines.documents(by, where=where),
    )
    empty = resolver.operations.frame(every).drop_nulls().join(rows, "bucket", "anti")
    counts = {name: pl.lit(0, pl.Int64) for name in (*_COUNTS, "sample") if name in rows.columns}
    return pl.concat([rows, empty.with_columns(**counts)], how="diagonal_relaxed")


def _subject(statement: Statement, resolver: Resolver) -> tuple[Headword, Context | None]:
    target = only_target(statement)
    if len(statement.contexts) > 1:
        raise ParvecError("SENSES takes one sentence", span=statement.contexts[1].span)
    if not statement.contexts:
        return resolver.headword(target), None
    context = resolver.locate(target, statement.contexts[0], needs_vector=False)
    return resolver.headword_at(target, context), context


def _latent_senses(statement: Statement, ranker: Ranker, resolver: Resolver) -> Plan | None:
    ranker, question = pose(statement, only_target(statement), ranker, resolver)
    if not (latent := ranker.latent_senses(question)):
        return None
    if statement.sense or statement.afresh:
        raise ParvecError("SENSE and AFRESH are of a word's own senses", "leave out USING")
    query = fill("SELECT * FROM :source ORDER BY share DESC, run, sense", source=latent)
    return Plan(limited(query, statement.top or DEFAULT_TOP))


def _found_afresh(headword: Headword, ranker: Ranker, resolver: Resolver) -> Ranker:
    """Returns the ranker without `k`, since that cut is now the inventory."""
    operations = resolver.operations
    draft = Draft(operations, operations.headwords.owner(headword))
    draft.cut(ranker.settings.get("k", 0), ranker.settings.get("contexts"))
    log.info("found the senses afresh, in step %d; UNDO brings back the others", draft.save())
    return ranker.without("k")


def _of_one_use(
    context: Context, rows: pl.DataFrame, sample: SenseSample, resolver: Resolver
) -> pl.DataFrame:
    operations = resolver.operations
    use = operations.encodings.of_use(context)
    found = operations.inventories.classifier(sample.inventory).assign(use)
    chances = sample.inventory.senses.select("sense_id", chance=found.chances[0])
    rows = rows.join(chances, "sense_id").with_columns(before="share", share="chance")
    if not found.fits[0]:
        log.info("the sentence fits none of the senses that the corpus's sample has")
        none = chance_of_no_sense(found.typicalities[0])
        outside = pl.DataFrame({"share": none, "words": "(fits no sense)"})
        rows = pl.concat([outside, rows.with_columns(pl.col("share") * (1 - none))], how="diagonal")
    return rows.sort(-pl.col("share"), "sense").select(
        *("sense", "share", "words", "example", "before", "context_id", "name", "gloss"),
        *("sense_id", "pos"),
    )


def _note_trust(sample: SenseSample, rows: pl.DataFrame, resolver: Resolver) -> None:
    """Says how far to trust the rows, and how to refer to them."""
    if (accuracy := sample.accuracy()) is not None:
        log.info("roughly %.0f%% of the guesses are likely to be right", 100 * accuracy)
    elif sample.inventory.history.is_edited:
        log.info("how often the guesses are right is unknown: label the lines that REVIEW lists")
    if k := sample.inventory.k:
        log.info("to mean these senses after SENSE, repeat WITH k = %d; AFRESH keeps them", k)
    narrow = [f"sense {sense}" for sense in rows.filter("narrow")["sense"]]
    has_documents = resolver.operations.database.manifest.rows("documents") > _FEW_DOCUMENTS
    if narrow and has_documents and rows["bucket"].n_unique() == 1:
        log.info("one or two documents hold over 80%% of the lines of %s", some_of(narrow))
