"""Every statement of the language. The parser, the help and the completion all read this table."""

from typing import NamedTuple

from parvec.errors import ParvecError
from parvec.query.parser import parse
from parvec.query.syntax import Statement


class Kind(NamedTuple):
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
        "the words that could stand for a word, in a sentence or in general",
        "IN, SENSE, TOP, WHERE, USING, WITH, AS LEMMAS",
        (f"PARAPHRASE power IN {_TAX}", "PARAPHRASE LEMMA power WHERE year >= 1950 TOP 5"),
        own_settings=("k", "contexts"),
    ),
    "SUBSTITUTES": Kind(
        "what the language model would put in a slot",
        "FOR, IN, TOP, USING, WITH, AS LEMMAS",
        ('SUBSTITUTES IN "the __ of the people"', f"SUBSTITUTES FOR power IN {_TAX}"),
        takes_targets=False,
    ),
    "RANK": Kind(
        "your own candidates, in order",
        "FOR, IN, SENSE, TOP, WHERE, USING, WITH, AS LEMMAS",
        (f"RANK authority, energy FOR power IN {_TAX}",),
        own_settings=("k", "contexts"),
    ),
    "CONTEXTS": Kind(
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
        "the words that keep a word company, by logDice",
        "MATCHING, BY, SENSE, TOP, WHERE, WITH, AS LEMMAS",
        ("COLLOCATES power", "COLLOCATES LEMMA power AS LEMMAS WITH window = 1, side = left"),
        own_settings=("window", "side", "min_count", "k", "contexts"),
        fixed_weights=True,
    ),
    "KEYWORDS": Kind(
        "the words that are typical of the second of two groups of documents",
        "BETWEEN, FOR, SENSE, TOP, WHERE, WITH, AS LEMMAS",
        ("KEYWORDS BETWEEN (year < 1900) AND (year >= 1950)",),
        takes_targets=False,
        own_settings=("min_count", "k", "contexts"),
        fixed_weights=True,
    ),
    "SIMILARITY": Kind(
        "how alike two words are, or two uses of one",
        "IN, SENSE, WHERE, USING, WITH",
        ("SIMILARITY power, authority", f'SIMILARITY power IN {_TAX} AND "a great naval power"'),
        own_settings=("k", "contexts"),
    ),
    "SENSES": Kind(
        "the senses of a word, or of one use of it",
        "IN, BY, SENSE, AFRESH, TOP, WHERE, USING, WITH",
        ("SENSES power", f"SENSES power IN {_TAX}", "SENSES power BY year // 50 WITH k = 3"),
        own_settings=("k", "contexts"),
        fixed_weights=True,
    ),
    "ENTRY": Kind(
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
        "names a sense, or some lines of a word; the other lines follow",
        "IN, SENSE, WHERE, AS, GLOSS, SPLIT, WAS, WITH",
        (
            'LABEL power SENSE 1 AS "authority" GLOSS "the right to act"',
            """LABEL power WHERE before ILIKE '%naval ' AS "nation\"""",
            'LABEL power IN #1234, #5678 AS "energy"',
            'LABEL power SENSE "nation" AS NULL',
        ),
        own_settings=("k", "contexts"),
        fixed_weights=True,
    ),
    "EDIT": Kind(
        "finishes an entry: the order of its senses, their parts of speech, and its examples",
        "SENSE, POSITION, POS, EXCLUDE, INCLUDE, IN, CHOOSE, REJECT, RESET",
        (
            "EDIT power SENSE 1 POS noun",
            "EDIT power SENSE 2 POSITION 1",
            "EDIT power SENSE 2 EXCLUDE",
            'EDIT power IN #1234 CHOOSE "Congress has the power … to tax."',
        ),
    ),
    "UNDO": Kind("takes back your last step, or another", "STEP", ("UNDO",), takes_targets=False),
    "REDO": Kind("takes a step again that was undone", "STEP", ("REDO",), takes_targets=False),
    "REVIEW": Kind(
        "the lines whose labels would teach most",
        "SENSE, TOP, WHERE, WITH",
        ("REVIEW power TOP 5",),
        own_settings=("k", "contexts"),
        fixed_weights=True,
    ),
    "CHANGE": Kind(
        "how the meaning of a word differs between groups of documents",
        "BY, AGAINST, SENSE, WHERE, WITH",
        ("CHANGE power BY year // 50", "CHANGE power BY year // 50 AGAINST previous"),
        own_settings=("contexts", "unit", "k"),
        fixed_weights=True,
    ),
    "CHANGES": Kind(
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
    "VECTORIZE": Kind("computes the vectors of words now", "", ("VECTORIZE power, authority",)),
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
