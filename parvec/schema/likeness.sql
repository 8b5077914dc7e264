-- How alike two uses of a word are: the mean of two cosines, that of their substitutes and that of
-- their hidden states; or the first alone, where a store has no states. Both parts are scaled here
-- so that the likeness is simply the sum of their products.

CREATE OR REPLACE TEMP MACRO _has_states() AS getvariable('_paths')['states'] IS NOT NULL;
CREATE OR REPLACE TEMP MACRO _part_length() AS CASE WHEN _has_states() THEN sqrt(0.5) ELSE 1 END;

-- A model that sees the word gives nearly all to a few substitutes, so the rest are made to count.
-- One that does not would give most to the words that fit anywhere.
CREATE OR REPLACE TEMP MACRO _profile_weights() AS CASE WHEN getvariable('_sees_word') THEN 'cond' ELSE 'ppmi' END;
CREATE OR REPLACE TEMP MACRO _strength(_sum, _most) AS CASE WHEN getvariable('_sees_word') THEN ln(1 + 1e4 * _sum) ELSE _most END;

-- Substitutes by lemma, each `_feature` being the first filler of a lemma. `_weights_table` has each
-- `_context`'s `_filler`s, with a `_weight` in the `_profile_weights`.
CREATE OR REPLACE TEMP MACRO _as_profiles(_weights_table) AS TABLE
WITH _strengths AS MATERIALIZED (
    SELECT _context, _feature, _strength(sum(_weight), max(_weight))::DOUBLE AS _value
    FROM query_table(_weights_table)
    JOIN (SELECT _filler, _feature FROM _fillers JOIN (SELECT _lemma, min(_filler) AS _feature FROM _fillers GROUP BY _lemma) USING (_lemma)) USING (_filler)
    WHERE _weight > 0 GROUP BY _context, _feature)
SELECT _context, _feature, _part_length() * _value / _norm AS _weight
FROM _strengths JOIN (SELECT _context, sqrt(sum(_value * _value)) AS _norm FROM _strengths GROUP BY _context) USING (_context);

CREATE OR REPLACE TEMP MACRO _state_scale(_entries) AS (_part_length() / sqrt(greatest(list_dot_product(_entries, _entries), 1e-12)))::FLOAT;

-- `among` lists the ids of some contexts of the headword. If its targets are taken `separately`, each
-- drops only its own forms.
CREATE OR REPLACE TEMP MACRO _use_weights(headword, among, separately := false) AS TABLE
SELECT _context, _filler, _weigh(_nats(_steps) - _rest, _logprior, _profile_weights(), 0) AS _weight
FROM (
    SELECT _context, CASE WHEN separately THEN _target ELSE '' END AS _owner, _rest, unnest(_fillers) AS _filler, unnest(_pmis) AS _steps
    FROM _stored(_targets(headword), drawn := true) WHERE _is_among(_context, among))
ANTI JOIN (SELECT CASE WHEN separately THEN _target ELSE '' END AS _owner, _filler FROM _own_forms(headword)) USING (_owner, _filler)
JOIN _fillers USING (_filler);

CREATE OR REPLACE TEMP MACRO _profiles(headword, among, separately := false) AS TABLE
WITH _weighed AS (FROM _use_weights(headword, among, separately := separately)) FROM _as_profiles('_weighed');

CREATE OR REPLACE TEMP MACRO _new_profile(headword, vector) AS TABLE
WITH _one AS (SELECT 0 AS _query, vector AS _vector), _own AS (FROM _dropped(headword, false)),
_weighed AS (SELECT _query AS _context, _filler, _weight FROM _query_weights('_one', '_own', _profile_weights(), 0, false))
FROM _as_profiles('_weighed');

-- DuckDB cannot read an empty list of files, so a store without states reads others, and takes no row.
CREATE OR REPLACE TEMP MACRO _states(headword, among) AS TABLE
SELECT _context, list_transform(_list, lambda _entry: _entry * _scale) AS _state
FROM (
    SELECT _context, list_transform(_bytes, lambda _byte: sinh((_byte - 128.0::FLOAT) / 24)::FLOAT) AS _list,
        _state_scale(_list) AS _scale
    FROM (
        SELECT s.target AS _target, s.context_id AS _context, s.state AS _bytes, s._file
        FROM (FROM _read(CASE WHEN _has_states() THEN 'states' ELSE 'vectors' END)
            UNION ALL BY NAME SELECT NULL::UTINYINT[] AS state WHERE false) s)
    JOIN (
        SELECT DISTINCT f._file, t._target FROM (SELECT unnest(_targets(headword)) AS _target) t
        JOIN _files f ON f._table = 'states' AND t._target BETWEEN f._first AND f._last
    ) USING (_file, _target)
    WHERE _is_among(_context, among));
