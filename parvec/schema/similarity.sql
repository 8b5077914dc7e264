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

-- Likeness of contexts by the words around the slot, the baselines of the paper's table 4.

-- `window_size` words on each side; 0 for the whole sentence.
CREATE OR REPLACE TEMP MACRO _window(_before, _after, window_size) AS CASE window_size
    WHEN 0 THEN list_concat(_before, _after)
    ELSE list_concat(_before[greatest(len(_before) - window_size, 0) + 1 :], _after[: window_size]) END;

CREATE OR REPLACE TEMP MACRO _windows(headword, window_size) AS TABLE
SELECT _context AS _row, _window(_tokens[: _at], _tokens[_at + _context // 1000000000000 + 2 :], window_size) AS _near
FROM (
    SELECT _context, _tokens, _context % 1000000000000 - _first AS _at
    FROM _sentences JOIN (
        FROM _occurrences(headword) SEMI JOIN _stored(_targets(headword)) USING (_context)
    ) USING (_sentence));

-- Bags of words as sparse vectors, from a table of `_row` and `_near`. Rarity is -ln p(word).
CREATE OR REPLACE TEMP MACRO _bags(_windows_table, terms) AS TABLE
SELECT _row, _word AS _filler, count(*) * CASE terms
    WHEN 'tf' THEN 1 WHEN 'tfidf' THEN -_logprior ELSE error('terms must be ''tf'' or ''tfidf''') END AS _weight
FROM (SELECT _row, unnest(_near) AS _word FROM query_table(_windows_table)) JOIN _words USING (_word)
GROUP BY _row, _word, _logprior;

-- The same bags as weighted sums of word embeddings.
CREATE OR REPLACE TEMP MACRO _dense_bags(_windows_table, terms) AS TABLE
SELECT _row, _axis AS _filler, sum(_weight * _value) AS _weight
FROM (
    SELECT _row, _weight, unnest(_vector) AS _value, unnest(range(len(_vector))) AS _axis
    FROM _bags(_windows_table, terms) JOIN (FROM _embeddings WHERE _model = 'cbow') ON _word = _filler)
GROUP BY _row, _axis;

-- The similarities that `similarity` names, given tables of the stored and the queries' windows and
-- of their cosines by substitutes. A negative cosine counts as 0.
CREATE OR REPLACE TEMP MACRO _likeness(similarity, terms, _windows_table, _asked_table, _cosine_table) AS TABLE
WITH _sparse AS (FROM _bags(_windows_table, terms)), _dense AS (FROM _dense_bags(_windows_table, terms)),
_sparse_asked AS (FROM _bags(_asked_table, terms)), _dense_asked AS (FROM _dense_bags(_asked_table, terms)),
_features AS MATERIALIZED (FROM query_table(CASE similarity WHEN 'bow' THEN '_sparse' ELSE '_dense' END)),
_asked_features AS (
    SELECT _row AS _query, _filler, _weight
    FROM query_table(CASE similarity WHEN 'bow' THEN '_sparse_asked' ELSE '_dense_asked' END)),
_sizes AS (FROM _lengths('_features')),
_by_words AS (SELECT _query, _context, greatest(_score, 0) AS _score FROM _cosines('_features', '_sizes', '_asked_features')),
_by_substitutes AS (SELECT _query, _context, _score FROM query_table(_cosine_table)),
_by_both AS (
    SELECT _query, _context, sqrt(a._score * b._score) AS _score
    FROM _by_words a JOIN _by_substitutes b USING (_query, _context))
FROM query_table(CASE similarity WHEN 'sub' THEN '_by_substitutes' WHEN 'sub_cbow' THEN '_by_both' ELSE '_by_words' END);

CREATE OR REPLACE TEMP MACRO _likeness_of_pair(
    similarity, _by_substitutes, _before_a, _after_a, _before_b, _after_b, window_size := 8, terms := 'tfidf'
) AS TABLE
WITH _a AS (SELECT 0 AS _row, _window(_before_a::VARCHAR[], _after_a::VARCHAR[], window_size) AS _near),
_b AS (SELECT 0 AS _row, _window(_before_b::VARCHAR[], _after_b::VARCHAR[], window_size) AS _near),
_usual AS (SELECT 0 AS _query, 0 AS _context, _by_substitutes AS _score)
SELECT coalesce(max(_score), 0) AS score FROM _likeness(similarity, terms, '_a', '_b', '_usual');

CREATE OR REPLACE TEMP MACRO _by_window(
    _step, headword, vector, before, after, similarity, window_size := 8, terms := 'tfidf',
    weights := getvariable('_weights'), shift := getvariable('_shift'), nearest := 1,
    sharpen := getvariable('_sharpen'), include_query := true, reliable := getvariable('_reliable'),
    keep_target := false, among := NULL
) AS TABLE
WITH _one AS MATERIALIZED (SELECT 0 AS _query, vector AS _vector),
_asked AS (SELECT 0 AS _row, _window(before::VARCHAR[], after::VARCHAR[], window_size) AS _near),
_around AS (FROM _windows(headword, window_size)),
_usual AS (FROM _in_context('_cosine', headword, '_one', weights, shift, 1, 1, false, reliable, keep_target, NULL, false)),
_other AS (FROM _likeness(similarity, terms, '_around', '_asked', '_usual'))
FROM _in_context(
    _step, headword, '_one', weights, shift, nearest, sharpen, include_query, reliable, keep_target, among, false,
    _scores_table := '_other');

CREATE OR REPLACE TEMP MACRO window_paraphrase(
    headword, vector, before, after, similarity := 'bow', window_size := 8, terms := 'tfidf',
    weights := getvariable('_weights'), shift := getvariable('_shift'), nearest := 1,
    sharpen := getvariable('_sharpen'), include_query := true, reliable := getvariable('_reliable'),
    keep_target := false, among := NULL
) AS TABLE
SELECT word, score FROM _by_window(
    '_averaged', headword, vector, before, after, similarity, window_size := window_size, terms := terms,
    weights := weights, shift := shift, nearest := nearest, sharpen := sharpen, include_query := include_query,
    reliable := reliable, keep_target := keep_target, among := among);
COMMENT ON MACRO TABLE window_paraphrase IS 'Equation 4 with contexts compared by the words around them: similarity is bow, cbow or sub_cbow. Example: FROM window_paraphrase(''power'', slot(''the power to tax'', ''power''), [''the''], [''to'', ''tax''])';

CREATE OR REPLACE TEMP MACRO cluster_paraphrase(
    headword, vector, nearest := 1, sharpen := getvariable('_sharpen'), include_query := true
) AS TABLE
WITH _one AS MATERIALIZED (SELECT 0 AS _query, vector AS _vector),
_d AS (FROM _dropped(headword, getvariable('_clusters').keep_target)),
_s AS MATERIALIZED (
    SELECT _row, unnest(_fillers) AS _filler, unnest(_centroid) AS _weight
    FROM (
        SELECT c._position AS _row, c.target AS _target, c.fillers AS _fillers, c.weights AS _centroid
        FROM _read('clusters') c)
    WHERE _target IN (SELECT unnest(_targets(headword)))),
_n AS (FROM _lengths('_s')),
_q AS MATERIALIZED (FROM _query_weights(
    '_one', '_d', getvariable('_clusters').weights, getvariable('_clusters').shift, getvariable('_clusters').keep_target)),
_c AS (FROM _cosines('_s', '_n', '_q')),
_p AS MATERIALIZED (FROM _pulls('_c', '_n', '_one', nearest, sharpen, include_query))
SELECT word, score FROM _average('_s', '_p', '_q', include_query);
COMMENT ON MACRO TABLE cluster_paraphrase IS 'Equation 4 over the centroids of `parvec train clusters`, with the weights that they were trained with. Example: FROM cluster_paraphrase(''power'', slot(''the power to tax'', ''power''))';

-- `fit` is what the function of that name gives. A word that no context supports keeps a small share.
CREATE OR REPLACE TEMP MACRO _blended(_scores_table, fit, corpus_weight, masked_weight, echo_weight, likeness_weight) AS TABLE
SELECT _f.word AS word,
    corpus_weight * ln(coalesce(p.score, 0) / coalesce((SELECT sum(score) FROM query_table(_scores_table)), 1) + 1e-5)
    + masked_weight * _f.masked + echo_weight * _f.echo + likeness_weight * _f.likeness AS score
FROM (SELECT unnest(fit::STRUCT(word VARCHAR, masked FLOAT, echo FLOAT, likeness FLOAT)[]) AS _f)
LEFT JOIN query_table(_scores_table) p ON p.word = _f.word;

CREATE OR REPLACE TEMP MACRO blend(
    headword, vector, fit, corpus_weight := getvariable('_blend')[1], masked_weight := getvariable('_blend')[2],
    echo_weight := getvariable('_blend')[3], likeness_weight := getvariable('_blend')[4],
    weights := getvariable('_weights'), shift := getvariable('_shift'), nearest := 1,
    sharpen := getvariable('_sharpen'), include_query := true, reliable := getvariable('_reliable'),
    keep_target := false, among := NULL, _hot := false
) AS TABLE
WITH _corpus AS MATERIALIZED (FROM paraphrase(
    headword, vector, weights := weights, shift := shift, nearest := nearest, sharpen := sharpen,
    include_query := include_query, reliable := reliable, keep_target := keep_target, among := among, _hot := _hot)),
_own AS (FROM _dropped(headword, keep_target))
FROM _blended('_corpus', fit, corpus_weight, masked_weight, echo_weight, likeness_weight)
ANTI JOIN _own ON _word = word;
COMMENT ON MACRO TABLE blend IS 'For a masked model: equation 4, combined with how well each word fits the sentence and how near it is to the target. Example: FROM blend(''power'', slot(''the power to tax'', ''power''), fit(''the power to tax'', ''power'', []))';

-- The paper's section 5: a group of words is one pseudo-word, in the vectors too, and some of its
-- contexts are asked how like the others they are. A pair that shares nothing has no row.
CREATE OR REPLACE TEMP MACRO _pseudo_word(
    _chosen_table, members, similarity, window_size := 8, terms := 'tfidf', weights := 'ppmi', shift := 0
) AS TABLE
WITH _merged AS MATERIALIZED (
    SELECT _context AS _row, _filler, _weigh(ln(sum(exp(_logprob))) - _prior, _prior, weights, shift) AS _weight
    FROM _entries(members) SEMI JOIN query_table(_chosen_table) USING (_context)
    JOIN (
        SELECT _word, min(_filler) OVER _same AS _filler, ln(sum(exp(_logprior)) OVER _same) AS _prior FROM _fillers
        WINDOW _same AS (PARTITION BY CASE WHEN list_contains(members, _word) THEN -1 ELSE _filler END)
    ) USING (_word)
    GROUP BY _context, _filler, _prior HAVING _weight > 0),
_queries AS (SELECT _context AS _row FROM query_table(_chosen_table) WHERE _is_query),
_q AS (SELECT _row AS _query, _filler, _weight FROM _merged SEMI JOIN _queries USING (_row)),
_n AS (FROM _lengths('_merged')),
_usual AS (FROM _cosines('_merged', '_n', '_q')),
_around AS MATERIALIZED (
    SELECT _row, list_transform(_near, lambda _w: CASE WHEN list_contains(members, _w) THEN members[1] ELSE _w END) AS _near
    FROM _windows(members, window_size) WHERE _row IN (SELECT _context FROM query_table(_chosen_table))),
_asked AS (FROM _around SEMI JOIN _queries USING (_row))
FROM _likeness(similarity, terms, '_around', '_asked', '_usual');
