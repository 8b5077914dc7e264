"""The SQL that lists a ranker's scores: for one question as it is, or for several at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from parvec.query.question import Question
from parvec.query.rankers.ranker import Ranker
from parvec.query.sql import Sql, Tables, column, fill, limited, once, union, with_steps


@dataclass(frozen=True)
class Listing:
    """Which of the scores are rows: the `candidates`, or else all but those `left_out`."""

    left_out: list[str]
    candidates: list[str] | None = None
    top: int | None = None
    as_lemmas: bool = False


@dataclass(frozen=True)
class Ranking:
    ranker: Ranker
    question: Question
    listing: Listing | None  # without one, every score in no order


def alone(ranking: Ranking) -> Sql:
    """The `word`, `score` and `written` of one ranking, through public macros."""
    question, matching = _matched(ranking.question)
    rows = _listed(ranking, ranking.ranker.scores(question), question)
    return with_steps(with_written(rows, "score"), **matching)


def with_written(rows: Sql, best_first: str) -> Sql:
    """Rows of words, with each as the corpus usually writes it."""
    return fill(
        "SELECT *, _as_written(word) AS written FROM :rows ORDER BY :best DESC, word",
        rows=rows,
        best=column(best_first),
    )


def allowed(rows: Sql, ranker: Ranker, target: str | None) -> Sql:
    """Those rows of words that the settings `corpus_only` and `opposites` leave."""
    if "corpus_only" in ranker.settings:
        rows = fill(
            "SELECT * FROM :rows WHERE _is_in_corpus(word) OR NOT :only",
            rows=rows,
            only=ranker.setting("corpus_only"),
        )
    if "opposites" in ranker.settings:
        rows = fill(
            """SELECT * FROM :rows WHERE word NOT IN (
                SELECT * FROM _opposed(:word, opposites(_as_written(CASE WHEN NOT :kept THEN :word END))))""",
            rows=rows,
            kept=ranker.setting("opposites"),
            word=target,
        )
    return rows


def together(rankings: Sequence[Ranking]) -> tuple[Tables, Sql]:
    """The tables to hold in memory, and the `_turn`, `word` and `score` of each ranking.

    They have one ranker, one headword and the same lines.
    """
    first, matching = _matched(rankings[0].question)
    questions = [replace(ranking.question, among=first.among) for ranking in rankings]
    shortcut = rankings[0].ranker.together(questions)
    turns = [
        fill(
            "SELECT :turn AS _turn, word, score FROM :rows",
            turn=turn,
            rows=_listed(ranking, scores, first),
        )
        for turn, (ranking, scores) in enumerate(zip(rankings, shortcut.scores, strict=True))
    ]
    return shortcut.held, with_steps(union(turns), **matching, **shortcut.steps)


def lines_behind(ranking: Ranking, word: str) -> Sql | None:
    """The lines that gave a word its score, with each one's share."""
    if (terms := ranking.ranker.terms(ranking.question)) is None:
        return None
    return fill(
        """WITH _giving AS MATERIALIZED (
            SELECT _context, sum(_term) AS _part FROM :terms JOIN _fillers USING (_filler)
            WHERE _term > 0 AND (_word = :word OR (:lemmas AND _lemma = :word)) GROUP BY _context)
        SELECT _context AS context_id, _part / sum(_part) OVER () AS share, coalesce(before, '') AS before,
            coalesce(target, '') AS target,
            CASE WHEN _context IS NULL THEN '(the sentence that you gave)' ELSE coalesce(after, '') END AS after
        FROM _giving LEFT JOIN _lines(:headword, TRUE, among := (SELECT list(_context) FROM _giving))
            ON context_id = _context
        ORDER BY share DESC, _context""",
        terms=terms,
        word=word,
        lemmas=bool(ranking.listing and ranking.listing.as_lemmas),
        headword=ranking.question.headword.argument,
    )


def _matched(question: Question) -> tuple[Question, Tables]:
    """The lines that pass WHERE are found once, however often the macros name them."""
    if question.among is None:
        return question, {}
    matching = {"_matching": once(fill("SELECT :ids AS _ids", ids=question.among))}
    return replace(question, among=fill("(SELECT _ids FROM _matching)")), matching


def _listed(ranking: Ranking, scores: Sql, question: Question) -> Sql:
    listing, scores = ranking.listing, allowed(scores, ranking.ranker, ranking.question.word)
    if listing is None:
        return fill("SELECT word, score FROM :scores", scores=scores)
    rows = _best(listing, scores) if listing.candidates is None else _given(listing, scores)
    if question.among is not None:  # with no line to rest on, the sentence alone is not an answer
        rows = rows.where(fill("len(:ids) > 0", ids=question.among), copy=False)
    return limited(rows, listing.top)


def _best(listing: Listing, scores: Sql) -> Sql:
    if listing.as_lemmas:
        return fill(
            """SELECT _lemma AS word, max(score) AS score FROM :scores JOIN _words ON _word = word
            WHERE NOT _is_class(_word) AND NOT list_contains(:left_out, _lemma)
                AND _lemma NOT IN (SELECT _lemma FROM _words WHERE list_contains(:left_out, _word))
            GROUP BY _lemma ORDER BY score DESC, word""",
            scores=scores,
            left_out=listing.left_out,
        )
    return fill(
        """SELECT word, score FROM :scores
        WHERE NOT (list_contains(:left_out, word) OR _is_class(word)) ORDER BY score DESC, word""",
        scores=scores,
        left_out=listing.left_out,
    )


def _given(listing: Listing, scores: Sql) -> Sql:
    if listing.as_lemmas:
        scores = fill(
            """SELECT word, max(score) AS score FROM (
                SELECT unnest([word, _lemma]) AS word, score FROM :scores LEFT JOIN _words ON _word = word)
            GROUP BY word""",
            scores=scores,
        )
    return fill(
        """SELECT word, score FROM (SELECT unnest(:candidates) AS word) LEFT JOIN :scores USING (word)
        ORDER BY score DESC, word""",
        scores=scores,
        candidates=listing.candidates,
    )
