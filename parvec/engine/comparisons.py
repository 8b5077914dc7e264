"""What CHANGE and CHANGES share: lines are compared, and each verdict is given with its reasons."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from parvec.engine.operations import Operations
from parvec.senses import change
from parvec.senses.change import Comparison, Verdict
from parvec.senses.occurrences import Occurrences

_LEAST_RISE = 0.1  # of a sense's share, for its substitutes to be called gained or lost
SHARE: dict[str, Any] = {"sense": pl.Int64, "name": pl.String, "words": pl.String}
SHARE |= {"here": pl.Float64, "elsewhere": pl.Float64, "line": pl.String, "context_id": pl.Int64}
LINES_OF_SHARE = dict.fromkeys(("lines_here", "lines_elsewhere"), pl.List(pl.Int64))
VERDICT: dict[str, Any] = {"change": pl.Float64, "changed": pl.Boolean, "chance": pl.Float64}
REASONS: dict[str, Any] = dict.fromkeys(
    ("gained", "lost", "gained_sense", "gained_line", "lost_sense", "lost_line"), pl.String
) | {"shares": pl.List(pl.Struct(SHARE))}


class Compared(NamedTuple):
    targets: list[str]
    senses: pl.DataFrame  # each `sense_id` and `name`, in order
    lines: pl.DataFrame  # as `compare` was given them
    comparison: Comparison


def compare(
    targets: list[str], senses: pl.DataFrame, lines: pl.DataFrame, encoded: Occurrences
) -> Compared:
    """Each line has its `sense_id`, `typicality`, `weight`, `author` and `document_id`, and is `inside` or not."""
    sample = change.Sample(
        lines["inside"].to_numpy(),
        encoded.embeddings[np.searchsorted(encoded.ids, lines["context_id"].to_numpy())],
        lines["sense_id"].to_numpy()[:, None] == senses["sense_id"].to_numpy(),
        lines["weight"].to_numpy(),
        lines["author"].to_numpy(),
        lines["document_id"].to_numpy(),
    )
    return Compared(targets, senses, lines, change.compare(sample))


def judged(compared: Sequence[Compared], tests: int) -> list[dict[str, Any]]:
    verdicts: list[Verdict] = change.verdicts([each.comparison for each in compared], tests)
    return [
        {"change": each.comparison.change, **verdict._asdict()}
        for each, verdict in zip(compared, verdicts, strict=True)
    ]


def reasons(
    operations: Operations, compared: Compared, words: pl.DataFrame, changed: bool | None
) -> dict[str, Any]:
    """Each sense's shares, with a line from the side that favours it; and the two that moved most."""
    found = compared.comparison
    senses = compared.senses.with_row_index("sense", 1).with_columns(
        here=found.inside, elsewhere=found.outside, rise=found.rises, inside=found.rises >= 0
    )
    lines = compared.lines.join(senses, ["sense_id", "inside"], "semi")
    ids = compared.lines.group_by("sense_id").agg(
        lines_here=pl.col("context_id").filter("inside"),
        lines_elsewhere=pl.col("context_id").filter(~pl.col("inside")),
    )
    shares = (
        senses.join(operations.descriptions.examples(compared.targets, lines), "sense_id", "left")
        .join(words, "sense_id", "left")
        .join(ids, "sense_id", "left")
        .rename({"example": "line"})
        .filter(pl.col("here") + pl.col("elsewhere") > 0)
        .sort("sense")
    )
    told: dict[str, Any] = {"shares": shares.select(*SHARE, *LINES_OF_SHARE).to_dicts()}
    for word, sign in (("gained", 1), ("lost", -1)):
        mover = shares.sort(-sign * pl.col("rise"), "sense").row(0, named=True)
        substitutes = (mover["words"] or "").split(", ")
        if sign * mover["rise"] >= _LEAST_RISE:
            told[word] = ", ".join(substitutes[:5]) or None
        if changed:
            name = mover["name"] or f"sense {mover['sense']}"
            told[f"{word}_line"] = f"#{mover['context_id']} {mover['line']}"
            told[f"{word}_sense"] = (
                f"{name} ({', '.join(substitutes[:3])}): {mover['elsewhere']:.0%} → {mover['here']:.0%}"
            )
    return told
