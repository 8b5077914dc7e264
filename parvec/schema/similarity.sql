-- How alike contexts and words are, by their substitutes.

CREATE OR REPLACE TEMP MACRO similar_contexts(
    headword, vector, weights := getvariable('_weights'), shift := getvariable('_shift'),
    reliable := getvariable('_reliable'), keep_target := getvariable('_keep_target'), among := NULL
) AS TABLE
WITH _c AS MATERIALIZED (SELECT 0 AS _query, vector AS _vector),
_own AS (FROM _dropped(headword, keep_target)),
_s_c AS (FROM _query_weights('_c', '_own', weights, shift, keep_target)),
_s_u AS MATERIALIZED (FROM _weights(headword, '_own', weights, shift, reliable, keep_target, drawn := among IS NOT NULL)),
_C_u AS (FROM _contexts(headword, '_s_u', reliable, drawn := among IS NOT NULL) WHERE _is_among(_context, among))
SELECT _context AS context_id, coalesce(_sim, 0) AS score
FROM _C_u LEFT JOIN _equation_2('_s_c', '_s_u', '_C_u') USING (_context);
COMMENT ON MACRO TABLE similar_contexts IS 'Equation 2: how like a vector each stored context of a word is. Example: FROM similar_contexts(''power'', slot(''the power to tax'', ''power''))';

-- The cosine of `_one` and `_other` for each of a table of pairs, which name `_query` vectors. A pair
-- has no row unless both are there. With an inner join, DuckDB would first pair all the vectors by filler.
CREATE OR REPLACE TEMP MACRO _pair_cosines(_pairs_table, _query_vectors_table) AS TABLE
WITH _unit AS MATERIALIZED (FROM _units(_query_vectors_table)),
_there AS (SELECT DISTINCT _query FROM _unit)
SELECT _one, _other, coalesce(sum(a._weight * b._weight), 0) AS score
FROM query_table(_pairs_table) JOIN _unit a ON a._query = _one
LEFT JOIN _unit b ON b._query = _other AND b._filler = a._filler
WHERE _other IN (FROM _there) GROUP BY _one, _other;

CREATE OR REPLACE TEMP MACRO _cosine_of_two(_query_vectors_table) AS TABLE
WITH _pair AS (SELECT 0 AS _one, 1 AS _other) SELECT score FROM _pair_cosines('_pair', _query_vectors_table);

CREATE OR REPLACE TEMP MACRO cosine(
    a, b, weights := getvariable('_weights'), shift := getvariable('_shift'), headword := NULL,
    keep_target := getvariable('_keep_target')
) AS (
    WITH _two AS (SELECT 0 AS _query, a AS _vector UNION ALL SELECT 1, b),
    _own AS (FROM _dropped(headword, keep_target)),
    _both AS (FROM _query_weights('_two', '_own', weights, shift, keep_target OR headword IS NULL))
    SELECT coalesce(max(score), 0) FROM _cosine_of_two('_both'));
COMMENT ON MACRO cosine IS 'Equation 2 for two vectors; 0 if either is empty. A headword''s forms are dropped first. Example: cosine(subvec(3), subvec(4))';

-- Equation 3 for each of some words, whose place in the list is the `_query`. The mean is taken
-- before each word's own forms are dropped, which comes to the same.
CREATE OR REPLACE TEMP MACRO _word_vectors(
    _wanted, weights := getvariable('_weights'), shift := getvariable('_shift'),
    reliable := getvariable('_reliable'), keep_target := getvariable('_keep_target')
) AS TABLE
WITH _none AS (FROM _dropped(NULL, true)),
_s AS (FROM _weights(_wanted, '_none', weights, shift, reliable, keep_target)),
_places AS MATERIALIZED (SELECT unnest(_wanted) AS _target, unnest(range(1, len(_wanted) + 1))::INTEGER AS _query),
_sim AS MATERIALIZED (SELECT _query, _row, 1::DOUBLE AS _sim FROM _taking_part(_wanted, reliable) JOIN _places USING (_target))
FROM _equation_4('_s', '_sim')
ANTI JOIN (FROM _own_forms(_wanted) JOIN _places USING (_target) WHERE NOT keep_target) USING (_query, _filler);

-- The weights of the one filler `_filler_word` in each stored context of a headword.
CREATE OR REPLACE TEMP MACRO _fitting(
    headword, _filler_word, weights := getvariable('_weights'), shift := getvariable('_shift'),
    reliable := getvariable('_reliable'), keep_target := getvariable('_keep_target'), among := NULL
) AS TABLE
SELECT _context AS context_id, _weight::DOUBLE AS score
FROM _weights_by_context(headword, weights, shift, reliable, keep_target, drawn := among IS NOT NULL)
SEMI JOIN (FROM _fillers WHERE _word = _filler_word) USING (_filler)
WHERE _is_among(_context, among);

-- A vector's own fillers, with their weights.
CREATE OR REPLACE TEMP MACRO _substitutes(
    vector, headword := NULL, weights := getvariable('_weights'), shift := getvariable('_shift'),
    keep_target := true
) AS TABLE
WITH _c AS MATERIALIZED (SELECT 0 AS _query, vector AS _vector), _own AS (FROM _dropped(headword, keep_target))
SELECT _word AS word, _logprob AS logprob, _weight AS weight
FROM _query_weights('_c', '_own', weights, shift, keep_target);
