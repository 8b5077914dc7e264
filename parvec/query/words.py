"""Compiles the statements whose rows are words: PARAPHRASE, RANK, SUBSTITUTES and VECTORIZE."""

from dataclasses import replace

from parvec.errors import ParvecError
from parvec.query import samples, user_sql
from parvec.query.plan import Plan
from parvec.query.question import Lookup, Question
from parvec.query.rankers.ranker import Ranker
from parvec.query.ranking import Listing, Ranking, allowed, alone, with_written
from parvec.query.samples import Sample
from parvec.query.sql import call, fill, limited
from parvec.query.syntax import Statement, Target

DEFAULT_TOP = 10


def only_target(statement: Statement) -> Target:
    if not statement.targets:
        raise ParvecError(f"{statement.verb} needs a word", "name it before MATCHING")
    if len(statement.targets) > 1:
        raise ParvecError(
            f"{statement.verb} takes one word", "ask about each in turn", statement.targets[1].span
        )
    return statement.targets[0]


def pose(
    statement: Statement, target: Target, ranker: Ranker, lookup: Lookup, may_lack: bool = False
) -> tuple[Ranker, Question]:
    """The statement's headword and context, and the ranker that suits them."""
    if len(statement.contexts) > 1:
        raise ParvecError(f"{statement.verb} takes one sentence", span=statement.contexts[1].span)
    context = None
    if statement.contexts:
        context = lookup.locate(target, statement.contexts[0], ranker.needs_vector)
    headword = lookup.headword_at(target, context, may_lack) if context else lookup.headword(target)
    question = Question(headword, context if ranker.in_context else None)
    ranker = ranker.suited_to(question.context, lookup)
    if ranker.trained:
        lookup.require_trained(ranker.trained)
    ranker.check(question, lookup)
    return ranker, question


def ranking_of(statement: Statement, ranker: Ranker, lookup: Lookup) -> Ranking:
    """What PARAPHRASE asks. An item of a file is asked as such a statement."""
    return _paraphrasing(statement, ranker, lookup)[0]


def _paraphrasing(statement: Statement, ranker: Ranker, lookup: Lookup) -> tuple[Ranking, Sample]:
    target = only_target(statement)
    ranker, question, sample = _pose_among(statement, target, ranker, lookup)
    headword = question.headword
    left_out = sorted({headword.name, lookup.word(target), *headword.targets})
    listing = Listing(left_out, None, statement.top or DEFAULT_TOP, statement.as_lemmas)
    return Ranking(ranker, question, listing), sample


def _pose_among(
    statement: Statement, target: Target, ranker: Ranker, lookup: Lookup
) -> tuple[Ranker, Question, Sample]:
    needs_lines = statement.where or statement.sense or not (lookup.can_fit and ranker.in_context)
    ranker, question = pose(statement, target, ranker, lookup, may_lack=not needs_lines)
    if ranker.needs_contexts:
        where = user_sql.read(statement.where, lookup)
        sample = samples.sample(question.headword, ranker, lookup, where, statement.sense)
        return ranker, replace(question, among=sample.among), sample
    if statement.where:
        raise ParvecError(
            f"WHERE picks contexts, and {ranker.name} uses none", span=statement.where.span
        )
    if statement.sense:
        raise ParvecError(f"SENSE picks contexts, and {ranker.name} uses none")
    return ranker, question, Sample(question.headword)


def _plan(ranking: Ranking, sample: Sample) -> Plan:
    ranker, question = ranking.ranker, ranking.question
    if not ranker.needs_contexts:
        return Plan(alone(ranking), ranking=ranking)
    targets, basis = question.headword.targets, sample.basis(ranker.setting("reliable"))
    return Plan(alone(ranking), targets, drawn=sample.draws, basis=basis, ranking=ranking)


def paraphrase(statement: Statement, ranker: Ranker, lookup: Lookup) -> Plan:
    return _plan(*_paraphrasing(statement, ranker, lookup))


def rank(statement: Statement, ranker: Ranker, lookup: Lookup) -> Plan:
    if statement.owner is None:
        raise ParvecError(
            "RANK needs FOR and a word", 'as in: RANK bus, trainer FOR coach IN "..."'
        )
    for candidate in statement.targets:
        if candidate.lemma:
            raise ParvecError(
                "a candidate cannot be a LEMMA", "add AS LEMMAS instead", candidate.span
            )
    candidates = list(dict.fromkeys(lookup.word(target) for target in statement.targets))
    ranker, question, sample = _pose_among(statement, statement.owner, ranker, lookup)
    # A lemma needs the scores of all its forms. A fit has those beside its candidates'.
    if ranker.needs_fit or not statement.as_lemmas:
        question = replace(question, candidates=candidates)
    listing = Listing([], candidates, statement.top, statement.as_lemmas)
    return _plan(Ranking(ranker, question, listing), sample)


def substitutes(statement: Statement, ranker: Ranker, lookup: Lookup) -> Plan:
    if len(statement.contexts) != 1:
        raise ParvecError(
            "SUBSTITUTES needs IN and one sentence", 'as in: SUBSTITUTES IN "I __ my phone"'
        )
    context = lookup.locate(statement.owner, statement.contexts[0])
    settings = ranker.chosen("weights", "shift", "keep_target")
    fillers = call("_substitutes", context.vector(), headword=context.word, **settings)
    rows = fill(
        """SELECT word, logprob, weight FROM :source
        WHERE NOT (list_contains(:left_out, word) OR _is_class(word))""",
        source=allowed(fillers, ranker, context.word),
        left_out=[context.word or ""],
    )
    if statement.as_lemmas:
        rows = fill(
            """SELECT _lemma AS word, max(logprob) AS logprob, max_by(weight, logprob) AS weight
            FROM :rows JOIN _words ON _word = word
            WHERE _lemma NOT IN (SELECT _lemma FROM _words WHERE _word = :target) GROUP BY _lemma""",
            rows=rows,
            target=context.word or "",
        )
    rows = rows.order_by("logprob DESC", "word", dialect="duckdb")
    presets = settings.keys() - set(ranker.given)  # all that a method can mean here
    best = limited(rows, statement.top or DEFAULT_TOP)
    return Plan(with_written(best, "logprob"), uses_method=bool(presets))


def vectorize(statement: Statement, ranker: Ranker, lookup: Lookup) -> Plan:
    targets = list(
        dict.fromkeys(t for target in statement.targets for t in lookup.headword(target).targets)
    )
    query = fill(
        """SELECT word, count(_context) AS contexts, _as_written(word) AS written
        FROM (SELECT unnest(:targets) AS word) LEFT JOIN _stored(:targets) ON _target = word
        GROUP BY word ORDER BY list_position(:targets, word)""",
        targets=targets,
    )
    return Plan(query, vectors=targets)
