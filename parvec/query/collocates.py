"""Compiles COLLOCATES, and NEAR, which gives the lines that it counts."""

from typing import NamedTuple

from sqlglot import exp

from parvec.errors import ParvecError
from parvec.query import lines, matching
from parvec.query.plan import Plan
from parvec.query.question import Headword, Lookup
from parvec.query.rankers.ranker import Ranker
from parvec.query.sql import Sql, Tables, call, column, fill, once, with_steps
from parvec.query.syntax import Statement
from parvec.query.user_sql import Expression
from parvec.query.words import only_target

DEFAULT_TOP = 20
SPANS = "collocate_spans"  # the column that NEAR adds


class Counting(NamedTuple):
    """What counts as one collocate, and where."""

    window: Sql | int
    side: Sql | str
    as_lemmas: bool
    by_pos: bool = False


def collocates(statement: Statement, ranker: Ranker, lookup: Lookup) -> Plan:
    headword = lookup.headword(only_target(statement))
    where = matching.narrowed(statement, headword, lookup)
    counting = _counting(statement, ranker, lookup)
    steps = pair_steps(headword, where, counting)
    if statement.sense is None:
        found = call("_collocates", "_nodes", "_near_nodes", "_near_frequencies")
        query = _listed(found, steps, statement, ranker, counting)
        return Plan(query, uses_method=False)

    sample = lookup.sense_sample(headword, ranker, where, statement.sense)
    found = fill(
        """SELECT * EXCLUDE (sense) FROM :found
        WHERE sense IN (SELECT sense FROM _sensed WHERE is_wanted)""",
        found=of_senses("_sensed"),
    )
    query = _listed(found, steps | {"_sensed": once(sample)}, statement, ranker, counting)
    return Plan(query, uses_method=False)


def pair_steps(headword: Headword, where: Expression | None, counting: Counting) -> Tables:
    """The lines, the words near them, and how common those are in the documents that pass WHERE."""
    naming = counting.as_lemmas, counting.by_pos
    found = lines.lines(headword, where=where)
    steps = {"_nodes": once(fill("SELECT context_id, sentence_id FROM :lines", lines=found))}
    if where and where.of_documents.find(exp.Column, exp.Var):
        steps["_subcorpus"] = lines.documents(where=where)
        steps["_word_counts"] = call("_document_counts", "_subcorpus", *naming)
    else:
        steps["_word_counts"] = call("_corpus_counts", *naming)
    return steps | {
        "_near_nodes": once(call("_pairs", "_nodes", *counting)),
        "_near_frequencies": call("_frequencies", "_word_counts", "_near_nodes", *naming),
    }


def near_lines(among: Sql, statement: Statement, ranker: Ranker, lookup: Lookup) -> Sql:
    """The `context_id` of those lines that have the collocate of NEAR, with its `SPANS`."""
    assert statement.near
    name = lookup.headword(statement.near).name
    if " " in name:
        hint = "MATCHING finds a phrase near a word"
        raise ParvecError("NEAR takes one word, not a phrase", hint, statement.near.span)
    counting = _counting(statement, ranker, lookup)._replace(as_lemmas=statement.near.lemma)
    return with_steps(
        fill("SELECT * FROM _collocate_spans('_pairs_near')"),
        _lines_near=once(fill("SELECT context_id, sentence_id FROM :lines", lines=among)),
        _pairs_near=once(
            fill(
                "SELECT * FROM :pairs WHERE _name = :name",
                pairs=call("_pairs", "_lines_near", *counting),
                name=name,
            )
        ),
    )


def of_senses(sample_table: str) -> Sql:
    """The collocates of each sense, given the `pair_steps`."""
    return call("_sense_collocates", "_nodes", sample_table, "_near_nodes", "_near_frequencies")


def _counting(statement: Statement, ranker: Ranker, lookup: Lookup) -> Counting:
    by = {name.strip().lower() for name in statement.by.text.split(",")} if statement.by else set()
    if statement.by and not by <= {"word", "lemma", "pos"}:
        hint = "to count in some documents only, use WHERE"
        raise ParvecError("COLLOCATES are counted BY lemma, pos or both", hint, statement.by.span)
    if "pos" in by:
        lookup.require_tags("BY pos")
    return Counting(
        ranker.setting("window", "collocate_window"),
        ranker.setting("side"),
        statement.as_lemmas or "lemma" in by,
        "pos" in by,
    )


def _listed(
    found: Sql, steps: Tables, statement: Statement, ranker: Ranker, counting: Counting
) -> Sql:
    """The best collocates; by part of speech, the best of each."""
    best = fill(
        """SELECT * FROM :found WHERE "count" >= :fewest
        QUALIFY row_number() OVER (PARTITION BY pos ORDER BY score DESC, word) <= :top""",
        found=found,
        fewest=ranker.setting("min_count"),
        top=statement.top or DEFAULT_TOP,
    )
    query = fill("""SELECT * EXCLUDE (pos, "lines") FROM _with_written('_best_collocates')""")
    if counting.by_pos:
        query = query.select("pos").order_by("pos", dialect="duckdb")
    query = query.select(column("lines")).order_by("score DESC", "word", dialect="duckdb")
    return with_steps(query, **steps, _best_collocates=once(best))
