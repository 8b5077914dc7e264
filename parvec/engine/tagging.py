"""Gives senses to words in sentences that are not in the store, after checking them all."""

from collections.abc import Sequence

import polars as pl

from parvec.engine.engine import Engine
from parvec.engine.items import ItemResolver, Request, refusal
from parvec.errors import ParvecError
from parvec.progress import log, some_of, without_notes
from parvec.query.syntax import Target
from parvec.text.lemmas import all_lemmas
from parvec.text.slots import Place

_COLUMNS = {"id": pl.String, "sense_id": pl.String, "name": pl.String, "confidence": pl.Float64}


def tag(engine: Engine, requests: Sequence[Request | ParvecError], skip_bad: bool) -> pl.DataFrame:
    """An item whose word is in neither the corpus nor a dictionary keeps its row, with no sense."""
    operations, resolver = engine.operations, ItemResolver(engine.operations)
    engine.database.manifest.require_text()
    ids, places, faults = list[str](), list[Place](), []
    rows_of: dict[str, list[int]] = {}
    for request in requests:
        if isinstance(request, ParvecError):
            faults.append(request)
            continue
        try:
            target = Target(request.word, lemma=True)
            slot = resolver.locate(target, request.sentence, needs_vector=False).slot
            headword = _headword(engine, resolver.word(target), request.word)
        except ParvecError as error:
            faults.append(ParvecError(f"item {request.id}: {error.reason}", error.hint))
        else:
            rows_of.setdefault(headword, []).append(len(ids))
            ids.append(request.id)
            places.append(Place(*slot[:3]))
    if faults and not skip_bad:
        raise refusal(faults, can_skip=True)
    for fault in faults:
        log.warning("skipped %s", fault.reason)
    found: list[tuple[object, ...]] = [(each, None, None, None) for each in ids]
    if not found:
        return pl.DataFrame(schema=_COLUMNS)
    uses, lacking = operations.encodings.of_new(places), []
    occurring = operations.headwords.occurring(rows_of)
    for headword, rows in rows_of.items():
        if headword in occurring:
            with without_notes():
                inventory = operations.inventories.of(operations.headwords.named(headword))
            history, classifier = inventory.history, operations.inventories.classifier(inventory)
        elif (history := operations.ledger.history(headword)).texts:
            history, classifier = operations.inventories.by_texts_alone(headword)
        else:
            lacking.append(headword)
            continue
        given = classifier.assign(uses.take(rows))
        for row, sense, confidence in zip(rows, given.senses, given.confidences, strict=True):
            found[row] = ids[row], sense, history.sense(sense).name, float(confidence)
    if lacking:
        log.warning("neither the corpus nor a dictionary has senses of %s", some_of(lacking))
    return pl.DataFrame(found, _COLUMNS, orient="row")


def _headword(engine: Engine, word: str, typed: str) -> str:
    """The corpus may lack this form, though it has others."""
    headwords, ledger = engine.operations.headwords, engine.operations.ledger
    name = headwords.name_for(word, typed)
    names = [name, *all_lemmas(word, engine.database.manifest.text.language)]
    return next((n for n in names if headwords.occurring([n]) or ledger.history(n).texts), name)
