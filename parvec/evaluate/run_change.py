"""Asks CHANGE about every word of a set in the DWUG layout, and scores the answers against people's."""

from math import nan
from statistics import fmean
from typing import Any

import polars as pl

from parvec.engine.engine import Engine
from parvec.errors import UsageError
from parvec.evaluate.evaluation import Evaluation, Measures
from parvec.evaluate.uses import read_graded_change, read_uses
from parvec.evaluate.uses_store import store_of_uses
from parvec.progress import Progress, without_notes
from parvec.query.settings import as_settings
from parvec.query.syntax import Statement, Target, Typed

CHANGE_SETTINGS = ("contexts", "k")
STABLE, CHANGED = 0.15, 0.4  # people's graded change is under the one, or over the other
_KEPT = ("change", "changed", "chance", "gained", "lost", "gained_sense", "lost_sense")


def run_change(run: Evaluation) -> Measures:
    if idle := [name for name in run.ranker.given if name not in CHANGE_SETTINGS]:
        hint = f"it takes {', '.join(CHANGE_SETTINGS)}"
        raise UsageError(f"the change task has no setting {idle[0]}", hint)
    settings = {name: run.ranker.settings[name] for name in run.ranker.given}
    uses, gold = read_uses(run.data), read_graded_change(run.data)
    periods: dict[str, set[str | None]] = {}
    for use in uses:
        periods.setdefault(use.word, set()).add(use.period)
    uses = [use for use in uses if use.word in gold and len(periods[use.word]) == 2]
    if not uses:
        raise run.data.error("no word has both a graded change and uses in two periods")

    answers = []
    with (
        store_of_uses(run.engine, uses) as store,
        Progress("Comparing periods", len(store.targets)) as progress,
        without_notes(or_warnings=True),  # the summary counts the words with too few lines
    ):
        for word, target in store.targets.items():
            later = later_period(store.engine, target, settings)
            answers.append({"word": word, "gold": gold[word]} | later)
            progress.advance()
    run.save(answers)
    return summary(pl.DataFrame(answers)) | {"skipped": len(periods) - len(answers)}


def later_period(engine: Engine, target: Target, settings: dict[str, Any]) -> dict[str, Any]:
    statement = Statement("CHANGE", targets=[target], by=Typed("period"))
    statement.against = Typed("previous")
    statement.settings = as_settings(settings)
    rows = engine.ask(statement).rows
    assert rows is not None
    return rows.frame().select(_KEPT).row(-1, named=True)


def summary(answers: pl.DataFrame) -> Measures:
    """A word with too few lines to tell counts as not flagged."""
    flagged = pl.col("changed").cast(pl.Boolean).fill_null(False)
    stable = answers.filter(pl.col("gold") < STABLE).select(~flagged).to_series()
    changed = answers.filter(pl.col("gold") > CHANGED).select(flagged).to_series()
    change = pl.col("change").cast(pl.Float64).fill_null(0)
    return {
        "spearman": 100 * float(answers.select(pl.corr("gold", change, method="spearman")).item()),
        "stable left alone": 100 * fmean(stable) if len(stable) else nan,
        "changed flagged": 100 * fmean(changed) if len(changed) else nan,
        "stable words": len(stable),
        "changed words": len(changed),
        "too few lines to tell": answers["changed"].null_count(),
        "scored": len(answers),
    }
