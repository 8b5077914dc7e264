"""Hands a statement to its handler, with the method and the settings that it names."""

from collections.abc import Callable

from parvec.engine.methods import choose_ranker, warn_of_idle_settings
from parvec.engine.resolver import Resolver
from parvec.engine.statements import (
    change,
    changes,
    edit,
    entry,
    label,
    review,
    senses,
    similarity,
    undo,
)
from parvec.errors import ParvecError
from parvec.progress import log, without_notes
from parvec.query import collocates, contexts, keywords, lines, user_sql, words
from parvec.query.plan import Plan
from parvec.query.rankers.ranker import Ranker, Unsuited
from parvec.query.sql import fill, settings_in
from parvec.query.statements import STATEMENTS
from parvec.query.syntax import Statement

HANDLERS: dict[str, Callable[[Statement, Ranker, Resolver], Plan]] = {
    "PARAPHRASE": words.paraphrase,
    "SUBSTITUTES": words.substitutes,
    "RANK": words.rank,
    "VECTORIZE": words.vectorize,
    "CONTEXTS": contexts.contexts,
    "COLLOCATES": collocates.collocates,
    "KEYWORDS": keywords.keywords,
    "SIMILARITY": similarity.similarity,
    "SENSES": senses.senses,
    "ENTRY": entry.entry,
    "LABEL": label.label,
    "EDIT": edit.edit,
    "UNDO": undo.undo,
    "REDO": undo.redo,
    "REVIEW": review.review,
    "CHANGE": change.change,
    "CHANGES": changes.changes,
}


def handle(statement: Statement, resolver: Resolver) -> Plan:
    kind = STATEMENTS[statement.verb]
    ranker = choose_ranker(statement.using, statement.settings, kind.own_settings)
    if kind.fixed_weights and not ranker.needs_learnt_word:
        for name, _, _ in statement.settings:
            if name.text.lower() not in kind.own_settings:
                hint = f"it takes {', '.join(kind.own_settings)}"
                raise ParvecError(f"{statement.verb} has no setting {name.text}", hint, name.span)
    _tag_lines(statement, resolver)
    try:
        plan = HANDLERS[statement.verb](statement, ranker, resolver)
    except Unsuited:
        span = statement.using.span if statement.using else None
        raise ParvecError(f"{statement.verb} cannot use {ranker.name} here", span=span) from None
    if statement.using and not plan.uses_method:
        log.warning("USING %s has no effect here", ranker.name)
    if statement.where and not plan.uses_where:
        log.warning("WHERE has no effect here: it picks contexts, and %s uses none", ranker.name)
    if ranker.given:
        used = settings_in(plan.query) | set(plan.used_settings)
        if statement.sense is not None:
            used |= {"k", "contexts"}
        warn_of_idle_settings(ranker, used, resolver)
    return plan


def _tag_lines(statement: Statement, resolver: Resolver) -> None:
    """A condition on `pos` needs that of every line of the statement's words that it could pass."""
    parts = [part for part in (statement.where, statement.by, statement.against) if part]
    if not any("pos" in part.text.lower() for part in parts):
        return
    with without_notes(or_warnings=True):  # the handler gives them
        asks = any("pos" in user_sql.expression(part, resolver).line_columns for part in parts)
        where = user_sql.read(statement.where, resolver)
        targets = [statement.owner] if statement.owner else statement.targets
        known = (t for t in targets if t.lemma or resolver.occurs(resolver.word(t)))
        headwords = [resolver.headword(target) for target in known if asks]
    if asks and not targets:
        resolver.warn_if_untagged()
    for headword in headwords:
        passing = fill(
            "SELECT context_id FROM :lines SEMI JOIN :documents USING (document_id)",
            lines=lines.lines(headword),
            documents=lines.documents(where=where),
        )
        resolver.tag(headword, passing)
