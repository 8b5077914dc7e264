"""Asks many items as statements, after checking them all."""

from collections.abc import Sequence
from typing import NamedTuple

from parvec.engine.engine import Engine
from parvec.engine.methods import warn_of_idle_settings
from parvec.engine.resolver import Resolver, neighbours
from parvec.errors import ParvecError, Span
from parvec.models.protocol import Slot
from parvec.progress import counted, log, some_of
from parvec.query.question import Headword
from parvec.query.rankers.ranker import Ranker
from parvec.query.ranking import Ranking, alone
from parvec.query.sql import Sql, settings_in
from parvec.query.syntax import Reference, Statement, Target
from parvec.query.words import ranking_of


class Request(NamedTuple):
    id: str
    word: str
    sentence: Reference


class ItemResolver(Resolver):
    """Where a statement would be refused for what the corpus lacks, an item is answered as well
    as can be. Warnings about such items come once, for the whole file.
    """

    def _require_word(self, word: str, span: Span | None) -> None:
        pass

    def _note_form(self, found: str, word: str, chosen: str) -> None:
        pass

    def _note_lacking(self, word: str) -> None:
        pass

    def _check_surroundings(self, slot: Slot) -> None:
        pass

    def require_learnt(self, name: str, headword: Headword, words: Sql, hint: str) -> None:
        pass


def pose_all(
    engine: Engine,
    requests: Sequence[Request | ParvecError],
    ranker: Ranker,
    top: int | None = None,
    skip_bad: bool | None = None,
) -> dict[int, Ranking]:
    """The ranking of each good request, by its index. Some may be known to be bad already.

    `skip_bad` is None where the user has no such option.
    """
    resolver = ItemResolver(engine.operations)
    engine.database.manifest.require_text()
    if ranker.trained:
        resolver.require_trained(ranker.trained)
    rankings, faults = {}, []
    for index, request in enumerate(requests):
        if isinstance(request, ParvecError):
            faults.append(request)
            continue
        statement = Statement("PARAPHRASE", targets=[Target(request.word)], top=top)
        statement.contexts = [request.sentence]
        try:
            rankings[index] = ranking_of(statement, ranker, resolver)
        except ParvecError as error:
            faults.append(ParvecError(f"item {request.id}: {error.reason}", error.hint))
    if faults and not skip_bad:
        raise refusal(faults, can_skip=skip_bad is not None)
    for fault in faults:
        log.warning("skipped %s", fault.reason)
    if rankings:
        ids = {i: request.id for i, request in enumerate(requests) if isinstance(request, Request)}
        _warn_of_unread(engine, {ids[index]: ranking for index, ranking in rankings.items()})
        _warn_of_settings(next(iter(rankings.values())), resolver)
    return rankings


def refusal(faults: Sequence[ParvecError], can_skip: bool = False) -> ParvecError:
    """One error that names every bad item."""
    hints = list(dict.fromkeys(fault.hint for fault in faults if fault.hint))[:3]
    hints += ["--skip-bad (skip_bad=True in Python) answers the other items"] * can_skip
    reasons = [fault.reason for fault in faults]
    heading = [f"{len(faults):,} items are bad:"] * (len(faults) > 1)
    return ParvecError("\n  ".join([*heading, *reasons]), "; ".join(hints) or None)


def _warn_of_unread(engine: Engine, rankings: dict[str, Ranking]) -> None:
    near = {
        name: neighbours(context.slot)
        for name, ranking in rankings.items()
        if (context := ranking.question.context) and context.is_new and ranking.ranker.needs_vector
    }
    if not near:
        return
    unknown = engine.calls.model.unknown(sorted({word for some in near.values() for word in some}))
    if unread := [name for name, words in near.items() if unknown.issuperset(words)]:
        log.warning(
            "the model knows no word next to the slot in %s (%s): such answers say little "
            "about their sentences",
            counted(len(unread), "item"),
            some_of(unread),
        )


def _warn_of_settings(ranking: Ranking, resolver: Resolver) -> None:
    used, context = settings_in(alone(ranking)), ranking.question.context
    if ranking.ranker.needs_vector and context and context.is_new:
        used.add("query_fillers")
    warn_of_idle_settings(ranking.ranker, used, resolver)


def warn_of_lacking(engine: Engine, rankings: Sequence[Ranking]) -> None:
    words = {r.question.headword.name for r in rankings if r.ranker.needs_contexts}
    lacking = words and engine.database.rows(
        "SELECT w FROM unnest($1) t(w) ANTI JOIN _stored($1) ON _target = w ORDER BY w",
        [sorted(words)],
    )
    if lacking:
        log.warning(
            "no stored contexts for %s (%s): such items rest on their sentences alone",
            counted(len(lacking), "word"),
            some_of([word for (word,) in lacking]),
        )
