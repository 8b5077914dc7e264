-- The equations, put together for one headword from its stored vectors.

CREATE OR REPLACE TEMP MACRO paraphrase(
    headword, vector, weights := getvariable('_weights'), shift := getvariable('_shift'),
    nearest := getvariable('_nearest'), sharpen := getvariable('_sharpen'),
    include_query := getvariable('_include_query'), reliable := getvariable('_reliable'),
    keep_target := getvariable('_keep_target'), among := NULL
) AS TABLE
WITH _c AS MATERIALIZED (SELECT 0 AS _query, vector AS _vector),
_own AS (FROM _dropped(headword, keep_target)),
_s_c AS MATERIALIZED (FROM _query_weights('_c', '_own', weights, shift, keep_target)),
_s_u AS MATERIALIZED (FROM _weights(headword, '_own', weights, shift, reliable, keep_target, drawn := among IS NOT NULL)),
_C_u AS (FROM _contexts(headword, '_s_u', reliable, drawn := among IS NOT NULL) WHERE _is_among(_context, among)),
_cosines AS (FROM _equation_2('_s_c', '_s_u', '_C_u')),
_sim AS MATERIALIZED (FROM _nearest('_c', '_C_u', '_cosines', nearest, sharpen, include_query)),
_s AS (FROM _with_queries('_s_u', '_s_c'))
SELECT word, score FROM _averaged('_s', '_sim');
COMMENT ON MACRO TABLE paraphrase IS 'Equation 4: the meaning of a word in the context that a vector describes. Example: FROM paraphrase(''power'', slot(''the power to tax'', ''power''))';

-- C_u with every context counting alike, as equation 3 has it.
CREATE OR REPLACE TEMP MACRO _alike(headword, reliable, among) AS TABLE
SELECT 0 AS _query, _row, _context, 1::DOUBLE AS _sim FROM _taking_part(headword, reliable, drawn := among IS NOT NULL) WHERE _is_among(_context, among);

CREATE OR REPLACE TEMP MACRO word_vector(
    headword, weights := getvariable('_weights'), shift := getvariable('_shift'),
    reliable := getvariable('_reliable'), keep_target := getvariable('_keep_target'), among := NULL
) AS TABLE
WITH _own AS (FROM _dropped(headword, keep_target)),
_s AS (FROM _weights(headword, '_own', weights, shift, reliable, keep_target, drawn := among IS NOT NULL)),
_sim AS MATERIALIZED (FROM _alike(headword, reliable, among))
SELECT word, score FROM _averaged('_s', '_sim');
COMMENT ON MACRO TABLE word_vector IS 'Equation 3: the mean of the vectors of a word. Example: FROM word_vector(''power'')';
