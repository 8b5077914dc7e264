-- A masked model's default ranking. `_scores_table` has the `word` and `score` of equation 4, and
-- `fit` is what the function of that name gives. A word that no context supports keeps a small share.
CREATE OR REPLACE TEMP MACRO _blended(
    _scores_table, _dropped_table, fit, corpus_weight, masked_weight, echo_weight, likeness_weight, closeness_weight
) AS TABLE
SELECT _f.word AS word,
    corpus_weight * ln(coalesce(_share, 0) + 0.001) + masked_weight * _f.masked + echo_weight * _f.echo
    + likeness_weight * _f.likeness + closeness_weight * _f.closeness AS score
FROM (SELECT unnest(fit::STRUCT(word VARCHAR, masked FLOAT, echo FLOAT, likeness FLOAT, closeness FLOAT)[]) AS _f)
ANTI JOIN query_table(_dropped_table) d ON d._word = _f.word
LEFT JOIN (SELECT word AS _word, score / sum(score) OVER () AS _share FROM query_table(_scores_table)) c ON c._word = _f.word;

CREATE OR REPLACE TEMP MACRO blend(
    headword, vector, fit, corpus_weight := getvariable('_corpus_weight'), masked_weight := getvariable('_masked_weight'),
    echo_weight := getvariable('_echo_weight'), likeness_weight := getvariable('_likeness_weight'),
    closeness_weight := getvariable('_closeness_weight'),
    weights := getvariable('_weights'), shift := getvariable('_shift'), nearest := getvariable('_nearest'),
    sharpen := getvariable('_sharpen'), include_query := getvariable('_include_query'),
    reliable := getvariable('_reliable'), keep_target := getvariable('_keep_target'), among := NULL
) AS TABLE
WITH _corpus AS (FROM paraphrase(
    headword, vector, weights := weights, shift := shift, nearest := nearest, sharpen := sharpen,
    include_query := include_query, reliable := reliable, keep_target := keep_target, among := among)),
_forms AS (FROM _dropped(headword, keep_target))
FROM _blended('_corpus', '_forms', fit, corpus_weight, masked_weight, echo_weight, likeness_weight, closeness_weight);
COMMENT ON MACRO TABLE blend IS 'For a masked model: equation 4, combined with how well each word fits the sentence and how near it is to the target. Example: FROM blend(''power'', slot(''the power to tax'', ''power''), fit(''the power to tax'', ''power'', []))';

-- Every form of a word's opposites, given what the function `opposites` says of it.
CREATE OR REPLACE TEMP MACRO _opposed(_name, _opposite_words) AS TABLE
WITH _given AS MATERIALIZED (SELECT unnest(_opposite_words) AS _opposite)
SELECT _word FROM _words
WHERE _lemma IN (SELECT _lemma FROM _words JOIN _given ON _word = _opposite)
    AND _lemma NOT IN (SELECT _lemma FROM _words WHERE _word = _name);
