"""Labels twenty uses of each word as people did, and scores the senses that the others then get."""

import random
from collections.abc import Iterable
from statistics import fmean
from typing import Any, NamedTuple

import polars as pl

from parvec.engine.drafts import Draft
from parvec.engine.engine import Engine
from parvec.engine.methods import DEFAULT
from parvec.evaluate import sense_measures as measures
from parvec.evaluate.evaluation import Evaluation, Measures
from parvec.evaluate.run_senses import ONE_SENSE, labelled_words
from parvec.evaluate.uses import Use
from parvec.evaluate.uses_store import UsesStore, store_of_uses
from parvec.progress import Progress
from parvec.query.settings import as_settings
from parvec.query.syntax import Statement, Target, Typed
from parvec.senses.naming import Given

_LABELS, _RANDOM_DRAWS = 20, 5


class _Outcome(NamedTuple):
    guesses: (
        pl.DataFrame
    )  # of the lines without a label: `context_id`, `name`, `confidence`, `right`
    stated: float | None  # the accuracy that SENSES gives

    @property
    def right(self) -> float:
        return fmean(self.guesses["right"])


class _Word:
    """One word of a store of uses, with the sense that people gave to each line."""

    def __init__(
        self, engine: Engine, target: Target, gold: dict[int, str], settings: dict[str, Any]
    ) -> None:
        self._engine, self._target, self._gold, self._settings = engine, target, gold, settings

    def _ask(self, verb: str, **clauses: Any) -> pl.DataFrame:
        settings = as_settings(self._settings)
        statement = Statement(verb, targets=[self._target], settings=settings, **clauses)
        rows = self._engine.ask(statement).rows
        assert rows is not None
        return rows.frame()

    def reviewed(self) -> _Outcome:
        self._ask("CONTEXTS", show=[Typed("sense")])  # all embeddings in one pass, and not in many
        return self._after(self._ask("REVIEW", top=_LABELS)["context_id"])

    def at_random(self, seed: str) -> _Outcome:
        return self._after(random.Random(seed).sample(sorted(self._gold), _LABELS))

    def _after(self, chosen: Iterable[int]) -> _Outcome:
        """Only the chosen lines' senses reach the store. A line whose sense has no name is wrong."""
        lines: dict[str, list[int]] = {}
        for context_id in chosen:
            lines.setdefault(self._gold[context_id], []).append(context_id)
        operations, headword = self._engine.operations, self._engine.resolver.headword(self._target)
        draft = Draft(operations, headword, self._settings.get("k", 0))
        draft.give([Given(name, own) for name, own in lines.items()])
        step = draft.save()
        found = self._ask("CONTEXTS", show=[Typed("name"), Typed("confidence"), Typed("origin")])
        stated = operations.sense_samples.draw(headword, DEFAULT).accuracy()
        operations.ledger.undo(step)
        guesses = found.filter(pl.col("origin") != "person").select(
            "context_id",
            "name",
            "confidence",
            right=pl.col("name").eq_missing(pl.col("context_id").replace_strict(self._gold)),
        )
        return _Outcome(guesses, stated)


def run_labels(run: Evaluation) -> Measures:
    every, settings, too_few = labelled_words(run, "labels", 2 * _LABELS, at_least=_LABELS + 1)
    shares = {word: measures.commonest_share([u.sense for u in every[word]]) for word in every}
    words = {word: uses for word, uses in every.items() if shares[word] < ONE_SENSE}
    if not words:
        raise run.data.error("no word has several senses: each has one with 90% of its uses")
    uses = [use for some in words.values() for use in some]
    with store_of_uses(run.engine, uses) as store:
        found = score_store(store, uses, settings, run)
    return found | {
        "commonest sense": 100 * fmean(shares[word] for word in words),
        "words with several senses": len(words),
        "uses": len(uses),
        "skipped: words with one sense": len(every) - len(words),
        "skipped: words with too few uses": too_few,
    }


def score_store(
    store: UsesStore, uses: list[Use], settings: dict[str, Any], run: Evaluation
) -> Measures:
    use_at = dict(zip(store.context_ids, uses, strict=True))
    reviewed: list[_Outcome] = []
    drawn: list[_Outcome] = []
    with Progress("Labelling words", len(store.targets)) as progress:
        for name, target in store.targets.items():
            gold = {context: str(use.sense) for context, use in use_at.items() if use.word == name}
            word = _Word(store.engine, target, gold, settings)
            reviewed.append(word.reviewed())
            drawn += [word.at_random(f"{name} {turn}") for turn in range(_RANDOM_DRAWS)]
            progress.advance()
    run.save(
        [
            {"word": (use := use_at[context]).word, "id": use.id, "gold": use.sense}
            | {"name": name, "confidence": confidence}
            for outcome in reviewed
            for context, name, confidence, _ in outcome.guesses.iter_rows()
        ]
    )
    return {
        "right after REVIEW": 100 * fmean(outcome.right for outcome in reviewed),
        "right after random lines": 100 * fmean(outcome.right for outcome in drawn),
        "stated accuracy": 100 * fmean(outcome.stated or 0 for outcome in reviewed),
        "its mean error": 100 * fmean(abs((each.stated or 0) - each.right) for each in reviewed),
    }
