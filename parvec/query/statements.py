"""Every statement of the language. The parser, the help and the completion all read this table."""

from collections.abc import Callable
from typing import NamedTuple

from parvec.errors import ParvecError
from parvec.progress import log
from parvec.query import (
    change,
    changes,
    collocates,
    contexts,
    entry,
    keywords,
    labels,
    senses,
    similarity,
    words,
)
from parvec.query.parser import parse
from parvec.query.plan import Plan
from parvec.query.question import Lookup
from parvec.query.rankers.ranker import Ranker, Unsuited
from parvec.query.rankers.registry import choose_ranker, warn_of_idle_settings
from parvec.query.sql import settings_in
from parvec.query.syntax import Statement


class Kind(NamedTuple):
    compile: Callable[[Statement, Ranker, Lookup], Plan]
    meaning: str
    clauses: str  # separated by commas; every statement also takes INTO
    examples: tuple[str, ...]
    takes_targets: bool = True
    may_list_words: bool = False  # before its clauses, though it needs no target
    own_settings: tuple[str, ...] = ()
    fixed_weights: bool = False  # it weighs vectors in one way, so takes only its own settings

    @property
    def keywords(self) -> list[str]:
        return [*filter(None, self.clauses.split(", ")), "INTO"]


_TAX = '"Congress has the power to tax"'
STATEMENTS = {
    "PARAPHRASE": Kind(
        words.paraphrase,
        "the words that could stand for a word, in a sentence or in general",
        "IN, SENSE, TOP, WHERE, USING, WITH, AS LEMMAS",
        (f"PARAPHRASE power IN {_TAX}", "PARAPHRASE LEMMA power WHERE year >= 1950 TOP 5"),
        own_settings=("k", "contexts"),
    ),
    "SUBSTITUTES": Kind(
        words.substitutes,
        "what the language model would put in a slot",
        "FOR, IN, TOP, USING, WITH, AS LEMMAS",
        ('SUBSTITUTES IN "the __ of the people"', f"SUBSTITUTES FOR power IN {_TAX}"),
        takes_targets=False,
    ),
    "RANK": Kind(
        words.rank,
        "your own candidates, in order",
        "FOR, IN, SENSE, TOP, WHERE, USING, WITH, AS LEMMAS",
        (f"RANK authority, energy FOR power IN {_TAX}",),
        own_settings=("k", "contexts"),
    ),
    "CONTEXTS": Kind(
        contexts.contexts,
        "the lines in which a word occurs",
        "MATCHING, NEAR, LIKE, FITTING, SENSE, TOP, OFFSET, SAMPLE, SHOW, SORT, AROUND, WHERE, USING, WITH",
        (
            "CONTEXTS power SHOW president, year SAMPLE 5",
            f"CONTEXTS power LIKE {_TAX} TOP 5",
            "CONTEXTS power FITTING authority TOP 5",
            """CONTEXTS MATCHING '[lemma="take"] []{0,3} "interest"' SORT right""",
            "CONTEXTS power NEAR executive WITH window = 3",
            "CONTEXTS #1234 AROUND 2",
        ),
        own_settings=("k", "contexts", "window", "side"),
    ),
    "COLLOCATES": Kind(
        collocates.collocates,
        "the words that keep a word company, by logDice",
        "MATCHING, BY, SENSE, TOP, WHERE, WITH, AS LEMMAS",
        ("COLLOCATES power", "COLLOCATES LEMMA power AS LEMMAS WITH window = 1, side = left"),
        own_settings=("window", "side", "min_count", "k", "contexts"),
        fixed_weights=True,
    ),
    "KEYWORDS": Kind(
        keywords.keywords,
        "the words that are typical of the second of two groups of documents",
        "BETWEEN, FOR, SENSE, TOP, WHERE, WITH, AS LEMMAS",
        ("KEYWORDS BETWEEN (year < 1900) AND (year >= 1950)",),
        takes_targets=False,
        own_settings=("min_count", "k", "contexts"),
        fixed_weights=True,
    ),
    "SIMILARITY": Kind(
        similarity.similarity,
        "how alike two words are, or two uses of one",
        "IN, SENSE, WHERE, USING, WITH",
        ("SIMILARITY power, authority", f'SIMILARITY power IN {_TAX} AND "a great naval power"'),
        own_settings=("k", "contexts"),
    ),
    "SENSES": Kind(
        senses.senses,
        "the senses of a word, or of one use of it",
        "IN, BY, SENSE, TOP, WHERE, USING, WITH",
        ("SENSES power", f"SENSES power IN {_TAX}", "SENSES power BY year // 50 WITH k = 3"),
        own_settings=("k", "contexts"),
        fixed_weights=True,
    ),
    "ENTRY": Kind(
        entry.entry,
        "a dictionary entry: each sense with its share, substitutes, collocates and examples",
        "BY, SENSE, SHOW, TOP, WHERE, WITH",
        (
            "ENTRY power INTO 'power.html'",
            "ENTRY LEMMA power BY year // 50 * 50 SHOW president, year",
        ),
        own_settings=("k", "contexts", "window"),
        fixed_weights=True,
    ),
    "LABEL": Kind(
        labels.label,
        "names a sense, or some lines of a word; the other lines follow",
        "IN, SENSE, WHERE, AS, GLOSS, WITH",
        (
            'LABEL power SENSE 1 AS "authority" GLOSS "the right to act"',
            """LABEL power WHERE before ILIKE '%naval ' AS "nation\"""",
            'LABEL power IN #1234, #5678 AS "energy"',
            'LABEL power SENSE "nation" AS NULL',
        ),
        own_settings=("k", "contexts"),
        fixed_weights=True,
    ),
    "UNDO": Kind(labels.undo, "takes back your last LABEL", "", ("UNDO",), takes_targets=False),
    "REVIEW": Kind(
        labels.review,
        "the lines whose labels would teach most",
        "SENSE, TOP, WHERE, WITH",
        ("REVIEW power TOP 5",),
        own_settings=("k", "contexts"),
        fixed_weights=True,
    ),
    "CHANGE": Kind(
        change.change,
        "how the meaning of a word differs between groups of documents",
        "BY, AGAINST, SENSE, WHERE, WITH",
        ("CHANGE power BY year // 50", "CHANGE power BY year // 50 AGAINST previous"),
        own_settings=("shuffles", "contexts", "unit", "k"),
        fixed_weights=True,
    ),
    "CHANGES": Kind(
        changes.changes,
        "the words whose meaning differs most between two groups of documents",
        "BETWEEN, TOP, WHERE, WITH",
        (
            "CHANGES BETWEEN (year < 1900) AND (year >= 1950)",
            "CHANGES power, state BETWEEN (year < 1900) AND (year >= 1950)",
        ),
        takes_targets=False,
        may_list_words=True,
        own_settings=("min_contexts", "contexts", "screen", "names", "unit"),
        fixed_weights=True,
    ),
    "VECTORIZE": Kind(
        words.vectorize, "computes the vectors of words now", "", ("VECTORIZE power, authority",)
    ),
}
VERBS = list(STATEMENTS)


def parse_statement(text: str, verb: str) -> Statement:
    kind = STATEMENTS[verb]
    try:
        return parse(text, verb, kind.takes_targets, kind.keywords, kind.examples[0])
    except ParvecError as without_list:
        if not kind.may_list_words:
            raise
        try:
            return parse(text, verb, True, kind.keywords, kind.examples[0])
        except ParvecError as with_list:  # the reading that got further is the one that was meant
            raise max(without_list, with_list, key=lambda error: error.span or ()) from None


def compile_statement(statement: Statement, lookup: Lookup) -> Plan:
    kind = STATEMENTS[statement.verb]
    ranker = choose_ranker(statement.using, statement.settings, kind.own_settings)
    if kind.fixed_weights and not ranker.needs_learnt_word:
        for name, _, _ in statement.settings:
            if name.text.lower() not in kind.own_settings:
                hint = f"it takes {', '.join(kind.own_settings)}"
                raise ParvecError(f"{statement.verb} has no setting {name.text}", hint, name.span)
    try:
        plan = kind.compile(statement, ranker, lookup)
    except Unsuited:
        span = statement.using.span if statement.using else None
        raise ParvecError(f"{statement.verb} cannot use {ranker.name} here", span=span) from None
    if statement.using and not plan.uses_method:
        log.warning("USING %s has no effect here", ranker.name)
    if statement.where and not plan.uses_where:
        log.warning("WHERE has no effect here: it picks contexts, and %s uses none", ranker.name)
    if ranker.given:
        later = {"contexts"} if plan.then else set()  # it is for the plan that follows
        warn_of_idle_settings(ranker, settings_in(plan.query) | later, lookup)
    return plan
