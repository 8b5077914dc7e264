-- A few centroids a word in place of its contexts. A centroid counts for all its members; as one
-- context, it would be outweighed by the query's own vector.

CREATE OR REPLACE TEMP MACRO _centroids(headword) AS TABLE
FROM (
    SELECT c._position AS _row, c.target AS _target, c.size AS _size, c.fillers AS _fillers, c.weights AS _centroid
    FROM _read('clusters') c)
WHERE _target IN (SELECT unnest(_targets(headword)));

CREATE OR REPLACE TEMP MACRO _centroid_weights(_centroids_table) AS TABLE
SELECT _row, unnest(_fillers) AS _filler, unnest(_centroid) AS _weight FROM query_table(_centroids_table);

CREATE OR REPLACE TEMP MACRO cluster_paraphrase(
    headword, vector, nearest := getvariable('_nearest'), sharpen := getvariable('_sharpen'),
    include_query := getvariable('_include_query')
) AS TABLE
WITH _c AS MATERIALIZED (SELECT 0 AS _query, vector AS _vector),
_own AS (FROM _dropped(headword, getvariable('_clusters').keep_target)),
_s_c AS MATERIALIZED (FROM _query_weights(
    '_c', '_own', getvariable('_clusters').weights, getvariable('_clusters').shift, getvariable('_clusters').keep_target)),
_k AS MATERIALIZED (FROM _centroids(headword)),
_s_u AS MATERIALIZED (FROM _centroid_weights('_k')),
_C_u AS (FROM _lengths('_s_u')),
_cosines AS (FROM _equation_2('_s_c', '_s_u', '_C_u')),
_sim AS MATERIALIZED (
    SELECT _query, _row, _sim * coalesce(_size, 1) AS _sim
    FROM _nearest('_c', '_C_u', '_cosines', nearest, sharpen, include_query) LEFT JOIN _k USING (_row)),
_s AS (FROM _with_queries('_s_u', '_s_c'))
SELECT word, score FROM _averaged('_s', '_sim');
COMMENT ON MACRO TABLE cluster_paraphrase IS 'Equation 4 over the centroids of `parvec train clusters`, with the weights that they were trained with. Example: FROM cluster_paraphrase(''power'', slot(''the power to tax'', ''power''))';

-- Equation 3 over centroids for each of some words, whose place in the list is the `_query`.
CREATE OR REPLACE TEMP MACRO _cluster_vectors(_wanted) AS TABLE
WITH _k AS MATERIALIZED (FROM _centroids(_wanted)),
_s AS (FROM _centroid_weights('_k')),
_sim AS (SELECT list_position(_wanted, _target) AS _query, _row, _size AS _sim FROM _k)
FROM _equation_4('_s', '_sim');
