"""Answers many items, reading each word's vectors once."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import polars as pl
import pyarrow as pa

from parvec.api.workspace import QUERY_FILLERS, SCORES, VECTOR, Workspace
from parvec.errors import ParvecError
from parvec.evaluate.items import Item
from parvec.models.protocol import Slot
from parvec.progress import Progress
from parvec.query import rankings
from parvec.query.plan import Context, Headword
from parvec.query.settings import Method
from parvec.query.sql import fill, render

_AT_ONCE = 20  # items of one word


@dataclass
class Question:
    item: Item
    word: str  # as the sentence has it
    slot: Slot
    candidates: list[str] = field(default_factory=list)  # the only words that must get a score


def question(workspace: Workspace, item: Item) -> Question:
    reader = workspace.reader
    try:
        slot = (
            reader.slot(item.place)
            if item.place
            else reader.find(item.sentence, reader.target(item.word))
        )
        return Question(item, reader.target(slot.text[slot.start : slot.end]), slot)
    except ParvecError as error:
        raise ParvecError(f"item {item.id}: {error.reason}", error.hint) from error


def answers(
    workspace: Workspace, questions: Sequence[Question], method: Method
) -> Iterator[tuple[int, pl.DataFrame]]:
    """Each question's index, with the `word` and `score` of every word, in no order."""
    by_word: dict[str, list[int]] = defaultdict(list)
    for index, asked in enumerate(questions):
        by_word[asked.word].append(index)
    if method.name not in ("random", "context-only") and method.family in (
        "default",
        "substitutes",
        "window",
    ):
        workspace.ensure_vectors(by_word)
    workspace.database.load()
    if method.family == "latent":
        _hold_embeddings(workspace, questions, method)
    with Progress("Answering", len(questions)) as progress:
        for word in sorted(by_word):
            for start in range(0, len(by_word[word]), _AT_ONCE):
                indices = by_word[word][start : start + _AT_ONCE]
                yield from zip(
                    indices, _group(workspace, [questions[i] for i in indices], method), strict=True
                )
                progress.advance(len(indices))


def _hold_embeddings(workspace: Workspace, questions: Sequence[Question], method: Method) -> None:
    """Reads the model's rows once; if all questions have candidates, only those that can matter."""
    words = {
        word
        for asked in questions
        for word in (asked.word, *asked.slot.before, *asked.slot.after, *asked.candidates)
    }
    workspace.database.rows(
        """CREATE OR REPLACE TEMP TABLE _hot_embeddings AS FROM _embeddings
        WHERE _model = ? AND (NOT ? OR _word IN (SELECT unnest(?)))""",
        [method.trained, all(asked.candidates for asked in questions), sorted(words)],
    )


def uses_fit(workspace: Workspace, method: Method) -> bool:
    return workspace.kind == "masked" and method.name in ("default", "context-only")


def _group(workspace: Workspace, group: list[Question], method: Method) -> list[pl.DataFrame]:
    database, headword = workspace.database, Headword(group[0].word, [group[0].word])

    def scores(ranking: rankings.Ranking, hot: bool = False) -> pl.DataFrame:
        query = fill("SELECT word, score FROM :scores", scores=ranking.scores(hot))
        if method.family == "latent":
            held = fill("SELECT * FROM _hot_embeddings")
            query = query.with_("_embeddings", as_=held, materialized=False)
        return database.frame(render(query))

    if method.name == "random":
        return [_shuffled(asked) for asked in group]
    contexts = [
        Context(asked.word, list(asked.slot.before), list(asked.slot.after)) for asked in group
    ]
    if not method.in_context:
        wanted = sorted({word for asked in group for word in asked.candidates})
        return [scores(rankings.Ranking(headword, method, candidates=wanted or None))] * len(group)
    if method.family == "latent":
        return [
            scores(rankings.Ranking(headword, method, context, candidates=asked.candidates or None))
            for asked, context in zip(group, contexts, strict=True)
        ]

    given = all(asked.item.vector for asked in group)
    fits = None
    if uses_fit(workspace, method) and not given:
        fits = workspace.fits(
            [asked.slot for asked in group], [asked.candidates for asked in group]
        )
    if fits is not None and method.name == "context-only":
        return [frame.select("word", score="masked") for frame in _frames(fits)]
    vectors = _vectors(workspace, group, method.settings.get("query_fillers", QUERY_FILLERS))
    if method.name == "context-only":
        return [frame.select("word", score="logprob") for frame in _frames(vectors)]

    hot = method.family in ("default", "substitutes")
    if hot:
        workspace.heat(rankings.hot_tables(headword, method))
    asked_table = pa.table({"_query": pa.array(range(len(group)), pa.int32()), "_vector": vectors})
    if hot and fits is None:
        source = rankings.steps("_averaged", headword, "_asked_all", method, None, True)
        with database.table_of("_asked_all", asked_table):
            rows = database.frame(render(fill("SELECT * FROM :source", source=source)))
        return [
            rows.filter(pl.col("_query") == index).drop("_query") for index in range(len(group))
        ]
    found = []
    for index, context in enumerate(contexts):
        row, ranking = asked_table.slice(index, 1), rankings.Ranking(headword, method, context)
        ranking.vector = fill("(SELECT _vector FROM _asked_all)")
        if fits is not None:
            row, ranking.fit = (
                row.append_column("_fit", fits.slice(index, 1)),
                fill("(SELECT _fit FROM _asked_all)"),
            )
        with database.table_of("_asked_all", row):
            found.append(scores(ranking, hot))
    return found


def _vectors(workspace: Workspace, group: list[Question], top: int) -> pa.Array:
    if not all(asked.item.vector for asked in group):
        return workspace.vectors([asked.slot for asked in group], top)
    ranked = (
        sorted((asked.item.vector or {}).items(), key=lambda entry: -entry[1]) for asked in group
    )
    return pa.array(list(ranked), VECTOR)


def _frames(lists: pa.Array) -> list[pl.DataFrame]:
    return [pl.DataFrame(pa.Table.from_struct_array(entries.values)) for entries in lists]


def _shuffled(asked: Question) -> pl.DataFrame:
    chance = random.Random(asked.item.id)
    return pl.DataFrame(
        [(word, chance.random()) for word in asked.candidates], SCORES, orient="row"
    )
