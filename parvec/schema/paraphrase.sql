-- The private macros here answer a table of queries at once; the public ones pass them one.

-- Equation 2. A pair that shares no filler has no row.
CREATE OR REPLACE TEMP MACRO _cosines(_weights_table, _norms_table, _query_table) AS TABLE
SELECT _query, _row, _context, _dot / _norm AS _score
FROM (
    SELECT _query, _row, sum(s._weight * q._unit) AS _dot
    FROM query_table(_weights_table) s JOIN (
        SELECT _query, _filler, _weight / sqrt(sum(_weight * _weight) OVER (PARTITION BY _query)) AS _unit
        FROM query_table(_query_table) WHERE _weight <> 0
    ) q USING (_filler)
    GROUP BY _query, _row)
JOIN query_table(_norms_table) USING (_row);

-- How hard each context pulls in equation 4, from its similarity.
CREATE OR REPLACE TEMP MACRO _pulls(_scores_table, _norms_table, _queries_table, nearest, sharpen, include_query) AS TABLE
WITH _positive AS (FROM query_table(_scores_table)),
_all AS (
    SELECT _query, _row, _context, coalesce(_score, 0) AS _score
    FROM query_table(_norms_table) CROSS JOIN (SELECT _query FROM query_table(_queries_table))
    LEFT JOIN _positive USING (_query, _row, _context)
    QUALIFY row_number() OVER (PARTITION BY _query ORDER BY coalesce(_score, 0) DESC, _context) <= ceil(
        nearest::DECIMAL(18, 12) * (count(*) OVER (PARTITION BY _query) + include_query::INTEGER)
    ) - include_query::INTEGER)
SELECT _query, _row, _context, CASE WHEN sharpen = 1 THEN _score ELSE pow(_score, sharpen) END AS _pull
FROM query_table(CASE WHEN nearest >= 1 AND sharpen > 0 THEN '_positive' ELSE '_all' END);

-- Equation 4, from the weights and pulls of the contexts and the weights of the queries.
CREATE OR REPLACE TEMP MACRO _average(_weights_table, _pulls_table, _query_table, include_query) AS TABLE
SELECT _query, _word AS word, _sum / (coalesce(_total, 0) + include_query::INTEGER) AS score
FROM _fillers JOIN (
    SELECT _query, _filler, sum(_part) AS _sum
    FROM (
        SELECT _query, _filler, sum(_pull * _weight) AS _part
        FROM query_table(_weights_table) JOIN query_table(_pulls_table) USING (_row) GROUP BY _query, _filler
        UNION ALL
        SELECT _query, _filler, _weight FROM query_table(_query_table) WHERE include_query)
    GROUP BY _query, _filler HAVING _sum > 0
) USING (_filler)
LEFT JOIN (SELECT _query, sum(_pull) AS _total FROM query_table(_pulls_table) GROUP BY _query) USING (_query);

-- Puts the steps together, and gives the one that `_step` names; DuckDB binds only those it needs.
-- `_hot` says that the session holds this headword. `_scores_table` can name other similarities, by
-- `_context`, in place of equation 2.
CREATE OR REPLACE TEMP MACRO _in_context(
    _step, headword, _queries_table, weights, shift, nearest, sharpen, include_query, reliable,
    keep_target, among, _hot, _scores_table := '_cosine'
) AS TABLE
WITH _cold_dropped AS (FROM _dropped(headword, keep_target)),
_cold_weights AS MATERIALIZED (FROM _weights(headword, '_cold_dropped', weights, shift, reliable, keep_target)),
_cold_norms AS (FROM _norms(headword, '_cold_weights', reliable)),
_n AS (FROM query_table(CASE WHEN _hot THEN '_hot_norms' ELSE '_cold_norms' END) WHERE _is_among(_context, among)),
_s AS NOT MATERIALIZED (FROM query_table(CASE WHEN _hot THEN '_hot_weights' ELSE '_cold_weights' END)),
_q AS MATERIALIZED (FROM _query_weights(
    _queries_table, CASE WHEN _hot THEN '_hot_dropped' ELSE '_cold_dropped' END, weights, shift, keep_target)),
_cosine AS (FROM _cosines('_s', '_n', '_q')),
_given AS (SELECT _query, _row, _context, _score FROM query_table(_scores_table) JOIN _n USING (_context)),
_scores AS (FROM query_table(CASE _scores_table WHEN '_cosine' THEN '_cosine' ELSE '_given' END)),
_similar AS (SELECT _context, coalesce(_score, 0) AS _score FROM _n LEFT JOIN _scores USING (_row, _context)),
_pulled AS MATERIALIZED (FROM _pulls('_scores', '_n', _queries_table, nearest, sharpen, include_query)),
_averaged AS (FROM _average('_s', '_pulled', '_q', include_query)),
_parts AS (
    SELECT _context, _filler, _pull * _weight AS _part FROM _s JOIN _pulled USING (_row)
    UNION ALL
    SELECT NULL, _filler, _weight FROM _q WHERE include_query)
FROM query_table(_step);

CREATE OR REPLACE TEMP MACRO paraphrase(
    headword, vector, weights := getvariable('_weights'), shift := getvariable('_shift'), nearest := 1,
    sharpen := getvariable('_sharpen'), include_query := true, reliable := getvariable('_reliable'),
    keep_target := false, among := NULL, _hot := false
) AS TABLE
WITH _one AS MATERIALIZED (SELECT 0 AS _query, vector AS _vector)
SELECT word, score FROM _in_context(
    '_averaged', headword, '_one', weights, shift, nearest, sharpen, include_query, reliable, keep_target, among, _hot);
COMMENT ON MACRO TABLE paraphrase IS 'Equation 4: the meaning of a word in the context that a vector describes. Example: FROM paraphrase(''power'', slot(''the power to tax'', ''power''))';

CREATE OR REPLACE TEMP MACRO word_vector(
    headword, weights := getvariable('_weights'), shift := getvariable('_shift'),
    reliable := getvariable('_reliable'), keep_target := false, among := NULL
) AS TABLE
WITH _d AS (FROM _dropped(headword, keep_target)),
_s AS (FROM _weights(headword, '_d', weights, shift, reliable, keep_target)),
_p AS MATERIALIZED (
    SELECT 0 AS _query, _row, 1::DOUBLE AS _pull FROM _stored(_targets(headword))
    WHERE (_reliable OR NOT reliable) AND _is_among(_context, among)),
_none AS (SELECT 0 AS _query, 0 AS _filler, 0::DOUBLE AS _weight)
SELECT word, score FROM _average('_s', '_p', '_none', false);
COMMENT ON MACRO TABLE word_vector IS 'Equation 3: the mean of the vectors of a word. Example: FROM word_vector(''power'')';
