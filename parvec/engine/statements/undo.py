"""UNDO and REDO."""

from parvec.engine.drafts import already_saved, summary
from parvec.engine.ledger import labelled_lines
from parvec.engine.resolver import Resolver
from parvec.progress import log, some_of
from parvec.query.plan import Plan
from parvec.query.rankers.ranker import Ranker
from parvec.query.sql import fill
from parvec.query.syntax import Statement
from parvec.schema.steps import Step


def undo(statement: Statement, ranker: Ranker, resolver: Resolver) -> Plan:
    """The step stays in the ledger, marked as undone."""
    if statement.explain:
        return Plan(fill("SELECT * FROM steps"))
    number, step, later = resolver.operations.ledger.undo(statement.step)
    log.info("took back the labels of %s from %s UTC", some_of(_headwords(step)), step.at)
    if kept := labelled_lines([step]) & labelled_lines(later):
        log.warning(
            "%s of these have been labelled since, and those labels stand", f"{len(kept):,}"
        )
    return _followed(number, step, ranker, resolver)


def redo(statement: Statement, ranker: Ranker, resolver: Resolver) -> Plan:
    if statement.explain:
        return Plan(fill("SELECT * FROM steps"))
    return _followed(*resolver.operations.ledger.redo(statement.step), ranker, resolver)


def _headwords(step: Step) -> list[str]:
    return sorted({entry.headword for entry in step.entries})


def _followed(number: int, step: Step, ranker: Ranker, resolver: Resolver) -> Plan:
    operations = resolver.operations
    with already_saved(number):
        for name in operations.inventories.unrecorded(set(_headwords(step))):
            if (lemma := operations.headwords.named(name)).targets:
                operations.inventories.of(lemma)
        operations.inventories.list_unplaced()
    return Plan.of(summary(step.entries, number), ranker)
