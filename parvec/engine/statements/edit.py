"""EDIT."""

from collections.abc import Iterator

import polars as pl

from parvec.engine.drafts import Draft, clean_name, clean_text
from parvec.engine.resolver import Resolver
from parvec.errors import ParvecError
from parvec.interchange.dictionaries.records import part_of_speech
from parvec.query.plan import Plan
from parvec.query.rankers.ranker import Ranker
from parvec.query.sql import fill
from parvec.query.syntax import Statement
from parvec.query.words import only_target
from parvec.schema.steps import Choice, Entry, Marking, Order
from parvec.senses.examples import shortened

_OF_SENSE = "as in: EDIT interest SENSE 2 POSITION 1"
_OF_LINES = "as in: EDIT interest IN #12 CHOOSE"
_TEXTS = """SELECT context_id, coalesce(before, ''), target, coalesce(after, '')
    FROM _lines(?, true, among := ?::BIGINT[], _of := ?)"""


def edit(statement: Statement, ranker: Ranker, resolver: Resolver) -> Plan:
    _check(statement)
    operations = resolver.operations
    lemma = operations.headwords.owner(resolver.headword(only_target(statement)))
    if statement.explain:
        return Plan(fill("SELECT * FROM inventory WHERE headword = :name", name=lemma.name))
    draft = Draft(operations, lemma)
    if statement.sense is None:
        sense_ids = _choose(draft, statement, resolver)
    else:
        sense_ids = {sense_id := draft.inventory.find(statement.sense)}
        draft.entries += _marks(draft, statement, sense_id)
    step = draft.save()
    rows = operations.inventories.of(lemma).senses.filter(pl.col("sense_id").is_in(sense_ids))
    columns = "sense", "name", "pos", "excluded", "headword", "step", "sense_id"
    return Plan.of(rows.with_columns(step=pl.lit(step, pl.Int64)).select(columns), ranker)


def _check(statement: Statement) -> None:
    of_sense = statement.position or statement.pos or statement.membership
    of_lines = statement.verdict
    if statement.sense is not None and statement.contexts:
        raise ParvecError("EDIT changes a sense or some lines, not both", "leave out SENSE or IN")
    if statement.contexts and (of_sense or not of_lines):
        raise ParvecError("EDIT takes CHOOSE, REJECT or RESET after IN", _OF_LINES)
    if statement.sense is not None and (of_lines or not of_sense):
        raise ParvecError("EDIT takes POSITION, POS, EXCLUDE or INCLUDE after SENSE", _OF_SENSE)
    if statement.sense is None and not statement.contexts:
        raise ParvecError("EDIT needs SENSE or IN, to say what it changes", _OF_SENSE)
    for value, span, _ in statement.contexts:
        if not isinstance(value, int):
            raise ParvecError("EDIT takes the ids of stored lines, not a sentence", _OF_LINES, span)
    if statement.shortened and len(statement.contexts) > 1:
        raise ParvecError("a shortened text is that of one line", span=statement.shortened.span)


def _marks(draft: Draft, statement: Statement, sense_id: str) -> Iterator[Entry]:
    headword, pos = draft.lemma.name, None
    if statement.pos:
        pos = statement.pos.text and part_of_speech(clean_name(*statement.pos))
    excluded = statement.membership == "EXCLUDE" if statement.membership else None
    if pos is not None or excluded is not None:
        yield Marking(headword, sense_id, pos, excluded)
    if statement.position:
        senses = draft.history.then(Marking(headword, sense_id, excluded=excluded)).senses
        order = [sense.id for sense in senses if not sense.excluded]
        if sense_id not in order:
            raise ParvecError("what is not a sense has no position", "INCLUDE makes it one again")
        if statement.position > len(order):
            raise ParvecError(f'the last position in the entry of "{headword}" is {len(order)}')
        order.remove(sense_id)
        order.insert(statement.position - 1, sense_id)
        yield Order(headword, order)


def _choose(draft: Draft, statement: Statement, resolver: Resolver) -> set[str]:
    """To choose a line is also to say that it has its sense. Returns the lines' senses."""
    operations, lemma = resolver.operations, draft.lemma
    ids = list(dict.fromkeys(int(str(line.value)) for line in statement.contexts))
    operations.database.load()
    rows = operations.database.rows(_TEXTS, [lemma.targets, str(ids), lemma.lemma])
    texts = {line: text for line, *text in rows}
    for value, span, _ in statement.contexts:
        if value not in texts:
            reason = f'#{value} is not a line of "{lemma.name}", so nothing has changed'
            raise ParvecError(reason, "CONTEXTS lists a word's ids", span)
    before, target, after = texts[ids[0]]
    text = statement.shortened and clean_text(statement.shortened.text)
    quotation = shortened(before, target, after, text) if text else None
    is_example = {"CHOOSE": True, "REJECT": False}.get(str(statement.verdict))
    assigned = operations.inventories.of(lemma, 0, ids, may_grow=False).lines
    senses = dict(assigned.filter(pl.col("context_id").is_in(ids))["context_id", "sense_id"].rows())
    for line in ids if is_example else ():
        if (label := draft.history.labels.get(line)) is None or label.by_rule:
            draft.move([line], senses[line], by_rule=False)
    draft.entries.append(Choice(lemma.name, ids, is_example, quotation))
    return set(senses.values())
