"""Compiles SIMILARITY."""

from parvec.errors import ParvecError
from parvec.query import samples, user_sql
from parvec.query.plan import Plan
from parvec.query.question import Context, Headword, Lookup, Question
from parvec.query.rankers.ranker import Ranker
from parvec.query.syntax import Statement, Target


def similarity(statement: Statement, ranker: Ranker, lookup: Lookup) -> tuple[Plan, list[Context]]:
    """The plan for `score`, and the two uses, if it is uses that are compared."""
    targets, references = statement.targets, statement.contexts
    if (len(targets), len(references)) not in ((2, 0), (1, 2), (2, 2)):
        raise ParvecError(
            "SIMILARITY compares two words, or one word in two sentences",
            'as in: SIMILARITY coach, trainer or SIMILARITY coach IN "..." AND "..."',
        )
    if references and statement.where:
        raise ParvecError(
            "WHERE picks contexts, and two sentences need none", span=statement.where.span
        )
    pair = [targets[0], targets[-1]]
    contexts = [
        lookup.locate(target, reference, ranker.needs_vector)
        for target, reference in zip(pair, references, strict=False)
    ]
    ranker = ranker.suited_to(contexts[0] if contexts else None, lookup)
    if ranker.trained:
        lookup.require_trained(ranker.trained)

    if statement.sense and (contexts or not ranker.needs_contexts):
        raise ParvecError("SENSE picks contexts of the first word, and this question uses none")
    if contexts:
        uses = (_use(*use, ranker, lookup) for use in zip(pair, contexts, strict=True))
        return Plan(ranker.similarity(*uses)), contexts
    headwords = [lookup.headword(target) for target in pair]
    where = user_sql.read(statement.where, lookup)
    both = [
        samples.sample(headwords[0], ranker, lookup, where, statement.sense),
        samples.sample(headwords[1], ranker, lookup, where),
    ]
    questions = [Question(sample.headword, among=sample.among) for sample in both]
    for question in questions:
        ranker.check(question, lookup)
    query = ranker.similarity(*questions)
    if ranker.needs_contexts:
        words = [target for headword in headwords for target in headword.targets]
        return Plan(query, words, drawn=[draw for sample in both for draw in sample.draws]), []
    return Plan(query, uses_where=False), []


def _use(target: Target, context: Context, ranker: Ranker, lookup: Lookup) -> Question:
    if not ranker.needs_learnt_word:  # the sentences are compared, so the corpus may lack the word
        return Question(Headword(str(context.word), [str(context.word)]), context)
    question = Question(lookup.headword_at(target, context), context)
    ranker.check(question, lookup)
    return question
