-- The paper's section 5: a group of words is one pseudo-word, in the vectors and the windows too.

-- From a table of `_context`, `_word` and `_logprob`. The members' probabilities are added up, and so
-- are their priors.
CREATE OR REPLACE TEMP MACRO _merged_weights(_entries_table, members, weights, shift) AS TABLE
FROM (
    SELECT _context AS _row, _filler, _weigh(ln(sum(exp(_logprob))) - _prior, _prior, weights, shift) AS _weight
    FROM query_table(_entries_table) JOIN (
        SELECT _word, min(_filler) OVER _same AS _filler, ln(sum(exp(_logprior)) OVER _same) AS _prior FROM _fillers
        WINDOW _same AS (PARTITION BY CASE WHEN list_contains(members, _word) THEN -1 ELSE _filler END)
    ) USING (_word)
    GROUP BY _context, _filler, _prior)
WHERE _weight > 0;

CREATE OR REPLACE TEMP MACRO _merged_windows(_contexts_table, members, window_size) AS TABLE
SELECT _row, list_transform(_near, lambda _w: CASE WHEN list_contains(members, _w) THEN members[1] ELSE _w END) AS _near
FROM _windows(members, _contexts_table, window_size);

-- Up to `_most` contexts of each member, from a table of `_target` and `_context`, mixed in a fixed shuffle.
CREATE OR REPLACE TEMP MACRO _mixed(_contexts_table, _most) AS TABLE
SELECT _target, _context, row_number() OVER (ORDER BY _shuffled(_shuffled(_context)), _context) - 1 AS _turn
FROM (
    SELECT _target, _context FROM query_table(_contexts_table)
    QUALIFY row_number() OVER (PARTITION BY _target ORDER BY _shuffled(_context), _context) <= _most)
ORDER BY _turn;
