"""Answers SIMILARITY for many pairs of uses, after checking them all."""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from parvec.engine.engine import Engine
from parvec.engine.items import ItemResolver, refusal
from parvec.engine.methods import DEFAULT
from parvec.errors import ParvecError
from parvec.progress import Progress
from parvec.query.question import Context
from parvec.query.similarity import similarity
from parvec.query.sql import Sql, fill, union
from parvec.query.syntax import Reference, Statement, Target
from parvec.senses.occurrences import chance_of_one_sense
from parvec.text.files import Source
from parvec.text.records import table_records
from parvec.text.slots import Place

_COLUMNS = ("word", "first", "second")
_HINT = "a pair has a word, a first and a second sentence, and perhaps an id"
_AT_ONCE = 25  # pairs, whose vectors the model's functions still have when SQL asks for them


def read_pairs(source: Source) -> list[dict[str, Any]]:
    return [record for _, record in table_records(source, _COLUMNS, _HINT)]


def similarities(engine: Engine, pairs: Iterable[Mapping[str, Any]]) -> pl.DataFrame:
    resolver = ItemResolver(engine.operations)
    ids, queries, uses, faults = [], list[Sql](), list[Context](), []
    for number, pair in enumerate(pairs, 1):
        ids.append(str(number if pair.get("id") is None else pair["id"]))
        try:
            plan, both = similarity(_statement(pair), DEFAULT, resolver)
        except ParvecError as error:
            faults.append(ParvecError(f"pair {ids[-1]}: {error.reason}", error.hint))
        else:
            queries.append(fill("SELECT :n AS turn, score FROM :pair", n=number, pair=plan.query))
            uses += both
    if faults:
        raise refusal(faults)
    scores, same = list[float](), list[float]()
    with Progress("Comparing uses", len(ids)) as progress:
        for start in range(0, len(ids), _AT_ONCE):
            slots = [use.slot for use in uses[2 * start : 2 * (start + _AT_ONCE)]]
            places = [Place(*slot[:3]) for slot in slots]
            embeddings = engine.operations.encodings.of_new(places).embeddings
            same += chance_of_one_sense(embeddings[::2], embeddings[1::2]).tolist()
            engine.calls.vectors(slots)
            rows = engine.operations.frame(union(queries[start : start + _AT_ONCE]))
            scores += rows.sort("turn")["score"].to_list()
            progress.advance(len(rows))
    return pl.DataFrame(
        [ids, scores, same],
        {"id": pl.String, "score": pl.Float64, "same": pl.Float64},
        orient="col",
    )


def _statement(pair: Mapping[str, Any]) -> Statement:
    if lacking := [column for column in _COLUMNS if not str(pair.get(column) or "").strip()]:
        raise ParvecError(f"it has no {lacking[0]}", _HINT)
    word, *sentences = (str(pair[column]) for column in _COLUMNS)
    return Statement("SIMILARITY", targets=[Target(word)], contexts=list(map(Reference, sentences)))
