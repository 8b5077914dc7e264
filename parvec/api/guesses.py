"""Turns an item's scores into ranked words, lemmas and result files."""

from collections.abc import Iterable, Iterator

import polars as pl

from parvec.api.batch import Question, answers, question
from parvec.api.lookup import StoreLookup
from parvec.api.workspace import Workspace
from parvec.evaluate.items import Item
from parvec.ingest.options import check_count
from parvec.interchange.subvecs import Instance
from parvec.progress import counted, log
from parvec.query.settings import Method
from parvec.schema.tables import CLASSES
from parvec.text.lemmas import lemma_as

_ROWS = {"id": pl.String, "rank": pl.Int64, "word": pl.String, "score": pl.Float64}


def best_first(
    scores: pl.DataFrame, top: int, left_out: Iterable[str] = ()
) -> list[tuple[str, float]]:
    kept = scores.filter(
        ~pl.col("word").is_in(list(left_out) or [""]), pl.col("score").is_not_null()
    )
    best = kept.top_k(top, by=["score", "word"], reverse=[False, True])
    return best.sort("score", "word", descending=[True, False]).select("word", "score").rows()


def best_lemmas(asked: Question, scores: pl.DataFrame, top: int, language: str) -> list[str]:
    """Lemmas of the item's part of speech, each at its best form's score, without the target's."""
    pos = asked.item.pos
    own = {asked.word, asked.item.lemma, lemma_as(asked.word, pos, language)}
    words = (word for word, _ in best_first(scores, 10 * top + 50, CLASSES) if word[0].isalpha())
    lemmas = dict.fromkeys(lemma_as(word, pos, language) for word in words if word != asked.word)
    return [lemma for lemma in lemmas if lemma not in own][:top]


def _in_order(
    workspace: Workspace, items: list[Item], method: Method, top: int, form: str
) -> list[tuple[Question, list[tuple[str, float]]]]:
    check_count("top", top)
    if method.trained:
        StoreLookup(workspace).require_trained(method.trained)
    questions = [question(workspace, item) for item in items]
    language = workspace.database.manifest.text.language
    found: dict[int, list[tuple[str, float]]] = {}
    for index, scores in answers(workspace, questions, method):
        asked = questions[index]
        if form in ("best", "oot"):
            found[index] = [(lemma, 0) for lemma in best_lemmas(asked, scores, top, language)]
        else:  # word2parvec leaves nothing out
            found[index] = best_first(
                scores, top, () if form == "parvecs" else (asked.word, *CLASSES)
            )
    lacking = workspace.database.rows(
        "SELECT DISTINCT w FROM unnest($1) t(w) ANTI JOIN _stored($1) ON _target = w ORDER BY w",
        [sorted({asked.word for asked in questions})],
    )
    if lacking and method.family not in ("latent", "clusters"):
        some = ", ".join(word for (word,) in lacking[:5])
        log.warning(
            "no stored contexts for %s (%s): such items rest on their sentences alone",
            counted(len(lacking), "word"),
            some,
        )
    return [(asked, found[index]) for index, asked in enumerate(questions)]


def ranked_rows(workspace: Workspace, items: list[Item], method: Method, top: int) -> pl.DataFrame:
    rows = [
        (asked.item.id, rank, word, score)
        for asked, ranked in _in_order(workspace, items, method, top, "rows")
        for rank, (word, score) in enumerate(ranked, 1)
    ]
    return pl.DataFrame(rows, _ROWS, orient="row")


def result_lines(
    workspace: Workspace, items: list[Item], method: Method, top: int, form: str
) -> Iterator[str]:
    """word2parvec's result file, or one of SemEval's."""
    top = {"best": 1, "oot": 10}.get(form, top)
    for asked, ranked in _in_order(workspace, items, method, top, form):
        item = asked.item
        if form != "parvecs":
            yield f"{item.name} {item.id} {'::' if form == 'best' else ':::'} {';'.join(w for w, _ in ranked)}\n"
            continue
        slot = asked.slot
        instance = item.instance or Instance(
            item.name, item.id, len(slot.before), [*slot.before, asked.word, *slot.after]
        )
        marked = [
            f"__{token}__" if i == instance.position else token
            for i, token in enumerate(instance.tokens)
        ]
        yield f"INSTANCE\t{instance.line(marked)}\n"
        yield "\t".join(["PARVEC", *(f"{word} {score:.5f}" for word, score in ranked)]) + "\n"
