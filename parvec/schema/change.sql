-- Change of meaning. A group of contexts means the average of their substitutes' probabilities,
-- without the target's own forms.

CREATE OR REPLACE TEMP MACRO _js_distance(_divergence) AS sqrt(least(greatest(_divergence, 0), 1));

-- From each `_group`'s masses `_a` and `_b` by `_filler`: the distance, and what a has gained on b.
CREATE OR REPLACE TEMP MACRO _contrast(_masses_table) AS TABLE
SELECT _group, _js_distance(sum(_js_term(_p, _q))) AS _apart,
    array_to_string(min_by(_word, (_q - _p, _word), 5) FILTER (_p > _q AND _shown), ', ') AS gained,
    array_to_string(min_by(_word, (_p - _q, _word), 5) FILTER (_q > _p AND _shown), ', ') AS lost
FROM (
    SELECT _group, _filler, _a / nullif(_all_a, 0) AS _p, _b / nullif(_all_b, 0) AS _q
    FROM query_table(_masses_table)
    JOIN (SELECT _group, sum(_a) AS _all_a, sum(_b) AS _all_b FROM query_table(_masses_table) GROUP BY _group) USING (_group))
JOIN (SELECT _filler, _word, NOT _is_class(_word) AND regexp_matches(_word, '\pL') AS _shown FROM _fillers) USING (_filler)
WHERE _p + _q IS NOT NULL GROUP BY _group;

-- `_labels_table` has a row an occurrence: `_context`, `_document`, `_bucket`, and whether it is
-- `_reference`. Each bucket is compared with 'rest', 'previous' or 'reference'. Shuffling deals the
-- documents of the two sides out again, since the lines of one document are not independent.
CREATE OR REPLACE TEMP MACRO _change(headword, _labels_table, against, shuffles := getvariable('_shuffles')) AS TABLE
WITH _d AS (FROM _dropped(headword, false)),
_seen AS MATERIALIZED (
    SELECT _row, _bucket, _reference, _document, _stands_for, dense_rank() OVER (ORDER BY _document, _bucket, _reference) AS _unit
    FROM query_table(_labels_table) JOIN _stored(_targets(headword), drawn := true) USING (_context)),
_mass AS MATERIALIZED (
    SELECT _unit, _filler, sum(_weight * _stands_for) AS _mass
    FROM _weights(headword, '_d', 'cond', 0, false, false, drawn := true) JOIN _seen USING (_row) GROUP BY _unit, _filler),
_units AS MATERIALIZED (
    FROM (SELECT DISTINCT _unit, _bucket, _reference FROM _seen)
    JOIN (SELECT _unit, sum(_mass) AS _size FROM _mass GROUP BY _unit) USING (_unit)),
_buckets AS MATERIALIZED (
    SELECT _bucket AS _name, row_number() OVER (ORDER BY _bucket) AS _id, lag(_bucket) OVER (ORDER BY _bucket) AS _previous,
        count(*) AS _contexts, count(DISTINCT _document) AS _documents
    FROM _seen WHERE _bucket IS NOT NULL GROUP BY _bucket),
_sides AS MATERIALIZED (
    SELECT _id, _unit, _size, _bucket IS NOT DISTINCT FROM _name AS _inside FROM _buckets, _units
    WHERE _bucket = _name OR CASE against
        WHEN 'rest' THEN _bucket IS NOT NULL WHEN 'previous' THEN _bucket = _previous ELSE _reference END),
-- Deal 0 is the true one.
_deals AS MATERIALIZED (
    SELECT _id, _deal, _unit, sum(_size) OVER (PARTITION BY _id, _deal) AS _in_size, _all_size FROM (
        SELECT _id, _deal, _unit, _size, sum(_size) OVER (PARTITION BY _id, _deal) AS _all_size
        FROM _sides, range(shuffles + 1) r(_deal)
        QUALIFY row_number() OVER (PARTITION BY _id, _deal ORDER BY
            CASE WHEN _deal = 0 THEN (NOT _inside)::BIGINT ELSE _shuffled(_shuffled(_deal) + _unit) END, _unit
        ) <= count_if(_inside) OVER (PARTITION BY _id, _deal))),
_pooled AS MATERIALIZED (SELECT _id, _filler, sum(_mass) AS _all FROM _sides JOIN _mass USING (_unit) GROUP BY _id, _filler),
_shares AS NOT MATERIALIZED (
    SELECT _id, _deal, _filler, _in / _in_size AS _p, greatest(_all - _in, 0) / (_all_size - _in_size) AS _q
    FROM (SELECT _id, _deal, _filler, sum(_mass) AS _in FROM _mass JOIN _deals USING (_unit) GROUP BY _id, _deal, _filler)
    JOIN _pooled USING (_id, _filler)
    JOIN (SELECT DISTINCT _id, _deal, _in_size, _all_size FROM _deals WHERE _all_size - _in_size > 1e-6) USING (_id, _deal)),
-- Fillers that only the other side has add half of their probability.
_distances AS MATERIALIZED (
    SELECT _id, _deal, _js_distance(sum(_js_term(_p, _q)) + (1 - sum(_q)) / 2) AS _distance FROM _shares GROUP BY _id, _deal),
_tested AS (
    SELECT _id, t._distance, avg(s._distance) FILTER (s._deal > 0) AS _noise, avg((s._distance >= t._distance - 1e-6)::INTEGER) AS _p
    FROM _distances s JOIN (FROM _distances WHERE _deal = 0) t USING (_id) GROUP BY _id, t._distance),
_moves AS (
    SELECT _id AS _group, _filler, coalesce(sum(_mass) FILTER (_inside), 0) AS _a, coalesce(sum(_mass) FILTER (NOT _inside), 0) AS _b
    FROM _sides JOIN _mass USING (_unit) GROUP BY _id, _filler)
SELECT _name AS bucket, _distance AS distance, _noise AS noise, _p AS p, _contexts AS contexts, _documents AS documents,
    gained, lost
FROM _buckets LEFT JOIN _tested USING (_id) LEFT JOIN _contrast('_moves') ON _group = _id;

CREATE OR REPLACE TEMP MACRO _document_sizes() AS TABLE
SELECT _document AS document_id, sum(_last - _first + 1) AS _size FROM _sentences GROUP BY _document;

-- `_sides_table` says of each `_document` whether it is `_earlier` and whether it is `_later`.
CREATE OR REPLACE TEMP MACRO _comparable(_sides_table, min_contexts := getvariable('_min_contexts')) AS TABLE
SELECT _target FROM _located('occurrences') JOIN query_table(_sides_table) USING (_document)
WHERE regexp_matches(_target, '\pL') GROUP BY _target
HAVING least(count_if(_earlier AND NOT _later), count_if(_later AND NOT _earlier)) >= min_contexts;

-- Both sides of a word get the same number of contexts, so its distance depends on that number alone
-- if nothing changed. The score is how far the distance stands above those of the hundred words of
-- most like frequency, in standard deviations.
CREATE OR REPLACE TEMP MACRO _changes(_sides_table, min_contexts := getvariable('_min_contexts'), max_contexts := 200) AS TABLE
WITH _sided AS MATERIALIZED (
    SELECT _target, _row, _later, row_number() OVER (PARTITION BY _target, _later ORDER BY _shuffled(_context), _context) AS _turn
    FROM (SELECT _target, _context, _row FROM _vectors)
    JOIN (
        SELECT _target, _context, _later FROM _located('occurrences') JOIN query_table(_sides_table) USING (_document)
        WHERE _earlier <> _later AND regexp_matches(_target, '\pL')
    ) USING (_target, _context)),
_compared AS MATERIALIZED (
    SELECT _target, row_number() OVER (ORDER BY _target)::INTEGER AS _group, _lemma AS _own, _count, least(_fewer, max_contexts) AS _each
    FROM (SELECT _target, least(count_if(_later), count_if(NOT _later)) AS _fewer FROM _sided GROUP BY _target)
    JOIN _words ON _word = _target WHERE _fewer >= min_contexts),
_masses AS MATERIALIZED (
    SELECT _group, _filler, sum(_weight * _later::INTEGER) AS _a, sum(_weight * (NOT _later)::INTEGER) AS _b
    FROM (
        SELECT _group, _later, _filler, _weigh(_nats(_steps) - _rest, _logprior, 'cond', 0) AS _weight
        FROM (
            SELECT _group, _own, _later, _rest, unnest(_fillers) AS _filler, unnest(_pmis) AS _steps
            FROM _vectors JOIN (SELECT _row, _group, _own, _later FROM _sided JOIN _compared USING (_target) WHERE _turn <= _each) USING (_row))
        JOIN _fillers USING (_filler) WHERE NOT list_contains(_owners(_word, _lemma), _own))
    GROUP BY _group, _filler)
SELECT _target AS word, _apart AS distance,
    (_apart - avg(_apart) OVER _like) / nullif(stddev_pop(_apart) OVER _like, 0) AS score,
    (2 * _each)::BIGINT AS contexts, gained, lost
FROM _contrast('_masses') JOIN _compared USING (_group)
WINDOW _like AS (ORDER BY _each, _count, _target ROWS BETWEEN 50 PRECEDING AND 50 FOLLOWING);
