"""LABEL."""

import polars as pl

from parvec.engine.drafts import Draft, clean_name, clean_text, summary
from parvec.engine.resolver import Resolver
from parvec.errors import ParvecError
from parvec.progress import log
from parvec.query import lines, user_sql
from parvec.query.plan import Plan
from parvec.query.question import Headword
from parvec.query.rankers.ranker import Ranker
from parvec.query.sql import Sql, fill
from parvec.query.syntax import Statement
from parvec.query.words import only_target
from parvec.senses.naming import Given

_EXAMPLE = 'as in: LABEL interest IN #12, #34 AS "money"'


def label(statement: Statement, ranker: Ranker, resolver: Resolver) -> Plan:
    _check(statement)
    operations, headword = resolver.operations, resolver.headword(only_target(statement))
    name = clean_name(*statement.name) if statement.name else None
    gloss = clean_text(statement.gloss.text) if statement.gloss else None
    lemma = operations.headwords.owner(headword)
    query = _lines(statement, headword, lemma, ranker, resolver)
    if statement.explain:
        return Plan(query, uses_method=False)
    ids = operations.frame(query)["context_id"].to_list()
    _check_listed(statement, headword, ids)
    draft = Draft(operations, lemma, ranker.settings.get("k", 0))
    if statement.sense is not None and not statement.where:
        rows = _change_sense(draft, statement, name, gloss, resolver).with_columns(lines=len(ids))
    else:
        _label_lines(draft, statement, ids, name, gloss)
        rows = summary(draft.entries, 0)
    rows = rows.with_columns(pl.col("lines").cast(pl.Int64), step=pl.lit(draft.save(), pl.Int64))
    return Plan.of(rows, ranker)


def _check(statement: Statement) -> None:
    is_of_sense = statement.sense is not None and not statement.where
    if not (statement.contexts or statement.where or is_of_sense):
        raise ParvecError("LABEL needs IN, SENSE or WHERE, to say which lines", _EXAMPLE)
    if statement.contexts and (statement.where or is_of_sense):
        raise ParvecError("IN says which lines already", "leave out SENSE and WHERE")
    for value, span, _ in statement.contexts:
        if not isinstance(value, int):
            raise ParvecError("LABEL takes the ids of stored lines, not a sentence", _EXAMPLE, span)
    if statement.removes and statement.gloss:
        raise ParvecError("AS NULL leaves no name to gloss", span=statement.gloss.span)
    if not (
        statement.name or statement.removes or statement.joins or (is_of_sense and statement.gloss)
    ):
        raise ParvecError("LABEL needs AS and a name in quotes, or AS NULL", _EXAMPLE)
    if statement.splits and is_of_sense:
        raise ParvecError("SPLIT needs IN or WHERE, to say which lines leave their sense", _EXAMPLE)


def _lines(
    statement: Statement, headword: Headword, lemma: Headword, ranker: Ranker, resolver: Resolver
) -> Sql:
    where = user_sql.read(statement.where, resolver)
    if statement.sense is not None:
        sample = resolver.sense_sample(headword, ranker, where, statement.sense)
        return fill("SELECT context_id FROM :sample WHERE is_wanted", sample=sample)
    found = lines.lines(Headword(headword.name, headword.targets, lemma=lemma.lemma), where=where)
    if ids := [line.value for line in statement.contexts]:
        found = found.where(fill("context_id IN (SELECT unnest(:ids))", ids=ids))
    return fill("SELECT context_id FROM :lines", lines=found)


def _check_listed(statement: Statement, headword: Headword, ids: list[int]) -> None:
    for line in statement.contexts:
        if line.value not in ids:
            raise ParvecError(
                f'#{line.value} is not a line of "{headword.name}", so nothing is labelled',
                "CONTEXTS lists a word's ids; with LEMMA, those of its other forms too",
                line.span,
            )


def _change_sense(
    draft: Draft, statement: Statement, name: str | None, gloss: str | None, resolver: Resolver
) -> pl.DataFrame:
    assert statement.sense is not None
    sense = draft.history.sense(draft.inventory.find(statement.sense))
    for what, now, was in zip(
        ("name", "gloss"), (sense.name, sense.gloss), statement.was or (), strict=False
    ):
        _expect(f"the sense's {what}", now, was)
    if isinstance(statement.sense, int):  # numbers depend on k, so this may not be the one meant
        words = resolver.operations.sense_samples.words(draft.inventory).filter(sense_id=sense.id)
        some = ", ".join(", ".join(words["words"]).split(", ")[:3])
        log.info("these lines were of %s (%s)", sense.name or f"sense {statement.sense}", some)
    if statement.removes:
        if not (sense.name or any(x.sense_id == sense.id for x in draft.history.labels.values())):
            raise ParvecError("no labelled line matches, so nothing has changed")
        draft.unlabel(n for n, label in draft.history.labels.items() if label.sense_id == sense.id)
        name, gloss = "", ""
    if statement.joins:
        draft.merge(sense.id, draft.inventory.find(statement.joins))
    draft.name(draft.history.standing(sense.id), name, gloss)
    now_id = draft.history.standing(sense.id)
    now_name = None if statement.removes else draft.history.sense(now_id).name
    return summary([], 1).with_columns(
        name=pl.lit(now_name, pl.String), headword=pl.lit(draft.lemma.name), sense_id=pl.lit(now_id)
    )


def _label_lines(
    draft: Draft, statement: Statement, ids: list[int], name: str | None, gloss: str | None
) -> None:
    _expect_labels(draft, statement, ids)
    by_rule = statement.where is not None
    if statement.joins:
        draft.move(ids, draft.inventory.find(statement.joins), by_rule)
    elif name:
        draft.give([Given(name, ids, by_rule)], statement.splits or statement.sense is not None)
    else:
        draft.unlabel(ids)
    if not draft.entries:
        which = (
            "labelled line"
            if statement.removes
            else "line that a rule may label"
            if ids
            else "line"
        )
        raise ParvecError(f"no {which} matches, so nothing has changed")
    if gloss is not None:
        named = draft.history.named(name) if name else None
        draft.name(named.id if named else draft.inventory.find(statement.joins or ""), None, gloss)


def _expect_labels(draft: Draft, statement: Statement, ids: list[int]) -> None:
    """WAS has one value for all the lines, or one for each that IN lists."""
    if statement.was is None:
        return
    listed = [int(str(line.value)) for line in statement.contexts] or ids
    expected = statement.was * len(listed) if len(statement.was) == 1 else statement.was
    if len(expected) != len(listed):
        raise ParvecError("WAS needs one name for all the lines, or one for each")
    history = draft.history
    for line, was in zip(listed, expected, strict=True):
        label = history.labels.get(line)
        if not (label and was == label.sense_id):
            now = label and (history.sense(label.sense_id).name or label.sense_id)
            _expect(f"the label of #{line}", now, was, label and label.by)


def _expect(what: str, now: str | None, was: str | None, by: str | None = None) -> None:
    if now != (clean_text(was or "") or None):
        found = f'"{now}"' if now else "none"
        raise ParvecError(
            f"{what} has changed: it is now {found}{f', by {by}' * bool(by)}, so nothing is saved",
            "look at it again, and repeat the step if it is still right",
        )
