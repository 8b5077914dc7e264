"""Compiles CHANGES: a screen of all the words, then a comparison of those that pass it."""

from dataclasses import dataclass
from hashlib import sha256

import polars as pl

from parvec.errors import ParvecError
from parvec.progress import counted, log, some_of
from parvec.query import comparing, lines, user_sql
from parvec.query.plan import Draw, Grouping, Plan
from parvec.query.question import Lookup
from parvec.query.rankers.ranker import Ranker
from parvec.query.sql import Sql, Tables, call, fill, limited, once, render, with_steps
from parvec.query.syntax import Statement, Target, Typed
from parvec.query.user_sql import Expression

DEFAULT_TOP = 20
_OF_A_WORD = {"target", "lemma", "pos"}  # what WHERE may ask of a line without reading its text


def changes(statement: Statement, ranker: Ranker, lookup: Lookup) -> Plan:
    if not statement.between:
        raise ParvecError(
            "CHANGES needs two conditions",
            "as in: CHANGES BETWEEN (year < 1900) AND (year >= 1950)",
        )
    listed = list(dict.fromkeys(_one_word(target, lookup) for target in statement.targets))
    comparison = _Comparison(
        _sided_lines(statement, ranker, lookup, listed), listed, statement.top, ranker, lookup
    )
    return Plan(comparison.screen(), then=comparison.plan)


@dataclass(frozen=True)
class _Comparison:
    steps: Tables  # that end in `_sided`, the lines of both sides
    listed: list[str]
    top: int | None
    ranker: Ranker
    lookup: Lookup

    def _with_lines(self, query: Sql, **further: Sql) -> Sql:
        return with_steps(query, **{name: s.copy() for name, s in self.steps.items()}, **further)

    def screen(self) -> Sql:
        """The words that go on to the model, each with its `_score` and the number of `_tests`."""
        settings = self.ranker.chosen("min_contexts", "names", "screen")
        if self.listed:  # the user's own words all pass
            settings |= {"names": True, "screen": len(self.listed)}
        rows = call("_screened", "_sided", self.top or 0, **settings)
        return self._with_lines(fill("SELECT * FROM :rows ORDER BY _target", rows=rows))

    def plan(self, passed: pl.DataFrame) -> Plan:
        words, tests = passed["_target"].to_list(), max(passed["_tests"], default=0)
        self._announce(words, tests)
        most = self.ranker.setting("contexts", default="side_contexts")
        drawn = fill("SELECT * FROM :rows", rows=call("_side_samples", "_sided", words, most))
        sample = self._with_lines(drawn.copy())
        senses = f"_senses_{sha256(render(sample.copy()).encode()).hexdigest()[:16]}"
        rows = fill(
            f"""SELECT word, distance, coalesce(_score, score) AS score, contexts, gained, lost,
                documents, {comparing.VERDICT}, _as_written(word) AS written
            FROM :changes LEFT JOIN (
                SELECT unnest(CAST(:words AS VARCHAR[])) AS word, unnest(CAST(:scores AS DOUBLE[])) AS _score
            ) USING (word)
            ORDER BY CASE WHEN changed THEN change END DESC, 3 DESC, word""",
            changes=call("_changes", words, "_taken", senses, tests),
            words=words,
            scores=passed["_score"].to_list(),
        )
        ids = fill("SELECT _context AS context_id FROM :sample", sample=sample.copy())
        top = self.top or max(DEFAULT_TOP, len(self.listed))
        return Plan(
            self._with_lines(limited(rows, top), _taken=drawn),
            drawn=[Draw(words, ids)],
            grouping=Grouping(sample, senses),
            has_verdicts=True,
        )

    def _announce(self, words: list[str], tests: int) -> None:
        absent = [word for word in self.listed if not self.lookup.occurs(word)]
        if absent:
            log.warning("left out, as the corpus lacks them: %s", some_of(absent))
        if thin := [word for word in self.listed if word not in (*words, *absent)]:
            log.warning(
                "left out, with too few lines or documents on a side: %s; see min_contexts",
                some_of(thin),
            )
        elif not (words or absent):
            log.info("no word has enough lines and documents on both sides; see min_contexts")
        if len(words) < tests:
            log.info(
                "comparing the %s of %s whose company differs most; WITH screen = N takes more",
                f"{len(words):,}",
                counted(tests, "word"),
            )
        if words and self.lookup.default("sees_word"):
            each = self.ranker.settings.get("contexts") or self.lookup.default("side_contexts")
            log.info(
                "the model reads about %s, unless it has already; each core takes a minute or so "
                "for a thousand, and Ctrl-C keeps most of what is done",
                counted(2 * int(str(each)) * len(words), "line"),
            )
        comparing.note_trust(self.lookup)


def _one_word(target: Target, lookup: Lookup) -> str:
    word = lookup.word(target)
    if target.lemma or " " in word:
        raise ParvecError(
            "CHANGES takes single words", "ask CHANGE about a LEMMA or a phrase", target.span
        )
    return word


def _sided_lines(statement: Statement, ranker: Ranker, lookup: Lookup, listed: list[str]) -> Tables:
    """The lines that pass WHERE, in the documents that are on just one side."""
    earlier, later = (_about_documents(part, lookup) for part in statement.between)
    where = user_sql.read(statement.where, lookup)
    if where and statement.where and where.line_columns - _OF_A_WORD:
        raise ParvecError(
            "CHANGES sees only the metadata, and a line's target, lemma and pos",
            span=statement.where.span,
        )
    _check_sides(list(zip((earlier, later), statement.between, strict=True)), lookup)
    sides = fill(
        """SELECT _document, _author, _later FROM (
            SELECT document_id AS _document, coalesce(CAST(:earlier AS BOOLEAN), FALSE) AS _earlier,
                coalesce(CAST(:later AS BOOLEAN), FALSE) AS _later FROM :documents)
        JOIN :authors USING (_document) WHERE _earlier <> _later""",
        earlier=earlier.sql,
        later=later.sql,
        documents=lines.documents(earlier, later, where=where),
        authors=comparing.authors(statement, ranker, lookup),
    )
    found = fill("SELECT * FROM _located('occurrences') JOIN _two_sides USING (_document)")
    if listed:
        found = found.where(fill("_target IN (SELECT unnest(:words))", words=listed))
    if where and where.line_columns:
        found = found.where(fill("_context IN :passing", passing=_passing(where)))
    if not lookup.computes_vectors:
        found = found.where(fill("_context IN (SELECT _context FROM _vectors)"))
    return {"_two_sides": once(sides), "_sided": found}


def _check_sides(sides: list[tuple[Expression, Typed]], lookup: Lookup) -> None:
    groups = []
    for condition, typed in sides:
        passing = lines.documents(condition).where(condition.sql.copy())
        groups.append(fill("SELECT document_id FROM :passing", passing=passing))
        lookup.require_documents(groups[-1].copy(), typed)
    lookup.warn_of_overlap(*groups)


def _passing(where: Expression) -> Sql:
    rows = user_sql.with_fields(fill("SELECT * FROM _bare_lines()"), where.fields)
    return fill("SELECT context_id FROM :rows WHERE :where", rows=rows, where=where.sql)


def _about_documents(part: Typed, lookup: Lookup) -> Expression:
    condition = user_sql.expression(part, lookup)
    if condition.line_columns:
        raise ParvecError(
            "CHANGES compares documents, so it sees only their metadata", span=part.span
        )
    return condition
