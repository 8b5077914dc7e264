CREATE OR REPLACE TEMP MACRO similar_contexts(
    headword, vector, weights := getvariable('_weights'), shift := getvariable('_shift'),
    reliable := getvariable('_reliable'), keep_target := false, among := NULL
) AS TABLE
WITH _one AS MATERIALIZED (SELECT 0 AS _query, vector AS _vector)
SELECT _context AS context_id, _score AS score FROM _in_context(
    '_similar', headword, '_one', weights, shift, 1, 1, false, reliable, keep_target, among, false);
COMMENT ON MACRO TABLE similar_contexts IS 'Equation 2: how like a vector each stored context of a word is. Example: FROM similar_contexts(''power'', slot(''the power to tax'', ''power''))';

-- The cosine of two sparse vectors, from a table of `_query` (0 or 1), `_filler` and `_weight`.
CREATE OR REPLACE TEMP MACRO _cosine_of_pair(_pair_table) AS TABLE
WITH _first AS (FROM query_table(_pair_table) WHERE _query = 0),
_second AS (SELECT 0 AS _row, _filler, _weight FROM query_table(_pair_table) WHERE _query = 1),
_length AS (FROM _lengths('_second'))
SELECT coalesce(max(_score), 0) AS score FROM _cosines('_second', '_length', '_first');

CREATE OR REPLACE TEMP MACRO cosine(
    a, b, weights := getvariable('_weights'), shift := getvariable('_shift'), headword := NULL,
    keep_target := false
) AS (
    WITH _two AS (SELECT 0 AS _query, a AS _vector UNION ALL SELECT 1, b),
    _d AS (FROM _dropped(headword, keep_target)),
    _pair AS (FROM _query_weights('_two', '_d', weights, shift, keep_target OR headword IS NULL))
    FROM _cosine_of_pair('_pair'));
COMMENT ON MACRO cosine IS 'Equation 2 for two vectors; 0 if either is empty. A headword''s forms are dropped first. Example: cosine(subvec(3), subvec(4))';

-- The weights of the one filler `_filler_word` in each stored context of a headword.
CREATE OR REPLACE TEMP MACRO _fitting(
    headword, _filler_word, weights := getvariable('_weights'), shift := getvariable('_shift'),
    reliable := getvariable('_reliable'), keep_target := false, among := NULL
) AS TABLE
WITH _d AS (FROM _dropped(headword, keep_target))
SELECT _context AS context_id, _weight::DOUBLE AS score
FROM _weights(headword, '_d', weights, shift, reliable, keep_target)
JOIN (SELECT _row, _context FROM _stored(_targets(headword))) USING (_row)
SEMI JOIN (FROM _fillers WHERE _word = _filler_word) USING (_filler)
WHERE _is_among(_context, among);

-- A vector's own fillers, with their weights.
CREATE OR REPLACE TEMP MACRO _substitutes(
    vector, headword := NULL, weights := getvariable('_weights'), shift := getvariable('_shift'),
    keep_target := true
) AS TABLE
WITH _one AS MATERIALIZED (SELECT 0 AS _query, vector AS _vector), _d AS (FROM _dropped(headword, keep_target))
SELECT _word AS word, _logprob AS logprob, _weight AS weight
FROM _query_weights('_one', '_d', weights, shift, keep_target);
