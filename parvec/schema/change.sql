-- CHANGE and CHANGES. How far the substitutes moved is here; whether the senses did is in shifts.sql.
-- A group of contexts means the average of their substitutes' probabilities, without the target's forms.

CREATE OR REPLACE TEMP MACRO _js_distance(_divergence) AS sqrt(least(greatest(_divergence, 0), 1));

-- From each `_group`'s masses `_a` and `_b` by `_filler`, and the fillers that are `_shown` for it by
-- their `_lemma`: the distance, and what a has gained on b.
CREATE OR REPLACE TEMP MACRO _contrast(_masses_table) AS TABLE
WITH _by_lemma AS (
    SELECT _group, _lemma, sum(_js_term(_p, _q)) AS _term, round(sum(_p - _q), 9) AS _rise
    FROM (
        SELECT _group, _lemma, _a / nullif(sum(_a) OVER _own, 0) AS _p, _b / nullif(sum(_b) OVER _own, 0) AS _q
        FROM query_table(_masses_table) WINDOW _own AS (PARTITION BY _group))
    WHERE _p + _q IS NOT NULL GROUP BY _group, _lemma)
SELECT _group, _js_distance(sum(_term)) AS _apart,
    array_to_string(min_by(_spelling, (-_rise, _lemma), 5) FILTER (_rise > 0 AND _lemma NOT NULL), ', ') AS gained,
    array_to_string(min_by(_spelling, (_rise, _lemma), 5) FILTER (_rise < 0 AND _lemma NOT NULL), ', ') AS lost
FROM (SELECT *, _as_written(_lemma) AS _spelling FROM _by_lemma) GROUP BY _group;

-- The lines of a bucket that are, or are not, a reference make a cell.
CREATE OR REPLACE TEMP MACRO _in_cells(_lines_table) AS TABLE
SELECT *, dense_rank() OVER (ORDER BY _bucket, _reference) AS _cell FROM query_table(_lines_table);

-- A `_group` for each bucket, which is compared with 'rest', 'previous' or 'reference'.
CREATE OR REPLACE TEMP MACRO _bucket_sides(_uses_table, against) AS TABLE
WITH _buckets AS (
    SELECT _bucket AS _name, row_number() OVER (ORDER BY _bucket) AS _group, lag(_bucket) OVER (ORDER BY _bucket) AS _previous
    FROM query_table(_uses_table) WHERE _bucket IS NOT NULL GROUP BY _bucket)
SELECT _group, _name, _cell, _bucket IS NOT DISTINCT FROM _name AS _inside
FROM _buckets, (SELECT DISTINCT _cell, _bucket, _reference FROM query_table(_uses_table))
WHERE _bucket = _name OR CASE against
    WHEN 'rest' THEN _bucket IS NOT NULL WHEN 'previous' THEN _bucket = _previous ELSE _reference END;

-- Shuffling deals the documents of the two sides out again, since the lines of one document are not
-- independent. A line's `_pull` is the same for its whole cell.
CREATE OR REPLACE TEMP MACRO _substitute_shifts(headword, _uses_table, _compared_table, shuffles) AS TABLE
WITH _own AS (FROM _dropped(headword, false)),
_parts AS MATERIALIZED (SELECT _context, dense_rank() OVER (ORDER BY _document, _cell) AS _unit FROM query_table(_uses_table)),
_mass AS MATERIALIZED (
    SELECT _unit, _filler, sum(_weight) AS _mass
    FROM _weights(headword, '_own', 'cond', 0, false, false, drawn := true)
    JOIN (SELECT _row, _unit FROM _stored(_targets(headword), drawn := true) JOIN _parts USING (_context)) USING (_row)
    GROUP BY _unit, _filler),
_units AS MATERIALIZED (
    FROM (SELECT DISTINCT _group, _unit, _inside, _pull FROM query_table(_compared_table) JOIN _parts USING (_context))
    JOIN (SELECT _unit, sum(_mass) AS _size FROM _mass GROUP BY _unit) USING (_unit)),
_deals AS MATERIALIZED (
    SELECT _group, _deal, _unit, _pull, _size FROM _dealt('_units', shuffles) JOIN _units USING (_group, _unit) WHERE _is_in),
_sizes AS (
    FROM (SELECT _group, _deal, sum(_pull * _size) AS _in_size FROM _deals GROUP BY _group, _deal)
    JOIN (SELECT _group, sum(_pull * _size) AS _all_size FROM _units GROUP BY _group) USING (_group)
    WHERE _all_size - _in_size > 1e-6),
_pooled AS MATERIALIZED (
    SELECT _group, _filler, sum(_pull * _mass * _inside::INTEGER) AS _a, sum(_pull * _mass * (NOT _inside)::INTEGER) AS _b
    FROM _units JOIN _mass USING (_unit) GROUP BY _group, _filler),
_shares AS NOT MATERIALIZED (
    SELECT _group, _deal, _in / _in_size AS _p, greatest(_a + _b - _in, 0) / (_all_size - _in_size) AS _q
    FROM (SELECT _group, _deal, _filler, sum(_pull * _mass) AS _in FROM _mass JOIN _deals USING (_unit) GROUP BY _group, _deal, _filler)
    JOIN _pooled USING (_group, _filler) JOIN _sizes USING (_group, _deal)),
-- Fillers that only the other side has add half of their probability.
_distances AS MATERIALIZED (
    SELECT _group, _deal, _js_distance(sum(_js_term(_p, _q)) + (1 - sum(_q)) / 2) AS _distance FROM _shares GROUP BY _group, _deal),
_tested AS (
    SELECT _group, t._distance AS distance, avg(s._distance) FILTER (s._deal > 0) AS noise,
        avg((s._distance >= t._distance - 1e-6)::INTEGER) AS p
    FROM _distances s JOIN (FROM _distances WHERE _deal = 0) t USING (_group) GROUP BY _group, t._distance),
_masses AS (FROM _pooled LEFT JOIN _content_lemmas(headword) USING (_filler))
SELECT _group, distance, noise, p, gained, lost FROM _tested LEFT JOIN _contrast('_masses') USING (_group);

CREATE OR REPLACE TEMP MACRO _sense_names(headword, k := 0) AS TABLE
SELECT sense AS _sense, concat(coalesce(n._name, 'sense ' || sense), ' (', array_to_string(string_split(words, ', ')[:3], ', '), ')') AS _name
FROM _sense_words(headword, k := k) LEFT JOIN _names_given(headword, k) n ON n._sense = sense;

-- `_lines_table` has the uses of shifts.sql, with a `_bucket` and whether each is a `_reference`.
CREATE OR REPLACE TEMP MACRO _change(headword, _lines_table, _names_table, against, shuffles := getvariable('_shuffles')) AS TABLE
WITH _uses AS MATERIALIZED (FROM _in_cells(_lines_table)),
_sides AS MATERIALIZED (FROM _bucket_sides('_uses', against)),
_weighed AS MATERIALIZED (FROM _compared_uses('_uses', '_sides'))
FROM (
    SELECT _group, _name AS bucket, count(*) AS contexts, count(DISTINCT _document) AS documents, round(sum(_stands_for)) AS _hits
    FROM _weighed WHERE _inside GROUP BY _group, _name)
LEFT JOIN _substitute_shifts(headword, '_uses', '_weighed', shuffles) USING (_group)
LEFT JOIN _judged(headword, '_uses', '_sides', _names_table, NULL) USING (_group);

CREATE OR REPLACE TEMP MACRO _document_sizes() AS TABLE
SELECT _document AS document_id, sum(_last - _first + 1) AS _size FROM _sentences GROUP BY _document;

-- The first lines of each of some words on each side, at most `_most`. Both sides get the same
-- number, so that a word's distance depends on that number alone if nothing changed.
CREATE OR REPLACE TEMP MACRO _side_samples(_lines_table, _wanted, _most) AS TABLE
SELECT _target, _context, _document, _author, _later FROM (
    SELECT *, row_number() OVER (PARTITION BY _target, _later ORDER BY _lot(_context, _sentence), _context) AS _turn,
        least(count_if(_later) OVER _own, count_if(NOT _later) OVER _own) AS _fewer
    FROM query_table(_lines_table) WHERE _target IN (SELECT unnest(_wanted::VARCHAR[])) WINDOW _own AS (PARTITION BY _target))
WHERE _turn <= least(_fewer, _most);

-- `_lines_table` has those samples, and `_senses_table` each `_context`'s `_sense` and `_typicality`.
CREATE OR REPLACE TEMP MACRO _changes(_wanted, _lines_table, _senses_table, _tests) AS TABLE
WITH _uses AS MATERIALIZED (
    SELECT *, dense_rank() OVER (ORDER BY _target)::INTEGER AS _word_number, 2 * _word_number + _later::INTEGER AS _cell,
        1 AS _stands_for
    FROM query_table(_lines_table) JOIN query_table(_senses_table) USING (_context)),
_sides AS MATERIALIZED (SELECT DISTINCT _word_number AS _group, _cell, _later AS _inside FROM _uses),
_compared_words AS MATERIALIZED (
    SELECT _word_number AS _group, _target, count(*) // 2 AS _each, count(DISTINCT _document) AS _documents,
        _target IN (FROM _function_words()) AS _is_function_word
    FROM _uses GROUP BY _word_number, _target),
_sums AS (
    SELECT _word_number AS _group, _filler, sum(_weight * _later::INTEGER) AS _a, sum(_weight * (NOT _later)::INTEGER) AS _b
    FROM (
        SELECT _target, _word_number, _later, _filler, _weigh(_nats(_steps) - _rest, _logprior, 'cond', 0) AS _weight
        FROM (
            SELECT _target, _word_number, _later, _rest, unnest(_fillers) AS _filler, unnest(_pmis) AS _steps
            FROM _stored(_wanted, drawn := true) JOIN _uses USING (_target, _context))
        JOIN _fillers USING (_filler))
    ANTI JOIN _own_forms(_wanted) USING (_target, _filler) GROUP BY _group, _filler),
-- Given all the words as one headword, `_content_lemmas` lets function words in if any is one.
_masses AS (
    SELECT _group, _a, _b, CASE WHEN _is_function_word THEN w._lemma ELSE c._lemma END AS _lemma
    FROM _sums JOIN _compared_words USING (_group)
    LEFT JOIN _content_lemmas(_wanted) w USING (_filler) LEFT JOIN _content_lemmas(NULL) c USING (_filler)),
_moves AS MATERIALIZED (SELECT *, _apart AS _value FROM _contrast('_masses') JOIN _compared_words USING (_group)),
_unnamed AS (SELECT 0 AS _sense, NULL::VARCHAR AS _name)
SELECT _target AS word, _apart AS distance, _score AS score, 2 * _each AS contexts, gained, lost, _documents AS documents,
    j.* EXCLUDE (_group)
FROM _moves JOIN _standing('_moves') USING (_target)
JOIN _judged(_wanted, '_uses', '_sides', '_unnamed', _tests, separately := true) j USING (_group);
