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
SELECT _row, list(_sum ORDER BY _axis) AS _vector FROM (
    SELECT _row, _axis, sum(_weight * _value) AS _sum
    FROM (
        SELECT _row, _weight, unnest(_vector) AS _value, unnest(range(len(_vector))) AS _axis
        FROM _bags(_windows_table, terms) JOIN (FROM _embeddings WHERE _model = 'cbow') ON _word = _filler)
    GROUP BY _row, _axis)
GROUP BY _row;

-- The similarities that `similarity` names, given tables of the stored and the queries' windows and
-- of their cosines by substitutes. A negative cosine counts as 0.
CREATE OR REPLACE TEMP MACRO _likeness(similarity, terms, _windows_table, _asked_table, _cosine_table) AS TABLE
WITH _counts AS MATERIALIZED (FROM _bags(_windows_table, terms)),
_asked_counts AS (SELECT _row AS _query, _filler, _weight FROM _bags(_asked_table, terms)),
_sizes AS (FROM _lengths('_counts')),
_by_counts AS (SELECT _query, _context, _score FROM _cosines('_counts', '_sizes', '_asked_counts')),
_by_embeddings AS (
    SELECT q._row AS _query, s._row AS _context, greatest(list_cosine_similarity(q._vector, s._vector), 0) AS _score
    FROM _dense_bags(_windows_table, terms) s, _dense_bags(_asked_table, terms) q),
_by_substitutes AS (SELECT _query, _context, _score FROM query_table(_cosine_table)),
_by_both AS (
    SELECT _query, _context, sqrt(a._score * b._score) AS _score
    FROM _by_embeddings a JOIN _by_substitutes b USING (_query, _context))
FROM query_table(CASE similarity
    WHEN 'sub' THEN '_by_substitutes' WHEN 'bow' THEN '_by_counts' WHEN 'cbow' THEN '_by_embeddings' ELSE '_by_both' END);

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

-- The paper's section 5: a group of words is one pseudo-word, in the vectors too, and some of its
-- contexts are asked how like the others they are. A pair that shares nothing has no row.
CREATE OR REPLACE TEMP MACRO _pseudo_word(
    _chosen_table, members, similarity, window_size := 8, terms := 'tfidf', weights := 'ppmi', shift := 0
) AS TABLE
WITH _weighed AS (
    SELECT _context AS _row, _filler, _weigh(ln(sum(exp(_logprob))) - _prior, _prior, weights, shift) AS _weight
    FROM _entries(members) SEMI JOIN query_table(_chosen_table) USING (_context)
    JOIN (
        SELECT _word, min(_filler) OVER _same AS _filler, ln(sum(exp(_logprior)) OVER _same) AS _prior FROM _fillers
        WINDOW _same AS (PARTITION BY CASE WHEN list_contains(members, _word) THEN -1 ELSE _filler END)
    ) USING (_word)
    GROUP BY _context, _filler, _prior),
_merged AS MATERIALIZED (FROM _weighed WHERE _weight > 0),
_queries AS (SELECT _context AS _row FROM query_table(_chosen_table) WHERE _is_query),
_q AS (SELECT _row AS _query, _filler, _weight FROM _merged SEMI JOIN _queries USING (_row)),
_n AS (FROM _lengths('_merged')),
_usual AS (FROM _cosines('_merged', '_n', '_q')),
_around AS MATERIALIZED (
    SELECT _row, list_transform(_near, lambda _w: CASE WHEN list_contains(members, _w) THEN members[1] ELSE _w END) AS _near
    FROM _windows(members, window_size) WHERE _row IN (SELECT _context FROM query_table(_chosen_table))),
_asked AS (FROM _around SEMI JOIN _queries USING (_row))
FROM _likeness(similarity, terms, '_around', '_asked', '_usual');
