"""The examples of an entry's senses: people's choices, the corpus's best lines, and a dictionary's."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from parvec.schema.steps import Quotation
from parvec.senses.examples import Candidate, pick
from parvec.senses.history import History

_EXAMPLE = {"context_id": pl.Int64} | dict.fromkeys(
    ("before", "target", "after", "source", "origin"), pl.String
)
EXAMPLES = pl.List(pl.Struct(_EXAMPLE))
_CANDIDATES = 60  # of a sense


def candidate_lines(lines: pl.DataFrame, history: History, count: int) -> pl.DataFrame:
    """The chosen lines, and each sense's most typical ones. A label counts in a line's favour."""
    chosen, rejected = (
        [line for line, choice in history.choices.items() if choice.is_example is verdict]
        for verdict in (True, False)
    )
    worth = pl.col("typicality") * pl.when(origin="person").then(1.15).otherwise(1)
    is_typical = pl.int_range(pl.len()).over("sense") < max(_CANDIDATES, 3 * count)
    return (
        lines.filter(~pl.col("context_id").is_in(rejected))
        .select("context_id", "sense", "origin", worth=worth.fill_null(0).clip(0.01))
        .sort(-pl.col("worth"), "context_id")
        .filter(is_typical | pl.col("context_id").is_in(chosen))
    )


def examples_of(
    sense: Mapping[str, Any], history: History, count: int
) -> list[dict[str, Any]] | None:
    """`sense` has a `sense_id`, and the `candidates` and `collocates` that the corpus gives it."""
    lines = {line["context_id"]: line for line in sense.get("candidates") or ()}
    candidates = {n: Candidate(*(line[f] for f in Candidate._fields)) for n, line in lines.items()}
    choices = {n: choice for n, choice in history.choices.items() if choice.is_example}
    chosen = [candidates[line] for line in choices if line in candidates]
    collocates = [collocate["word"] for collocate in sense.get("collocates") or ()]
    examples = []
    for line in pick(list(candidates.values()), chosen, collocates, count):
        own = lines[line.context_id]
        short = choices[line.context_id].shortened if line in chosen else None
        examples.append({**own, **(short or {}), "source": own["source"]})
    shown = set(map(_text, examples))
    for example in _of_dictionary(history, sense["sense_id"]):
        if len(examples) < count and _text(example) not in shown:
            examples.append({"context_id": None, **example, "origin": "dictionary"})
    return [{field: example[field] for field in _EXAMPLE} for example in examples] or None


def _of_dictionary(history: History, sense_id: str) -> Iterator[Quotation]:
    for definition in history.definitions.values():
        if history.standing(definition.sense_id) == sense_id:
            yield from definition.examples


def _text(example: Mapping[str, Any]) -> str:
    return " ".join((example["before"] + example["target"] + example["after"]).split())
