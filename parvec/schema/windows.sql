-- Likeness of contexts by the words around the slot, the baselines of the paper's table 4. A table
-- of windows has a `_row` and the words `_near` it.

-- `window_size` words on each side; 0 for the whole sentence.
CREATE OR REPLACE TEMP MACRO _window(_before, _after, window_size := getvariable('_window')) AS CASE window_size
    WHEN 0 THEN list_concat(_before, _after)
    ELSE list_concat(_before[greatest(len(_before) - window_size, 0) + 1 :], _after[: window_size]) END;

-- The windows of those of a headword's occurrences that a table of `_context` lists.
CREATE OR REPLACE TEMP MACRO _windows(headword, _contexts_table, window_size) AS TABLE
SELECT _context AS _row, _window(_tokens[: _at], _tokens[_at + _length_of(_context) + 1 :], window_size := window_size) AS _near
FROM (
    SELECT _context, _tokens, _position_of(_context) - _first AS _at
    FROM _sentences JOIN (FROM _occurrences(headword) SEMI JOIN query_table(_contexts_table) USING (_context)) USING (_sentence));

-- Bags of words as sparse vectors. Rarity is -ln p(word).
CREATE OR REPLACE TEMP MACRO _bags(_windows_table, terms) AS TABLE
SELECT _row, _word AS _filler, count(*) * CASE terms
    WHEN 'tf' THEN 1 WHEN 'tfidf' THEN -_logprior ELSE error('terms must be ''tf'' or ''tfidf''') END AS _weight
FROM (SELECT _row, unnest(_near) AS _word FROM query_table(_windows_table)) JOIN _words USING (_word)
GROUP BY _row, _word, _logprior;

-- The same bags as weighted sums of word embeddings.
CREATE OR REPLACE TEMP MACRO _dense_bags(_windows_table, terms) AS TABLE
SELECT _row, list(_sum ORDER BY _axis) AS _vector FROM (
    SELECT _row, _axis, sum(_weight * _value) AS _sum
    FROM (
        SELECT _row, _weight, unnest(_vector) AS _value, unnest(range(len(_vector))) AS _axis
        FROM _bags(_windows_table, terms) JOIN (FROM _embeddings WHERE _model = 'cbow') ON _word = _filler)
    GROUP BY _row, _axis)
GROUP BY _row;

-- Three stand-ins for equation 2, between the windows of queries and of contexts.
CREATE OR REPLACE TEMP MACRO _by_bags(_asked_table, _windows_table, terms) AS TABLE
WITH _counts AS MATERIALIZED (FROM _bags(_windows_table, terms)),
_asked_counts AS (SELECT _row AS _query, _filler, _weight FROM _bags(_asked_table, terms)),
_sizes AS (FROM _lengths('_counts'))
FROM _equation_2('_asked_counts', '_counts', '_sizes');

CREATE OR REPLACE TEMP MACRO _by_embeddings(_asked_table, _windows_table, terms) AS TABLE
SELECT q._row AS _query, s._row AS _context, greatest(list_cosine_similarity(q._vector, s._vector), 0) AS _sim
FROM _dense_bags(_windows_table, terms) s, _dense_bags(_asked_table, terms) q;

CREATE OR REPLACE TEMP MACRO _by_both(_asked_table, _windows_table, terms, _cosines_table) AS TABLE
SELECT _query, _context, sqrt(a._sim * b._sim) AS _sim
FROM _by_embeddings(_asked_table, _windows_table, terms) a JOIN query_table(_cosines_table) b USING (_query, _context);

-- The one that the argument `similarity` of `window_paraphrase` names.
CREATE OR REPLACE TEMP MACRO _by_window(similarity, _asked_table, _windows_table, terms, _cosines_table) AS TABLE
WITH bow AS (FROM _by_bags(_asked_table, _windows_table, terms)),
cbow AS (FROM _by_embeddings(_asked_table, _windows_table, terms)),
sub_cbow AS (FROM _by_both(_asked_table, _windows_table, terms, _cosines_table))
FROM query_table(CASE similarity WHEN 'bow' THEN 'bow' WHEN 'cbow' THEN 'cbow' ELSE 'sub_cbow' END);

CREATE OR REPLACE TEMP MACRO window_paraphrase(
    headword, vector, before, after, similarity := 'bow', window_size := getvariable('_window'),
    terms := getvariable('_terms'), weights := getvariable('_weights'), shift := getvariable('_shift'),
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
_asked AS (SELECT 0 AS _row, _window(before::VARCHAR[], after::VARCHAR[], window_size := window_size) AS _near),
_around AS (FROM _windows(headword, '_C_u', window_size)),
_likeness AS (FROM _by_window(similarity, '_asked', '_around', terms, '_cosines')),
_sim AS MATERIALIZED (FROM _nearest('_c', '_C_u', '_likeness', nearest, sharpen, include_query)),
_s AS (FROM _with_queries('_s_u', '_s_c'))
SELECT word, score FROM _averaged('_s', '_sim');
COMMENT ON MACRO TABLE window_paraphrase IS 'Equation 4 with contexts compared by the words around them: similarity is bow, cbow or sub_cbow. Example: FROM window_paraphrase(''power'', slot(''the power to tax'', ''power''), [''the''], [''to'', ''tax''])';
