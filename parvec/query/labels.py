"""Compiles LABEL, UNDO and REVIEW."""

from parvec.errors import ParvecError
from parvec.query import inventory, lines, samples, user_sql
from parvec.query.plan import Draw, Labelling, Plan, Review
from parvec.query.question import Headword, Lookup
from parvec.query.rankers.ranker import Ranker
from parvec.query.sql import Sql, call, fill, union
from parvec.query.syntax import Statement
from parvec.query.user_sql import Expression
from parvec.query.words import only_target
from parvec.schema.lines import BY_LINE, BY_RULE, BY_SENSE

_EXAMPLE = 'as in: LABEL interest IN #12, #34 AS "money"'
_USUAL_REVIEW = 20


def label(statement: Statement, ranker: Ranker, lookup: Lookup) -> Plan:
    """The plan's query lists each line's `context_id`, and `how` it comes by the name."""
    headword = lookup.headword(only_target(statement))
    where, sense = user_sql.read(statement.where, lookup), statement.sense
    name = _new_name(statement)
    gloss = inventory.clean_text(statement.gloss.text) if statement.gloss else None
    draws: list[Draw] = []
    if statement.contexts:
        query = _listed(statement, headword)
    elif sense is not None:
        query, draws = _of_sense(headword, sense, where, name is None, ranker, lookup)
    elif where:
        query = _marked(lines.lines(headword, where=where), BY_RULE)
    else:
        raise ParvecError("LABEL needs IN, SENSE or WHERE, to say which lines", _EXAMPLE)
    ids = {line.value: line.span for line in statement.contexts if isinstance(line.value, int)}
    labelling = Labelling(headword, name, gloss, ids, renames=sense is not None and not where)
    if isinstance(sense, int):
        labelling = labelling._replace(described=_described(headword, sense, ranker))
    return Plan(query, drawn=draws, labelling=labelling, uses_method=False)


def _new_name(statement: Statement) -> str | None:
    if statement.removes:
        if statement.gloss:
            raise ParvecError("AS NULL leaves no name to gloss", span=statement.gloss.span)
        return None
    if statement.name:
        return inventory.clean_name(*statement.name)
    if statement.gloss and isinstance(statement.sense, str):
        return inventory.clean_name(statement.sense)
    raise ParvecError("LABEL needs AS and a name in quotes, or AS NULL", _EXAMPLE)


def _described(headword: Headword, sense: int, ranker: Ranker) -> Sql:
    names = call("_sense_names", headword.argument, **ranker.chosen("k"))
    return fill("SELECT _name FROM :names WHERE _sense = :n", names=names, n=sense)


def _marked(found: Sql, how: str) -> Sql:
    return fill("SELECT context_id, :how AS how FROM :lines", lines=found, how=how)


def _listed(statement: Statement, headword: Headword) -> Sql:
    if statement.where or statement.sense is not None:
        raise ParvecError("IN already says which lines", "leave out SENSE and WHERE")
    for line in statement.contexts:
        if not isinstance(line.value, int):
            raise ParvecError(
                "only a stored line can be labelled: give its #id", _EXAMPLE, line.span
            )
    ids = [line.value for line in statement.contexts]
    listed = fill("context_id IN (SELECT unnest(:ids))", ids=ids)
    return _marked(lines.lines(headword).where(listed), BY_LINE)


def _of_sense(
    headword: Headword,
    sense: int | str,
    where: Expression | None,
    removes: bool,
    ranker: Ranker,
    lookup: Lookup,
) -> tuple[Sql, list[Draw]]:
    """Lines that have the sense's name keep how they came by it, and guesses stay guesses."""
    name: Sql | str
    if isinstance(sense, str):
        name = inventory.known_name(headword, sense, lookup)
    else:
        name = fill(
            "(SELECT max(name) FROM :senses WHERE sense = :n)",
            senses=inventory.senses_table(headword, ranker),
            n=sense,
        )
    named = fill(
        """SELECT context_id, _how AS how FROM (SELECT context_id FROM :lines)
        JOIN _labels ON _context = context_id WHERE _name = :name""",
        lines=lines.lines(headword, where=where),
        name=name,
    )
    if isinstance(sense, str) and (removes or not where):
        return named, []
    sample = inventory.narrowed_sample(headword, ranker, lookup, where, sense)
    clustered = fill(
        """SELECT * FROM :rows
        WHERE (name IS NULL OR :split) AND context_id NOT IN (SELECT _context FROM _labels)""",
        rows=sample.rows,
        split=where is not None,
    )
    return named if removes else union([named, _marked(clustered, BY_SENSE)]), sample.draws


def undo(statement: Statement, ranker: Ranker, lookup: Lookup) -> Plan:
    return Plan(fill("SELECT * FROM labels"), undoes=True, uses_method=False)


def review(statement: Statement, ranker: Ranker, lookup: Lookup) -> Plan:
    headword = lookup.headword(only_target(statement))
    where, top = user_sql.read(statement.where, lookup), statement.top or _USUAL_REVIEW
    drawn = samples.draw(headword, ranker, lookup, where=where, at_least=inventory.USUAL_LINES)
    sample = inventory.with_senses(drawn, ranker, lookup, only=statement.sense)
    query = fill(
        """SELECT context_id, name, confidence, before, target, after, sense
        FROM (SELECT context_id, before, target, after FROM _lines(:headword, TRUE, among := getvariable('_review')))
        JOIN :senses USING (context_id) ORDER BY list_position(getvariable('_review'), context_id)""",
        headword=headword.argument,
        senses=inventory.senses_table(headword, ranker),
    )
    asked = Review(inventory.senses_of(headword, ranker, lookup), sample.rows, top)
    return Plan(query, drawn=sample.draws, review=asked, uses_method=False)
