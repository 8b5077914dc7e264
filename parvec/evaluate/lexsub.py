"""Lexical substitution: the measures of SemEval-2007, CoInCo, SWORDS and TSAR."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from parvec.evaluate.lexsub_cases import GUESSES as GUESSES
from parvec.evaluate.lexsub_cases import Case as Case
from parvec.evaluate.lexsub_cases import read_cases as read_cases

Measures = dict[str, float]


@dataclass
class Answer:
    guesses: list[str]  # best first, any number; made without sight of the candidates
    scores: dict[str, float]  # of those candidates that have one


def _spelling(word: str) -> str:
    """SemEval's scorer takes "well-lit" for "well lit", and "non-stop" for "nonstop"."""
    return re.sub(r"^non[ -]", "non", word).replace("-", " ").replace("'", "", 1)


def gap(gold: Mapping[str, float], ranked: Sequence[str]) -> float:
    """Generalised average precision (Kishida 2005)."""

    def precisions(weights: Iterable[float]) -> float:
        total, running = 0.0, 0.0
        for rank, weight in enumerate(weights, 1):
            running += weight
            total += running / rank if weight else 0
        return total

    return precisions(gold.get(word, 0) for word in ranked) / precisions(
        sorted(gold.values(), reverse=True)
    )


def ranked_candidates(case: Case, answer: Answer) -> list[str]:
    """Those without a score come last."""
    return sorted(
        case.candidates_to_score(), key=lambda word: (-answer.scores.get(word, -1e300), word)
    )


def score_case(case: Case, answer: Answer) -> Measures:
    """The measures that are defined for this item, as shares."""
    if case.wants_forms:
        right = [guess.lower() in case.gold for guess in answer.guesses]
        return {"P@1": any(right[:1]), "hit@3": any(right[:3])}
    from scipy.stats import kendalltau

    measures: Measures = {}
    total = sum(case.gold.values())
    if total > 1:  # SemEval scores an item only if it has two responses
        counts = Counter[str]()
        for word, count in case.gold.items():
            counts[_spelling(word)] += count
        guesses = list(dict.fromkeys(map(_spelling, answer.guesses[:GUESSES])))
        hits = [counts[guess] for guess in guesses] or [0]
        measures |= {"best": hits[0] / total, "oot": sum(hits) / total, "P@1": hits[0] > 0}
        (mode, most), *others = Counter(case.gold).most_common(2)
        if not others or others[0][1] < most:
            measures |= {
                "best-mode": guesses[:1] == [_spelling(mode)],
                "oot-mode": _spelling(mode) in guesses,
            }
    if gold := case.relevance():
        ranked = ranked_candidates(case, answer)
        measures["GAP"] = gap(gold, ranked)
        wanted, given = (
            [gold.get(w, 0) for w in ranked],
            [answer.scores.get(w, -1e300) for w in ranked],
        )
        if len(set(wanted)) > 1:
            measures["tau-b"] = kendalltau(wanted, given).statistic if len(set(given)) > 1 else 0
    return measures


def f10(
    cases: Sequence[Case], answers: Sequence[Answer], least_share: float, lenient: bool
) -> float:
    """SWORDS' measure: hits are pooled over the targets. Lenient drops unrated guesses first."""
    hits = guessed = wanted = 0
    for case, answer in zip(cases, answers, strict=True):
        votes = case.votes or {}
        good = {word for word, share in votes.items() if share >= least_share}
        guesses = [guess for guess in answer.guesses if guess in votes or not lenient]
        hits += len(good.intersection(guesses[:GUESSES]))
        guessed += len(guesses[:GUESSES])
        wanted += min(len(good), GUESSES)
    return 2 * hits / (guessed + wanted) if hits else 0.0


def summarise(cases: Sequence[Case], answers: Sequence[Answer], skipped: Counter[str]) -> Measures:
    scores = list(map(score_case, cases, answers))
    measures = {
        name: 100 * fmean(values)
        for name in ("best", "best-mode", "oot", "oot-mode", "P@1", "hit@3", "GAP", "tau-b")
        if (values := [score[name] for score in scores if name in score])
    }
    if any(case.votes for case in cases):
        for name, share in (("acceptable", 0.5001), ("conceivable", 0.1)):
            measures[f"F10-{name}"] = 100 * f10(cases, answers, share, lenient=False)
            measures[f"F10-{name}-lenient"] = 100 * f10(cases, answers, share, lenient=True)
    due = [score for case, score in zip(cases, scores, strict=True) if not case.wants_forms]
    skipped = skipped + Counter(
        {
            "from best and oot, one response": sum("best" not in score for score in due),
            "from GAP, no single-word gold": sum("GAP" not in score for score in due),
        }
    )
    return (
        measures
        | {"scored": len(cases)}
        | {f"skipped: {why}": count for why, count in skipped.items()}
    )
