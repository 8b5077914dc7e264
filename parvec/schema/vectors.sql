CREATE OR REPLACE TEMP MACRO ppmi(logprob, logprior, shift := 0) AS
    CASE WHEN logprob - logprior - shift < 0 THEN 0 ELSE logprob - logprior - shift END;
COMMENT ON MACRO ppmi IS 'How much likelier a filler is in a slot than anywhere, in nats, less the shift; never negative. Example: ppmi(-2, -7, 2) = 3';

-- `_pmi` and `_logprior` come apart so that plain PPMI of a stored row needs no prior.
CREATE OR REPLACE TEMP MACRO _weigh(_pmi, _prior, weights, shift) AS CASE weights
    WHEN 'ppmi' THEN ppmi(_pmi, 0, shift::FLOAT)
    WHEN 'cond' THEN exp(_pmi + _prior)::FLOAT
    ELSE error('weights must be ''ppmi'' or ''cond''') END;

-- A headword is one target, or a list of targets whose contexts are pooled.
CREATE OR REPLACE TEMP MACRO _targets(headword) AS
    CASE WHEN suffix(typeof(headword), '[]') THEN try_cast(headword AS VARCHAR[]) ELSE [headword::VARCHAR] END;

-- The stored vectors of some targets. No other file is opened.
CREATE OR REPLACE TEMP MACRO _stored(_wanted) AS TABLE
FROM _vectors JOIN (
    SELECT DISTINCT f._file, t._target
    FROM (SELECT unnest(_wanted) AS _target) t
    JOIN _files f ON f._table = 'vectors' AND t._target BETWEEN f._first AND f._last
) USING (_file, _target);

CREATE OR REPLACE TEMP MACRO _is_among(_id, among) AS
    among IS NULL OR _id IN (SELECT unnest(among::BIGINT[]));

-- What `keep_target := false` drops: the target, its lemma, and the words that share that lemma.
CREATE OR REPLACE TEMP MACRO _dropped(headword, keep_target) AS TABLE
SELECT _filler, _word FROM _fillers, (
    SELECT list(_lemma) AS _own FROM _words WHERE _word IN (SELECT unnest(_targets(headword))))
WHERE NOT keep_target AND (list_contains(_own, _lemma) OR list_contains(_own, _word));

-- Equation 1 for the stored contexts of a headword. `_rest` is the log of the probability that is
-- left without the target's own forms, so subtracting it renormalises. Macros that take a `_table`
-- take the name of a table or of a common table expression.
CREATE OR REPLACE TEMP MACRO _weights(headword, _dropped_table, weights, shift, reliable, keep_target) AS TABLE
WITH _entries AS (
    SELECT _row, _filler, _steps::FLOAT / 512 - CASE WHEN keep_target THEN 0 ELSE _rest END AS _pmi
    FROM (
        SELECT _row, _rest, unnest(_fillers) AS _filler, unnest(_pmis) AS _steps
        FROM _stored(_targets(headword)) WHERE _reliable OR NOT reliable)),
_without_priors AS (SELECT *, 0 AS _logprior FROM _entries),
_with_priors AS (FROM _entries JOIN _fillers USING (_filler))
FROM (
    SELECT _row, _filler, _weigh(_pmi, _logprior, weights, shift) AS _weight
    FROM query_table(CASE weights WHEN 'ppmi' THEN '_without_priors' ELSE '_with_priors' END))
ANTI JOIN query_table(_dropped_table) USING (_filler)
WHERE _weight > 0;

CREATE OR REPLACE TEMP MACRO _lengths(_weights_table) AS TABLE
SELECT _row, _row AS _context, sqrt(sum(_weight::DOUBLE * _weight)) AS _norm
FROM query_table(_weights_table) WHERE _weight <> 0 GROUP BY _row;

-- A row for every context that takes part, even one whose weights are all zero.
CREATE OR REPLACE TEMP MACRO _norms(headword, _weights_table, reliable) AS TABLE
SELECT _row, _context, coalesce(_norm, 0) AS _norm
FROM (SELECT _row, _context FROM _stored(_targets(headword)) WHERE _reliable OR NOT reliable)
LEFT JOIN (SELECT _row, _norm FROM _lengths(_weights_table)) USING (_row);

-- Equation 1 for a table of `_query` and `_vector`. A word that the model lacks has no weight.
CREATE OR REPLACE TEMP MACRO _query_weights(_queries_table, _dropped_table, weights, shift, keep_target) AS TABLE
SELECT _query, _filler, _word, _logprob - _rest AS _logprob,
    _weigh(_logprob - _rest - _logprior, _logprior, weights, shift)::DOUBLE AS _weight
FROM _fillers JOIN (
    SELECT _query, _entry.word AS _word, _entry.logprob::DOUBLE AS _logprob,
        CASE WHEN keep_target THEN 0
            ELSE ln(greatest(sum(exp(_entry.logprob::DOUBLE)) OVER (PARTITION BY _query), 1e-300)) END AS _rest
    FROM (
        SELECT _query, unnest(_vector::STRUCT(word VARCHAR, logprob FLOAT)[]) AS _entry
        FROM query_table(_queries_table))
    ANTI JOIN query_table(_dropped_table) d ON d._word = _entry.word
) USING (_word);

-- A stable stand-in for a random order of ids; DuckDB's own hash may change between its versions.
CREATE OR REPLACE TEMP MACRO _scramble(_n) AS xor(_n, _n >> 15) % 2147483647 * 1597334677 % 2147483647;
CREATE OR REPLACE TEMP MACRO _shuffled(_id) AS _scramble(_scramble(_id::BIGINT + 40503));
