"""Asks the engine the items of a lexical substitution benchmark."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from parvec.engine.items import pose_all
from parvec.errors import UsageError
from parvec.evaluate import lexsub
from parvec.evaluate.evaluation import Evaluation, Measures
from parvec.evaluate.guesses import best_forms, best_lemmas
from parvec.evaluate.lexsub_cases import Case, read_cases
from parvec.interchange.subvecs import read_subvecs
from parvec.query.ranking import Ranking
from parvec.text.lemmas import inflected_like, inflections

Forms = dict[str, frozenset[str]]  # of each candidate, which is a lemma
_OF_GUESSES = re.compile(r"best|oot|P@1|F10")


def run_lexsub(run: Evaluation) -> Measures:
    cases, skipped = _cases(run)
    if cases[0].wants_forms and not run.ranker.proposes:
        raise UsageError(f"TSAR has no candidates, and {run.ranker.name} can only rank those")
    language = run.engine.database.manifest.text.language
    forms = [
        {word: inflections(word.lower(), case.item.pos, language) for word in case.candidates}
        for case in cases
    ]
    with run.with_model(_words(run, cases, forms)):
        posed = pose_all(run.engine, [case.item.request() for case in cases], run.ranker)
        guessing = [replace(ranking, listing=None) for ranking in posed.values()]
        ranking = [
            _with_candidates(*parts, language) for parts in zip(guessing, cases, forms, strict=True)
        ]
        # Candidates give away the gold, so the guesses come from questions that have none. Where
        # no score depends on them, the two questions are equal, and the engine answers one.
        turns = [(index, False) for index in range(len(cases))]
        if run.ranker.proposes:
            turns = [(index, guesses) for index, _ in turns for guesses in (True, False)]
        asked = [(guessing if guesses else ranking)[index] for index, guesses in turns]
        answers = [lexsub.Answer([], {}) for _ in cases]
        for turn, scores in run.engine.rankings.answers(asked):
            index, guesses = turns[turn]
            case = cases[index]
            if guesses and case.wants_forms:
                answers[index].guesses = best_forms(
                    asked[turn].question.word, scores, case.guesses_wanted()
                )
            elif guesses:
                answers[index].guesses = best_lemmas(
                    case.item, asked[turn].question.word, scores, case.guesses_wanted(), language
                )
            else:
                answers[index].scores = _by_best_form(scores, forms[index])
    if run.answers:
        run.save([_answer_row(case, answer) for case, answer in zip(cases, answers, strict=True)])
    measures = lexsub.summarise(cases, answers, skipped)
    if not run.ranker.proposes:
        return {name: value for name, value in measures.items() if not _OF_GUESSES.search(name)}
    unanswered = sum(not answer.guesses for answer in answers)
    return measures | ({"scored with no answer": unanswered} if unanswered else {})


def _cases(run: Evaluation) -> tuple[list[Case], Counter[str]]:
    cases, skipped = read_cases(run.data)
    if run.vectors:
        given = {instance.id: vector for instance, vector in read_subvecs(run.vectors)}
        skipped += Counter({"no vector given": sum(case.item.id not in given for case in cases)})
        cases = [
            replace(case, item=replace(case.item, vector=given[case.item.id]))
            for case in cases
            if case.item.id in given
        ]
    if not cases:
        raise run.data.error("no item can be scored", hint=", ".join(skipped) or None)
    return cases, skipped


def _words(run: Evaluation, cases: list[Case], forms: list[Forms]) -> Iterator[str]:
    """All the words whose vectors a question could read."""
    for case, by_lemma in zip(cases, forms, strict=True):
        yield from (token.form for token in run.engine.calls.reader.split(case.item.sentence))
        yield from (form for some in by_lemma.values() for form in some)


def _with_candidates(ranking: Ranking, case: Case, forms: Forms, language: str) -> Ranking:
    word, pos = ranking.question.word, case.item.pos
    if not ranking.ranker.proposes:
        candidates = sorted({word}.union(*forms.values()))
    elif (
        ranking.ranker.needs_fit and not case.wants_forms
    ):  # each costs the model work, so it gets the likeliest form
        candidates = [
            inflected_like(lemma.lower(), word, pos, language)
            for lemma in case.candidates_to_score()
        ]
    else:
        return ranking
    return replace(ranking, question=replace(ranking.question, candidates=candidates))


def _by_best_form(scores: pl.DataFrame, forms: Forms) -> dict[str, float]:
    wanted = [form for some in forms.values() for form in some]
    known = dict(scores.filter(pl.col("word").is_in(wanted or [""])).drop_nulls().rows())
    found = {word: [known[form] for form in some if form in known] for word, some in forms.items()}
    return {word: max(values) for word, values in found.items() if values}


def _answer_row(case: Case, answer: lexsub.Answer) -> dict[str, object]:
    item, measures = case.item, lexsub.score_case(case, answer)
    text, start, end = item.place or (item.sentence, 0, 0)
    return {
        "id": item.id,
        "word": item.name,
        "sentence": f"{text[:start]}[{text[start:end]}]{text[end:]}" if end else text,
        "gold": ";".join(f"{word} {count}" for word, count in case.gold.items()),
        "guesses": ";".join(answer.guesses),
        "ranked": ";".join(lexsub.ranked_candidates(case, answer)),
    } | {
        name: 100.0 * measures[name] if name in measures else None
        for name in (("P@1", "hit@3") if case.wants_forms else ("best", "oot", "GAP"))
    }
