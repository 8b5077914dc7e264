"""Turns what a classifier says into rows of the tables `assignments` and `inventory`."""

import polars as pl

from parvec.senses.classifier import Classifier
from parvec.senses.history import History
from parvec.senses.occurrences import Occurrences


def assignment_rows(
    history: History, classifier: Classifier, seen: Occurrences, population: pl.DataFrame
) -> pl.DataFrame:
    """A row for each line that has an embedding or a label."""
    found = classifier.assign(seen)
    embedded = pl.DataFrame(
        {
            "context_id": seen.ids,
            "sense_id": found.senses.tolist(),
            "typicality": found.typicalities,
            "fits": found.fits,
            "confidence": found.confidences,
        }
    )
    labelled = pl.DataFrame(
        [(line, label.sense_id) for line, label in history.labels.items()],
        {"context_id": pl.Int64, "sense_id": pl.String},
        orient="row",
    )
    others = labelled.join(embedded, "context_id", "anti").with_columns(fits=True, confidence=1.0)
    named = {sense.id for sense in history.senses if sense.name}
    as_found = [
        n for n, s in zip(seen.ids, found.senses, strict=True) if history.examples.get(n) == s
    ]
    origin = (
        pl.when(pl.col("context_id").is_in(list(history.labels)))
        .then(pl.lit("person"))
        .when(pl.col("context_id").is_in(as_found), pl.col("sense_id").is_in(list(named)))
        .then(pl.lit("cluster"))
        .otherwise(pl.lit("guess"))
    )
    return (
        pl.concat([embedded, others], how="diagonal")
        .join(population.select("context_id", "target"), "context_id")
        .with_columns(origin=origin)
        .sort("context_id")
    )


def sense_rows(
    history: History, classifier: Classifier, assigned: pl.DataFrame, population: pl.DataFrame
) -> pl.DataFrame:
    senses = pl.DataFrame(
        [
            (s.id, s.pos or tag, s.name, s.gloss, s.excluded)
            for s, tag in zip(history.senses, classifier.tags, strict=True)
        ],
        dict.fromkeys(("sense_id", "pos", "name", "gloss"), pl.String) | {"excluded": pl.Boolean},
        orient="row",
    ).with_row_index("sense", 1)
    counted = counted_lines(population.join(assigned, "context_id"), history)
    weights = counted.group_by("sense_id").agg(
        share=pl.col("weight").sum() / counted["weight"].sum()
    )
    return (
        senses.join(weights, "sense_id", "left")
        .join(assigned.group_by("sense_id").len("lines"), "sense_id", "left")
        .with_columns(pl.col("share", "lines").fill_null(0))
        .sort("sense")
    )


def counted_lines(lines: pl.DataFrame, history: History) -> pl.DataFrame:
    """Of a population's lines with their senses: the sample, and the lines that bear out a sense.

    People choose which lines to label, so those outside the sample have no weight in a share. Only
    where a bucket's sample has no line of a sense do they stand for themselves.
    """
    lines = lines.filter((pl.col("weight") > 0) | pl.col("context_id").is_in(history.witnesses()))
    is_unsampled = pl.col("weight").sum().over("bucket", "sense_id") == 0
    return lines.with_columns(
        is_drawn=pl.col("weight") > 0, weight=pl.when(is_unsampled).then(1.0).otherwise("weight")
    )
