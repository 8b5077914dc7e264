"""Runs the benchmark tasks through the same macros that statements use."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from parvec.api.batch import Question, answers, question, uses_fit
from parvec.api.guesses import best_lemmas
from parvec.api.lookup import StoreLookup
from parvec.api.workspace import Workspace
from parvec.errors import ParvecError, UsageError
from parvec.evaluate import lexsub, pairs, pseudo_words
from parvec.interchange.subvecs import read_subvecs
from parvec.output.formats import write_rows
from parvec.output.rows import Rows
from parvec.progress import Progress
from parvec.query import rankings
from parvec.query.contexts import of_words
from parvec.query.plan import Headword
from parvec.query.settings import Method
from parvec.query.sql import call, fill, render
from parvec.query.syntax import Target
from parvec.text.files import Source
from parvec.text.lemmas import inflected_like, inflections


@dataclass
class Evaluation:
    workspace: Workspace
    data: Source
    method: Method
    answers: str | Path | None = None
    vectors: Source | None = None

    def prepare(self, words: Iterable[str]) -> None:
        """Sees to it that the method's trained model is there."""
        if self.method.trained == "svs":
            from parvec.learning.cooccurrence import hold_plain_vectors

            hold_plain_vectors(self.workspace.database, words)
            self.workspace.refresh()
        elif self.method.trained:
            StoreLookup(self.workspace).require_trained(self.method.trained)
        self.workspace.database.load()

    def refuse_method(self, task: str) -> UsageError:
        return UsageError(f"the {task} task cannot use {self.method.name}")

    def save(self, rows: list[dict[str, object]]) -> None:
        if self.answers:
            write_rows(Rows.of(pl.DataFrame(rows, infer_schema_length=None)), self.answers)


def _lexsub(run: Evaluation) -> dict[str, float]:
    workspace = run.workspace
    cases, skipped = lexsub.read_cases(run.data)
    if run.vectors:
        given = {instance.id: vector for instance, vector in read_subvecs(run.vectors)}
        skipped += Counter({"no vector given": sum(case.item.id not in given for case in cases)})
        cases = [
            replace(c, item=replace(c.item, vector=given[c.item.id]))
            for c in cases
            if c.item.id in given
        ]
    if not cases:
        raise run.data.error("no item can be scored", hint=", ".join(skipped) or None)
    language = workspace.database.manifest.text.language
    questions = [question(workspace, case.item) for case in cases]
    # Candidates are lemmas, and a lemma has its best form's score.
    forms = [
        {word: inflections(word.lower(), case.item.pos, language) for word in case.candidates}
        for case in cases
    ]
    # As in their source, latent models only rank the candidates; word2vec is the paper's baseline.
    ranks_only = run.method.family == "latent" and run.method.name != "word2vec"
    guessing = not ranks_only and run.method.name != "random"  # it shuffles the candidates

    def candidates(asked: Question, by_lemma: dict[str, frozenset[str]]) -> list[str]:
        if ranks_only:
            return sorted({asked.word}.union(*by_lemma.values()))
        single = filter(lexsub.is_single, by_lemma if run.method.name != "word2vec" else ())
        return [inflected_like(w.lower(), asked.word, asked.item.pos, language) for w in single]

    ranking = [
        replace(asked, candidates=candidates(asked, by_lemma))
        for asked, by_lemma in zip(questions, forms, strict=True)
    ]
    run.prepare(
        word
        for asked, by_lemma in zip(questions, forms, strict=True)
        for word in (
            asked.word,
            *asked.slot.before[-5:],
            *asked.slot.after[:5],
            *(f for some in by_lemma.values() for f in some),
        )
    )

    # Candidates give away the gold. Where scores depend on them, the guesses come from a question
    # of their own, which has none.
    apart = uses_fit(workspace, run.method) and not run.vectors
    turns = [q for pair in zip(questions, ranking, strict=True) for q in pair] if apart else ranking
    ordered = [lexsub.Answer([], {}) for _ in cases]
    for turn, scores in answers(workspace, turns, run.method):
        index, with_candidates = divmod(turn, 2) if apart else (turn, True)
        if with_candidates:
            ordered[index].scores = _by_best_form(scores, forms[index])
        if guessing and not (apart and with_candidates):
            ordered[index].guesses = best_lemmas(questions[index], scores, lexsub.GUESSES, language)
    if run.answers:
        run.save([_answer_row(case, answer) for case, answer in zip(cases, ordered, strict=True)])
    measures = lexsub.summarise(cases, ordered, skipped)
    if not guessing:
        return {k: v for k, v in measures.items() if not re.search(r"best|oot|P@1|able$", k)}
    unanswered = sum(not answer.guesses for answer in ordered)
    return measures | ({"scored with no answer": unanswered} if unanswered else {})


def _by_best_form(scores: pl.DataFrame, forms: dict[str, frozenset[str]]) -> dict[str, float]:
    wanted = [form for some in forms.values() for form in some]
    known = dict(scores.filter(pl.col("word").is_in(wanted or [""])).drop_nulls().rows())
    found = {word: [known[form] for form in some if form in known] for word, some in forms.items()}
    return {word: max(values) for word, values in found.items() if values}


def _answer_row(case: lexsub.Case, answer: lexsub.Answer) -> dict[str, object]:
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
        for name in ("best", "oot", "GAP")
    }


def _similarity(run: Evaluation) -> dict[str, float]:
    workspace, method = run.workspace, run.method
    latent = rankings.is_latent(method, None)
    if not (latent or method.name in ("default", "corpus", "paper", "out-of-context", "clusters")):
        raise run.refuse_method("similarity")
    rated = pairs.read_pairs(run.data)
    lookup = StoreLookup(workspace)
    words = [[lookup.word(Target(word)) for word in pair[:2]] for pair in rated]
    run.prepare(word for pair in words for word in pair)
    if not method.trained:
        workspace.ensure_vectors(word for pair in words for word in pair)
    workspace.database.load()
    scores = []
    with Progress("Comparing words", len(rated)) as progress:
        for one, other in words:
            if latent:
                source = call(
                    "_latent_similarity",
                    one,
                    [],
                    other,
                    [],
                    method.trained,
                    **method.only("similarity"),
                )
                query = fill("SELECT score FROM :source", source=source)
            else:
                query = of_words(
                    *(rankings.Ranking(Headword(word, [word]), method) for word in (one, other))
                )
            scores.append(workspace.database.value(render(query)))
            progress.advance()
    run.save([pair._asdict() | {"score": score} for pair, score in zip(rated, scores, strict=True)])
    return pairs.summarise(rated, scores)


def _pseudo_words(run: Evaluation) -> dict[str, float]:
    workspace, method, database = run.workspace, run.method, run.workspace.database
    if method.family != "window" and method.name not in ("default", "corpus", "paper", "random"):
        raise run.refuse_method("pseudo-words")
    lookup = StoreLookup(workspace)
    groups = [
        [lookup.word(Target(word)) for word in group]
        for group in pseudo_words.read_groups(run.data)
    ]
    run.prepare([])
    workspace.ensure_vectors(word for group in groups for word in group)
    database.load()
    # The paper's table 4 has no shift, unlike its other tables.
    settings = {"weights": method.settings.get("weights"), "shift": method.settings.get("shift")}
    similarity = method.name if method.family == "window" else "sub"
    rows: list[dict[str, object]] = []
    with Progress("Comparing contexts", len(groups)) as progress:
        for members in groups:
            chosen = chosen_contexts(workspace, members)
            if chosen["_target"].n_unique() == len(members):
                queries = np.arange(min(pseudo_words.QUERIES, len(chosen)))
                scores = np.zeros((len(queries), len(chosen)))
                if method.name != "random":  # the contexts are in a shuffled order already
                    source = call(
                        "_pseudo_word",
                        "_chosen",
                        members,
                        similarity,
                        **settings,
                        **rankings.by_window(method),
                    )
                    query = fill(
                        """SELECT q._turn AS q, c._turn AS c, _score FROM :source AS s
                        JOIN _chosen AS q ON q._context = s._query JOIN _chosen AS c ON c._context = s._context""",
                        source=source,
                    )
                    with database.table_of(
                        "_chosen", chosen.with_columns(_is_query=pl.col("_turn") < len(queries))
                    ):
                        found = database.frame(render(query))
                    scores[found["q"], found["c"]] = found["_score"]
                means = pseudo_words.precisions(
                    scores, chosen["_target"].rank("dense").to_numpy(), queries
                )
                rows.append(
                    {"group": " ".join(members)}
                    | dict(zip(pseudo_words.MEASURES, 100 * means, strict=True))
                )
            progress.advance()
    if not rows:
        raise run.data.error("no group has contexts for all of its words")
    run.save(rows)
    measures = pl.DataFrame(rows).select(pseudo_words.MEASURES).mean().row(0, named=True)
    return measures | {
        "scored": len(rows),
        "skipped: a word has no contexts": len(groups) - len(rows),
    }


def chosen_contexts(workspace: Workspace, members: list[str]) -> pl.DataFrame:
    """A sample of each member's contexts, mixed in a fixed shuffle."""
    return workspace.database.frame(
        """SELECT _target, _context, row_number() OVER (ORDER BY _shuffled(_shuffled(_context)), _context) - 1 AS _turn
        FROM (
            SELECT _target, _context FROM _stored(?)
            QUALIFY row_number() OVER (PARTITION BY _target ORDER BY _shuffled(_context), _context) <= ?)
        ORDER BY _turn""",
        [members, pseudo_words.CONTEXTS],
    )


TASKS: dict[str, Callable[[Evaluation], dict[str, float]]] = {
    "lexsub": _lexsub,
    "similarity": _similarity,
    "pseudo-words": _pseudo_words,
}


def evaluate(task: str, run: Evaluation) -> pl.DataFrame:
    if run.vectors and task != "lexsub":
        raise ParvecError("--vectors is for the lexsub task")
    measures = TASKS[task](run)
    values = pl.Series([float(value) for value in measures.values()]).fill_nan(None)
    return pl.DataFrame({"measure": list(measures), "value": values})
