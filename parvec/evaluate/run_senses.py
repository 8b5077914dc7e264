"""Asks for the sense of every use of a labelled set, and scores those against people's."""

from collections import defaultdict
from collections.abc import Sequence
from math import nan, sqrt
from statistics import fmean, harmonic_mean
from typing import Any, NamedTuple

from parvec.errors import UsageError
from parvec.evaluate import sense_measures as measures
from parvec.evaluate.evaluation import Evaluation, Measures
from parvec.evaluate.uses import Use, read_uses
from parvec.evaluate.uses_store import store_of_uses
from parvec.progress import Progress
from parvec.query.settings import as_settings
from parvec.query.syntax import Statement, Typed

SENSE_SETTINGS = ("k", "contexts", "min_contexts")
_FEWEST_USES = 10
ONE_SENSE, _WHOLE = 0.9, 0.85  # the share of a word's commonest sense: people's, and ours


class _Scores(NamedTuple):
    """Of one word."""

    has_one_sense: bool
    is_whole: bool
    senses: int
    rand: float
    precision: float
    recall: float
    nmi: float


def labelled_words(
    run: Evaluation, task: str, usual_fewest: int, at_least: int = 1
) -> tuple[dict[str, list[Use]], dict[str, Any], int]:
    """The labelled uses of each word, the settings for statements, and how many words have too few."""
    if idle := [name for name in run.ranker.given if name not in SENSE_SETTINGS]:
        raise UsageError(
            f"the {task} task has no setting {idle[0]}", f"it takes {', '.join(SENSE_SETTINGS)}"
        )
    settings = {name: run.ranker.settings[name] for name in run.ranker.given}
    fewest = max(settings.pop("min_contexts", usual_fewest), at_least)
    every: dict[str, list[Use]] = defaultdict(list)
    for use in filter(lambda use: use.grades, read_uses(run.data)):
        every[use.word].append(use)
    words = {word: uses for word, uses in every.items() if len(uses) >= fewest}
    if not words:
        hint = "lower min_contexts" if fewest > at_least else None
        raise run.data.error(f"no word has {fewest} labelled uses", hint=hint)
    return words, settings, len(every) - len(words)


def run_senses(run: Evaluation) -> Measures:
    words, settings, too_few = labelled_words(run, "senses", _FEWEST_USES)
    uses = [use for some in words.values() for use in some]
    found: dict[str, list[int]] = {}
    with (
        store_of_uses(run.engine, uses) as store,
        Progress("Finding senses", len(words)) as progress,
    ):
        for word, target in store.targets.items():
            statement = Statement("CONTEXTS", targets=[target], show=[Typed("sense")])
            statement.settings = as_settings(settings)
            lines = store.engine.ask(statement).rows
            assert lines is not None
            senses = dict(lines.frame().select("context_id", "sense").iter_rows())
            own = zip(uses, store.context_ids, strict=True)
            found[word] = [senses[context] for use, context in own if use.word == word]
            assert len(senses) == len(found[word])
            progress.advance()
    run.save(
        [
            {"word": word, "id": use.id, "gold": use.sense, "sense": sense}
            for word in words
            for use, sense in zip(words[word], found[word], strict=True)
        ]
    )
    summary = _summary([_scores(words[word], found[word]) for word in words])
    return summary | {
        "uses": len(uses),
        "skipped: words with too few uses": too_few,
    }


def _scores(uses: list[Use], found: list[int]) -> _Scores:
    gold = [use.sense for use in uses]
    theirs = measures.grade_matrix([use.grades for use in uses])
    ours = measures.grade_matrix([{str(sense): 1.0} for sense in found])
    return _Scores(
        measures.commonest_share(gold) >= ONE_SENSE,
        measures.commonest_share(found) >= _WHOLE,
        len(set(found)),
        measures.adjusted_rand(gold, found),
        *measures.fuzzy_b_cubed(theirs, ours),
        measures.fuzzy_nmi(theirs, ours),
    )


def _summary(words: list[_Scores]) -> Measures:
    several = [word for word in words if not word.has_one_sense]
    single = [word for word in words if word.has_one_sense]
    b_cubed = harmonic_mean([fmean(w.precision for w in words), fmean(w.recall for w in words)])
    nmi = fmean(word.nmi for word in words)
    return {
        "ARI": _percent([word.rand for word in several]),
        "kept whole": _percent([word.is_whole for word in single]),
        "fuzzy B-cubed": 100 * b_cubed,
        "fuzzy NMI": 100 * nmi,
        "geometric mean": 100 * sqrt(b_cubed * max(nmi, 0)),
        "senses a word": fmean(word.senses for word in words),
        "words with several senses": len(several),
        "words with one sense": len(single),
    }


def _percent(values: Sequence[float]) -> float:
    return 100 * fmean(values) if values else nan
