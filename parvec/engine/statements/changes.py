"""CHANGES: screens of all the words, then a comparison of those that pass them."""

from typing import Any

import numpy as np
import polars as pl

from parvec.engine.comparisons import (
    LINES_OF_SHARE,
    REASONS,
    SHARE,
    VERDICT,
    Compared,
    compare,
    judged,
    reasons,
)
from parvec.engine.operations import Operations
from parvec.engine.resolver import Resolver
from parvec.errors import ParvecError
from parvec.progress import Progress, counted, log, some_of
from parvec.query import sides
from parvec.query.plan import Plan
from parvec.query.question import Headword
from parvec.query.rankers.ranker import Ranker
from parvec.query.sql import Sql, call, fill, with_steps
from parvec.query.syntax import Statement, Target
from parvec.senses.change import separation
from parvec.senses.classifier import Classifier
from parvec.senses.cutting import new_cut
from parvec.senses.history import History
from parvec.senses.occurrences import Occurrences

DEFAULT_TOP = 20
_USUAL_LINES = 50  # on each side
# For each word that is to be compared in full, so many enter a round with so many lines a side.
_ROUNDS = ((40, 4), (5, 12))
_COLUMNS = {"word": pl.String, **VERDICT, "contexts": pl.Int64, "documents": pl.Int64, **REASONS}
_COLUMNS["shares"] = pl.List(pl.Struct(SHARE | LINES_OF_SHARE))


def changes(statement: Statement, ranker: Ranker, resolver: Resolver) -> Plan:
    if not statement.between:
        raise ParvecError(
            "CHANGES needs two conditions",
            "as in: CHANGES BETWEEN (year < 1900) AND (year >= 1950)",
        )
    operations = resolver.operations
    listed = list(dict.fromkeys(_one_word(target, resolver) for target in statement.targets))
    steps = sides.sided_lines(statement, ranker, resolver, listed)

    def of_sides(table: Sql) -> pl.DataFrame:
        query = fill("SELECT * FROM :rows ORDER BY ALL", rows=table)
        return operations.frame(with_steps(query, **{n: step.copy() for n, step in steps.items()}))

    top = statement.top or max(DEFAULT_TOP, len(listed))
    screen = int(ranker.settings.get("screen") or str(resolver.default("screen")))
    wanted = len(listed) or max(screen, statement.top or 0)
    settings = ranker.chosen("min_contexts", "names") | ({"names": True} if listed else {})
    with Progress("Screening words"):
        candidates = of_sides(call("_screened", "_sided", _ROUNDS[0][0] * wanted, **settings))
    words, tests = candidates["_target"].to_list(), max(candidates["_tests"], default=0)
    _announce(listed, words, wanted, tests, resolver)
    size = ranker.settings.get("contexts", _USUAL_LINES)
    lines = _screened(of_sides(call("_side_samples", "_sided", words, size)), wanted, operations)
    rows = _judged(lines, tests, top, operations)
    if rows["changed"].count() and not rows["changed"].any():
        log.info("no word has changed beyond chance; any split would give rows like these")
    written = fill(
        "SELECT word, _as_written(word) AS written FROM (SELECT unnest(CAST(:words AS TEXT[])) AS word)",
        words=rows["word"].to_list(),
    )
    rows = rows.join(operations.frame(written), "word", maintain_order="left")
    plan = Plan.of(rows.select(pl.exclude("shares"), "shares"), ranker)
    return plan.ignoring("screen", "names") if listed else plan


def _screened(lines: pl.DataFrame, wanted: int, operations: Operations) -> pl.DataFrame:
    """Each round embeds a few more lines of each word, and keeps the words whose sides differ most."""
    kept_by_round = [*(factor for factor, _ in _ROUNDS[1:]), 1]
    for (_, size), factor in zip(_ROUNDS, kept_by_round, strict=True):
        if lines["target"].n_unique() > factor * wanted:
            first = lines.filter(pl.col("turn") <= size)
            scores = {
                word: separation(encoded.embeddings, own["inside"].to_numpy())
                for word, (own, encoded) in _by_word(first, operations).items()
            }
            best = sorted(scores, key=lambda word: -scores[word])[: factor * wanted]
            lines = lines.filter(pl.col("target").is_in(best))
    return lines


def _by_word(
    lines: pl.DataFrame, operations: Operations
) -> dict[str, tuple[pl.DataFrame, Occurrences]]:
    """A sentence is read once for all of its words."""
    lines = lines.sort("target", "context_id")
    words = lines["target"].unique(maintain_order=True).to_list()
    encoded = operations.encodings.of(words, lines["context_id"].to_list())
    return {
        word: (own, encoded.take(np.searchsorted(encoded.ids, own["context_id"].to_numpy())))
        for word, own in zip(words, lines.partition_by("target"), strict=True)
    }


def _judged(lines: pl.DataFrame, tests: int, top: int, operations: Operations) -> pl.DataFrame:
    """The words that have changed come first."""
    by_word = _by_word(lines, operations) if len(lines) else {}
    compared = [c for word, own in by_word.items() if (c := _compared(word, *own, operations))]
    ranked = sorted(
        zip(compared, judged(compared, tests), strict=True),
        key=lambda pair: (not pair[1]["changed"], -pair[1]["change"]),
    )[:top]
    words = operations.descriptions.words_of_each(
        [(each.targets, each.lines) for each, _ in ranked]
    )
    rows: list[dict[str, Any]] = [
        {"word": each.targets[0], "contexts": len(each.lines)}
        | {"documents": each.lines["document_id"].n_unique()}
        | verdict
        | reasons(operations, each, own, verdict["changed"])
        for (each, verdict), own in zip(ranked, words, strict=True)
    ]
    return pl.DataFrame(rows, _COLUMNS)


def _compared(
    word: str, lines: pl.DataFrame, encoded: Occurrences, operations: Operations
) -> Compared | None:
    """Senses that people have had a hand in are used. Those of other words are found in these lines."""
    lemma = operations.ledger.headwords and operations.headwords.owner(Headword(word, [word]))
    if lemma and operations.ledger.history(lemma.name).is_edited:
        inventory = operations.inventories.of(lemma)
        history, classifier = inventory.history, operations.inventories.classifier(inventory)
    else:
        history = History(word, [])
        history = history.then(new_cut(history, encoded))
        classifier = Classifier(history, encoded)
    found = classifier.assign(encoded)
    senses = pl.DataFrame(
        [(sense.id, sense.name) for sense in history.senses],
        {"sense_id": pl.String, "name": pl.String},
        orient="row",
    )
    lines = lines.with_columns(
        sense_id=pl.Series(found.senses.tolist()), typicality=found.typicalities, weight=1.0
    )
    lines = lines.filter(~pl.col("sense_id").is_in(history.excluded))
    return compare([word], senses, lines, encoded) if lines["inside"].n_unique() == 2 else None


def _announce(
    listed: list[str], words: list[str], wanted: int, tests: int, resolver: Resolver
) -> None:
    absent = [word for word in listed if not resolver.occurs(word)]
    if absent:
        log.warning("left out, as the corpus lacks them: %s", some_of(absent))
    if thin := [word for word in listed if word not in (*words, *absent)]:
        log.warning(
            "left out, with too few lines or documents on a side: %s; see min_contexts",
            some_of(thin),
        )
    elif not (words or absent):
        log.info("no word has enough lines and documents on both sides; see min_contexts")
    if wanted < tests:
        log.info(
            "comparing the %s of %s that differ most in a few lines; WITH screen = N takes more",
            f"{wanted:,}",
            counted(tests, "word"),
        )


def _one_word(target: Target, resolver: Resolver) -> str:
    word = resolver.word(target)
    if target.lemma or " " in word:
        raise ParvecError(
            "CHANGES takes single words", "ask CHANGE about a LEMMA or a phrase", target.span
        )
    return word
