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

-- The stored vectors of some targets. No other file is opened. Those that questions have `drawn`
-- beyond the store's sample depend on what was asked before, so who takes them must pick by id.
CREATE OR REPLACE TEMP MACRO _stored(_wanted, drawn := false) AS TABLE
FROM _vectors JOIN (
    SELECT DISTINCT f._file, t._target
    FROM (SELECT unnest(_wanted) AS _target) t
    JOIN _files f ON f._table = 'vectors' AND t._target BETWEEN f._first AND f._last
    WHERE drawn OR NOT f._is_drawn
) USING (_file, _target);

CREATE OR REPLACE TEMP MACRO _is_among(_id, among) AS
    among IS NULL OR _id IN (SELECT unnest(among::BIGINT[]));

-- The fillers that are forms of each of a headword's targets.
CREATE OR REPLACE TEMP MACRO _own_forms(headword) AS TABLE
SELECT t._word AS _target, f._filler, f._word
FROM _fillers f JOIN (FROM _words WHERE _word IN (SELECT unnest(_targets(headword)))) t
    ON list_contains(_owners(f._word, f._lemma), t._lemma);

CREATE OR REPLACE TEMP MACRO _dropped(headword, keep_target) AS TABLE
SELECT _filler, _word FROM _own_forms(headword) WHERE NOT keep_target;

CREATE OR REPLACE TEMP MACRO _taking_part(headword, reliable, drawn := false) AS TABLE
FROM _stored(_targets(headword), drawn := drawn) WHERE _reliable OR NOT reliable;

-- Equation 1 for the stored contexts of a headword. `_rest` is the log of the probability that is
-- left without the target's own forms, so subtracting it renormalises. Macros that take a `_table`
-- take the name of a table or of a common table expression.
CREATE OR REPLACE TEMP MACRO _weights(headword, _dropped_table, weights, shift, reliable, keep_target, drawn := false) AS TABLE
WITH _entries AS NOT MATERIALIZED (
    SELECT _row, _filler, _nats(_steps) - CASE WHEN keep_target THEN 0 ELSE _rest END AS _pmi
    FROM (SELECT _row, _rest, unnest(_fillers) AS _filler, unnest(_pmis) AS _steps FROM _taking_part(headword, reliable, drawn := drawn)))
FROM (  -- PPMI needs no priors, and is quicker without joining them
    SELECT _row, _filler, _weigh(_pmi, 0, weights, shift) AS _weight FROM _entries WHERE weights = 'ppmi'
    UNION ALL
    SELECT _row, _filler, _weigh(_pmi, _logprior, weights, shift) FROM _entries JOIN _fillers USING (_filler) WHERE weights <> 'ppmi')
ANTI JOIN query_table(_dropped_table) USING (_filler)
WHERE _weight > 0;

CREATE OR REPLACE TEMP MACRO _weights_by_context(headword, weights, shift, reliable, keep_target, drawn := false) AS TABLE
WITH _own AS (FROM _dropped(headword, keep_target))
SELECT _context, _filler, _weight FROM _weights(headword, '_own', weights, shift, reliable, keep_target, drawn := drawn)
JOIN _taking_part(headword, reliable, drawn := drawn) USING (_row);

CREATE OR REPLACE TEMP MACRO _lengths(_vectors_table) AS TABLE
SELECT _row, _row AS _context, sqrt(sum(_weight::DOUBLE * _weight)) AS _norm
FROM query_table(_vectors_table) WHERE _weight <> 0 GROUP BY _row;

CREATE OR REPLACE TEMP MACRO _units(_query_vectors_table) AS TABLE
SELECT _query, _filler, _weight / sqrt(sum(_weight * _weight) OVER (PARTITION BY _query)) AS _weight
FROM query_table(_query_vectors_table) WHERE _weight <> 0;

-- A row for every context that takes part, even one whose weights are all zero.
CREATE OR REPLACE TEMP MACRO _contexts(headword, _vectors_table, reliable, drawn := false) AS TABLE
SELECT _row, _context, coalesce(_norm, 0) AS _norm
FROM (SELECT _row, _context FROM _taking_part(headword, reliable, drawn := drawn))
LEFT JOIN (SELECT _row, _norm FROM _lengths(_vectors_table)) USING (_row);

-- Stored rows are numbered from 0.
CREATE OR REPLACE TEMP MACRO _row_of_query(_query) AS -1 - _query;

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
