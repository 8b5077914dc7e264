"""Compares the contexts of each pseudo-word, none of which may show which member it is of."""

import re

import numpy as np
import polars as pl

from parvec.engine.engine import Engine
from parvec.engine.methods import warn_of_idle_settings
from parvec.evaluate import pseudo_words
from parvec.evaluate.evaluation import Evaluation, Measures
from parvec.models.arrays import Array
from parvec.models.protocol import Slot
from parvec.progress import Progress
from parvec.query.pseudo_words import CHOSEN, ENTRIES, compared, weighs_by_ppmi
from parvec.query.sql import render, settings_in
from parvec.query.syntax import Target
from parvec.text.slots import Place

_SLOTS_AT_ONCE = 50


def run_pseudo_words(run: Evaluation) -> Measures:
    engine, database = run.engine, run.engine.database
    groups = [
        [engine.resolver.word(Target(word)) for word in group]
        for group in pseudo_words.read_groups(run.data)
    ]
    ranker = weighs_by_ppmi(run.ranker)
    warn_of_idle_settings(ranker, settings_in(compared(ranker, groups[0])), engine.resolver)
    model = database.manifest.model
    contexts_of = _hidden_contexts if model and model.sees_word else _stored_contexts
    if contexts_of is _stored_contexts:
        engine.vector_provider.ensure_vectors(word for group in groups for word in group)
    rows: list[dict[str, object]] = []
    with run.with_model([]), Progress("Comparing contexts", len(groups)) as progress:
        database.load()
        for members in groups:
            chosen, entries = contexts_of(engine, members)
            if chosen["_target"].n_unique() == len(members):
                queries = np.arange(min(pseudo_words.QUERIES, len(chosen)))
                chosen = chosen.with_columns(_is_query=pl.col("_turn") < len(queries))
                with database.table_of(CHOSEN, chosen), database.table_of(ENTRIES, entries):
                    found = database.frame(render(compared(ranker, members)))
                rows.append({"group": " ".join(members)} | _precisions(found, chosen, queries))
            progress.advance()
    if not rows:
        raise run.data.error("no group has contexts for all of its words")
    run.save(rows)
    measures = pl.DataFrame(rows).select(pseudo_words.MEASURES).mean().row(0, named=True)
    skipped = len(groups) - len(rows)
    return measures | {"scored": len(rows), "skipped: a word has no contexts": skipped}


def _precisions(found: pl.DataFrame, chosen: pl.DataFrame, queries: Array) -> dict[str, object]:
    scores = np.zeros((len(queries), len(chosen)))
    scores[found["query"], found["context"]] = found["score"]
    means = pseudo_words.precisions(scores, chosen["_target"].rank("dense").to_numpy(), queries)
    return dict(zip(pseudo_words.MEASURES, 100 * means, strict=True))


def _stored_contexts(engine: Engine, members: list[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A sample of each member's contexts, and their fillers."""
    chosen = engine.database.frame(
        "WITH _all AS (FROM _stored(?)) FROM _mixed('_all', ?)", [members, pseudo_words.CONTEXTS]
    )
    entries = engine.database.frame(
        "SELECT _context, _word, _logprob FROM _entries(?) WHERE _is_among(_context, ?)",
        [members, chosen["_context"].to_list()],
    )
    return chosen, entries


def _hidden_contexts(engine: Engine, members: list[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The same where stored vectors were made with the word in view, which is the answer."""
    database, manifest = engine.database, engine.database.manifest
    assert manifest.model is not None
    most = min(pseudo_words.CONTEXTS, sum(batch.contexts for batch in manifest.batches))
    chosen = database.frame(
        "WITH _all AS (FROM _occurrences(?)) FROM _mixed('_all', ?)", [members, most]
    )
    lines = database.frame(
        "SELECT context_id, before, after FROM _lines(?, true, among := ?) ORDER BY context_id",
        [members, chosen["_context"].to_list()],
    )
    any_member = re.compile(rf"(?i)\b({'|'.join(map(re.escape, members))})\b")

    def blank(before: str, after: str) -> Slot:
        before, after = (any_member.sub(lambda _: members[0], side) for side in (before, after))
        return engine.calls.reader.slot(Place(before + after, len(before), len(before)))

    model = engine.calls.model
    parts = [
        pl.DataFrame(schema={"_context": pl.Int64, "_word": pl.String, "_logprob": pl.Float32})
    ]
    for part in lines.iter_slices(_SLOTS_AT_ONCE):
        slots = [blank(before, after) for _, before, after in part.rows()]
        fillers = model.fillers(slots, manifest.model.fillers)
        columns = {
            "_context": part["context_id"].to_numpy().repeat(fillers.ids.shape[1]),
            "_word": model.vocabulary.gather(fillers.ids.ravel()),
            "_logprob": fillers.logprobs.ravel().astype(np.float32),
        }
        parts.append(pl.DataFrame(columns))
    return chosen, pl.concat(parts)
