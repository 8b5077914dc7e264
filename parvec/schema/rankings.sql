-- Rankings that build on equation 4.

CREATE OR REPLACE TEMP MACRO cluster_paraphrase(
    headword, vector, nearest := 1, sharpen := getvariable('_sharpen'), include_query := true
) AS TABLE
WITH _one AS MATERIALIZED (SELECT 0 AS _query, vector AS _vector),
_d AS (FROM _dropped(headword, getvariable('_clusters').keep_target)),
_k AS MATERIALIZED (
    FROM (
        SELECT c._position AS _row, c.target AS _target, c.size AS _size, c.fillers AS _fillers, c.weights AS _centroid
        FROM _read('clusters') c)
    WHERE _target IN (SELECT unnest(_targets(headword)))),
_s AS MATERIALIZED (SELECT _row, unnest(_fillers) AS _filler, unnest(_centroid) AS _weight FROM _k),
_n AS (FROM _lengths('_s')),
_q AS MATERIALIZED (FROM _query_weights(
    '_one', '_d', getvariable('_clusters').weights, getvariable('_clusters').shift, getvariable('_clusters').keep_target)),
_c AS (FROM _cosines('_s', '_n', '_q')),
-- A centroid pulls for all its members; as one context, it would be outweighed by the query's own vector.
_p AS MATERIALIZED (
    SELECT _query, _row, _pull * _size AS _pull
    FROM _pulls('_c', '_n', '_one', nearest, sharpen, include_query) JOIN _k USING (_row))
SELECT word, score FROM _average('_s', '_p', '_q', include_query);
COMMENT ON MACRO TABLE cluster_paraphrase IS 'Equation 4 over the centroids of `parvec train clusters`, with the weights that they were trained with. Example: FROM cluster_paraphrase(''power'', slot(''the power to tax'', ''power''))';

-- `fit` is what the function of that name gives. A word that no context supports keeps a small share.
CREATE OR REPLACE TEMP MACRO blend(
    headword, vector, fit, corpus_weight := getvariable('_blend').corpus, masked_weight := getvariable('_blend').masked,
    echo_weight := getvariable('_blend').echo, likeness_weight := getvariable('_blend').likeness,
    closeness_weight := getvariable('_blend').closeness,
    weights := getvariable('_weights'), shift := getvariable('_shift'), nearest := 1,
    sharpen := getvariable('_sharpen'), include_query := true, reliable := getvariable('_reliable'),
    keep_target := false, among := NULL, _hot := false
) AS TABLE
WITH _corpus AS (
    SELECT word AS _word, score / sum(score) OVER () AS _share FROM paraphrase(
        headword, vector, weights := weights, shift := shift, nearest := nearest, sharpen := sharpen,
        include_query := include_query, reliable := reliable, keep_target := keep_target, among := among, _hot := _hot))
SELECT _f.word AS word,
    corpus_weight * ln(coalesce(_share, 0) + 0.001) + masked_weight * _f.masked + echo_weight * _f.echo
    + likeness_weight * _f.likeness + closeness_weight * _f.closeness AS score
FROM (SELECT unnest(fit::STRUCT(word VARCHAR, masked FLOAT, echo FLOAT, likeness FLOAT, closeness FLOAT)[]) AS _f)
ANTI JOIN _dropped(headword, keep_target) d ON d._word = _f.word
LEFT JOIN _corpus c ON c._word = _f.word;
COMMENT ON MACRO TABLE blend IS 'For a masked model: equation 4, combined with how well each word fits the sentence and how near it is to the target. Example: FROM blend(''power'', slot(''the power to tax'', ''power''), fit(''the power to tax'', ''power'', []))';
