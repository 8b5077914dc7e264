"""The SQL that compares a pseudo-word's contexts, by any method that has a likeness."""

from dataclasses import replace

from parvec.query.rankers.ranker import Ranker
from parvec.query.sql import Sql, call, fill, once, with_steps

# The caller's tables: each `_context` with its `_turn` and whether it `_is_query`; and their fillers.
CHOSEN, ENTRIES = "_chosen", "_chosen_entries"


def weighs_by_ppmi(ranker: Ranker) -> Ranker:
    """As the paper's table 4 does, with no shift, whatever the store's defaults."""
    return replace(ranker, settings={"weights": "ppmi", "shift": 0, **ranker.settings})


def compared(ranker: Ranker, members: list[str]) -> Sql:
    """The `score` of each `query` and `context`, by their turns. Unlike ones may have no row."""
    scores = fill(
        """SELECT q._turn AS query, c._turn AS context, _sim AS score FROM _likeness AS s
        JOIN _chosen AS q ON q._context = s._query JOIN _chosen AS c ON c._context = s._context"""
    )
    likeness = ranker.likeness("_asked", "_around", "_cosines")
    comparing = ranker.comparing()
    return with_steps(
        scores,
        _queries=fill("SELECT _context AS _row FROM _chosen WHERE _is_query"),
        _merged=once(
            call("_merged_weights", ENTRIES, members, *map(comparing.setting, ("weights", "shift")))
        ),
        _s_c=fill(
            "SELECT _row AS _query, _filler, _weight FROM _merged JOIN _queries USING (_row)"
        ),
        _C_u=call("_lengths", "_merged"),
        _cosines=call("_equation_2", "_s_c", "_merged", "_C_u"),
        _around=once(call("_merged_windows", CHOSEN, members, ranker.setting("window"))),
        _asked=fill("SELECT * FROM _around JOIN _queries USING (_row)"),
        _likeness=likeness,
    )
