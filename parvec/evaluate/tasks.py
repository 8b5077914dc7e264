"""Every task of `parvec evaluate`."""

from collections.abc import Callable

import polars as pl

from parvec.errors import ParvecError, UsageError
from parvec.evaluate.evaluation import Evaluation, Measures
from parvec.evaluate.run_change import CHANGE_SETTINGS, run_change
from parvec.evaluate.run_dictionary import DICTIONARY_SETTINGS, run_dictionary
from parvec.evaluate.run_labels import run_labels
from parvec.evaluate.run_lexsub import run_lexsub
from parvec.evaluate.run_pseudo_words import run_pseudo_words
from parvec.evaluate.run_same_sense import run_same_sense
from parvec.evaluate.run_senses import SENSE_SETTINGS, run_senses
from parvec.evaluate.run_similarity import run_similarity
from parvec.query.rankers.ranker import Unsuited

TASKS: dict[str, Callable[[Evaluation], Measures]] = {
    "lexsub": run_lexsub,
    "similarity": run_similarity,
    "pseudo-words": run_pseudo_words,
    "senses": run_senses,
    "change": run_change,
    "labels": run_labels,
    "same-sense": run_same_sense,
    "dictionary": run_dictionary,
}
# The tasks that use no ranking method, with the settings that they take.
OWN_SETTINGS = {
    "senses": SENSE_SETTINGS,
    "change": CHANGE_SETTINGS,
    "labels": SENSE_SETTINGS,
    "same-sense": (),
    "dictionary": DICTIONARY_SETTINGS,
}


def evaluate(task: str, run: Evaluation) -> pl.DataFrame:
    if run.vectors and TASKS[task] is not run_lexsub:
        raise ParvecError("--vectors is for the lexsub task")
    if run.dictionary and TASKS[task] is not run_dictionary:
        raise ParvecError("--dictionary is for the dictionary task")
    try:
        measures = TASKS[task](run)
    except Unsuited:
        raise UsageError(f"the {task} task cannot use {run.ranker.name}") from None
    values = pl.Series([float(value) for value in measures.values()]).fill_nan(None)
    return pl.DataFrame({"measure": list(measures), "value": values})
