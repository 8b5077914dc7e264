"""Asks whether the two uses of each pair of MCL-WiC have one sense, and scores that against people's."""

import json

import numpy as np

from parvec.errors import UsageError
from parvec.evaluate.evaluation import Evaluation, Measures
from parvec.senses.occurrences import chance_of_one_sense
from parvec.text.files import Source
from parvec.text.slots import Place

_HINT = "give a file of MCL-WiC, such as dev.en-en.data, with its .gold beside it"


def run_same_sense(run: Evaluation) -> Measures:
    from sklearn.metrics import roc_auc_score

    if run.ranker.given:
        raise UsageError(f"the same-sense task has no setting {run.ranker.given[0]}")
    ids, places, gold = _read(run.data)
    embeddings = run.engine.operations.encodings.of_new(places).embeddings
    same = chance_of_one_sense(embeddings[::2], embeddings[1::2])
    run.save(
        [
            {"id": name, "gold": is_same, "same": chance}
            for name, is_same, chance in zip(ids, gold, same.tolist(), strict=True)
        ]
    )
    return {
        "accuracy": 100 * float(np.mean((same > 0.5) == gold)),
        "AUC": 100 * roc_auc_score(gold, same) if len(set(gold)) > 1 else np.nan,
        "Brier score": 100 * float(np.mean((same - gold) ** 2)),
        "scored": len(ids),
    }


def _read(data: Source) -> tuple[list[str], list[Place], list[bool]]:
    """The pairs' ids, their uses one after the other, and people's answers."""
    with data.text() as uses, Source.of(str(data.path.with_suffix(".gold"))).text() as answers:
        try:
            pairs = json.load(uses)
            gold = {answer["id"]: answer["tag"] == "T" for answer in json.load(answers)}
            places = [
                Place(pair[f"sentence{n}"], int(pair[f"start{n}"]), int(pair[f"end{n}"]))
                for pair in pairs
                for n in (1, 2)
            ]
            ids = [pair["id"] for pair in pairs]
            known = [gold[name] for name in ids]
        except (ValueError, KeyError, TypeError) as error:
            raise data.error(
                f"this is not in MCL-WiC's layout ({error!r:.80})", hint=_HINT
            ) from None
    if not ids:
        raise data.error("it has no pairs", hint=_HINT)
    return ids, places, known
