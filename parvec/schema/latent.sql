-- Words as dense vectors: Dinu and Lapata's latent senses (nmf, lda), and the lsa and cbow spaces.
-- The role 'word' holds P(sense | word); the role 'context' holds P(word | sense), by sense.

CREATE OR REPLACE TEMP MACRO _to_distribution(_v) AS
    list_transform([list_sum(_v)], lambda _total: list_transform(_v, lambda _x: _x / nullif(_total, 0)))[1];

-- A headword's vector in each run of a model, given the words `near` it. `combine` is
--   'sum'       the mean over those words of P(sense | word, context word)
--   'product'   P(sense | word) times every P(context word | sense), normalised
--   'add'       its vector plus theirs, and
--   'multiply'  the sum of its vector times each of theirs: the baselines of composition.
-- With no word near it that the model knows, this is the headword's own vector.
CREATE OR REPLACE TEMP MACRO _latent(model, headword, near, combine) AS TABLE
WITH _space AS NOT MATERIALIZED (FROM _embeddings WHERE _model = model),
_own AS (
    SELECT _run, _axis, avg(_value) AS _own FROM (
        SELECT _run, unnest(range(len(_vector))) AS _axis, unnest(_vector) AS _value
        FROM _space WHERE _role = 'word' AND _word IN (SELECT unnest(_targets(headword))))
    GROUP BY _run, _axis),
_neighbours AS (
    SELECT _run, _place, unnest(range(len(_vector))) AS _axis, unnest(_vector)::DOUBLE AS _value
    FROM _space JOIN (SELECT unnest(near::VARCHAR[]) AS _word, unnest(range(len(near::VARCHAR[]))) AS _place) USING (_word)
    WHERE _role = CASE WHEN combine IN ('sum', 'product') THEN 'context' ELSE 'word' END),
_combined AS (
    SELECT _run, _axis, CASE WHEN count(_value) = 0 THEN _own ELSE CASE combine
        WHEN 'sum' THEN coalesce(avg(_own * _value / nullif(_evidence, 0)), _own)
        WHEN 'product' THEN ln(_own + 1e-12) + sum(ln(greatest(_value, 0) + 1e-12))
        WHEN 'add' THEN _own + sum(_value)
        WHEN 'multiply' THEN sum(_own * _value)
        ELSE error('combine must be ''sum'' or ''product''') END END AS _value,
        combine = 'product' AND count(_value) > 0 AS _is_log
    FROM (
        SELECT *, sum(_own * _value) OVER (PARTITION BY _run, _place) AS _evidence
        FROM _own LEFT JOIN _neighbours USING (_run, _axis))
    GROUP BY _run, _axis, _own)
SELECT _run, list(_value ORDER BY _axis) AS _vector FROM (
    SELECT _run, _axis, CASE WHEN _is_log THEN _odds / sum(_odds) OVER (PARTITION BY _run) ELSE _value END AS _value
    FROM (SELECT *, exp(_value - max(_value) OVER (PARTITION BY _run)) AS _odds FROM _combined))
GROUP BY _run;

CREATE OR REPLACE TEMP MACRO _entropy_term(_p) AS CASE WHEN _p > 0 THEN -_p * log2(_p) ELSE 0 END;

-- One outcome's part of the Jensen-Shannon divergence of two distributions, in bits.
CREATE OR REPLACE TEMP MACRO _js_term(_p, _q) AS
    _entropy_term((_p + _q) / 2) - (_entropy_term(_p) + _entropy_term(_q)) / 2;

CREATE OR REPLACE TEMP MACRO _dense_similarity(_a, _b, similarity) AS CASE similarity
    WHEN 'dot' THEN list_dot_product(_a, _b)
    WHEN 'cosine' THEN coalesce(
        list_dot_product(_a, _b) / nullif(sqrt(list_dot_product(_a, _a)::DOUBLE * list_dot_product(_b, _b)), 0), 0)
    WHEN 'js' THEN 1 - list_sum(list_transform(
        list_zip(_to_distribution(_a), _to_distribution(_b)), lambda _x: _js_term(_x[1], _x[2])))
    ELSE error('similarity must be ''dot'', ''cosine'' or ''js''') END;

CREATE OR REPLACE TEMP MACRO latent_senses(headword, near := [], model := 'nmf', combine := getvariable('_combine')) AS TABLE
SELECT _run + 1 AS run, unnest(range(1, len(_vector) + 1)) AS sense, unnest(_vector) AS share
FROM _latent(model, headword, near, combine);
COMMENT ON MACRO TABLE latent_senses IS 'P(sense | word, the words near it), in each run of a trained model. Example: FROM latent_senses(''jam'', near := [''music''])';

CREATE OR REPLACE TEMP MACRO latent_paraphrase(
    headword, near := [], model := 'nmf', combine := getvariable('_combine'), similarity := getvariable('_similarity'), candidates := NULL
) AS TABLE
SELECT e._word AS word, avg(_dense_similarity(e._vector, t._vector::FLOAT[], similarity)) AS score
FROM (
    FROM _embeddings WHERE _model = model AND _role = 'word'
        AND (candidates IS NULL OR _word IN (SELECT unnest(candidates::VARCHAR[])))) e
JOIN _latent(model, headword, near, combine) t USING (_run)
GROUP BY e._word;
COMMENT ON MACRO TABLE latent_paraphrase IS 'Words by their similarity to a word among the words near it, averaged over the runs of a trained model. Example: FROM latent_paraphrase(''jam'', near := [''music''])';

CREATE OR REPLACE TEMP MACRO _latent_similarity(
    _one, _near_one, _other, _near_other, model, combine := getvariable('_combine'), similarity := getvariable('_similarity')
) AS TABLE
SELECT avg(_dense_similarity(a._vector, b._vector, similarity)) AS score
FROM _latent(model, _one, _near_one, combine) a JOIN _latent(model, _other, _near_other, combine) b USING (_run);

-- The same out of context, for a table of pairs: `_one` and `_other` are places in a list of words.
CREATE OR REPLACE TEMP MACRO _latent_similarities(_pairs_table, _wanted, model, similarity := getvariable('_similarity')) AS TABLE
WITH _space AS MATERIALIZED (
    SELECT _place, _run, _vector::DOUBLE[] AS _vector
    FROM _embeddings JOIN (SELECT unnest(_wanted) AS _word, unnest(range(1, len(_wanted) + 1)) AS _place) USING (_word)
    WHERE _model = model AND _role = 'word')
SELECT _one, _other, avg(_dense_similarity(a._vector, b._vector, similarity)) AS score
FROM query_table(_pairs_table) JOIN _space a ON a._place = _one JOIN _space b ON b._place = _other AND b._run = a._run
GROUP BY _one, _other;

-- A word's senses, before and after its context, each shown by the context words that it favours.
CREATE OR REPLACE TEMP MACRO _latent_listing(headword, near, model, combine := getvariable('_combine')) AS TABLE
WITH _shares AS MATERIALIZED (
    SELECT run, sense, a.share, b.share AS before
    FROM latent_senses(headword, near := near, model := model, combine := combine) a
    JOIN latent_senses(headword, model := model) b USING (run, sense)
    WHERE greatest(a.share, b.share) >= 0.001)
SELECT sense, share, array_to_string(max_by(_word, (_vector[sense], _word), 6), ', ') AS words,
    NULL::VARCHAR AS example, before, run
FROM _shares JOIN _embeddings ON _model = model AND _role = 'context' AND _run = run - 1
GROUP BY run, sense, share, before;
