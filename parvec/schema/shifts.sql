-- Whether a word's senses differ between two sides, for CHANGE and CHANGES alike.
--
--     uses     _context, _cell, _document, _author, _stands_for, _sense, _typicality
--     sides    _group, _cell, _inside      each `_group` compares the cells inside it with its others

-- The uses of each comparison. On each side their weights have a mean of 1.
CREATE OR REPLACE TEMP MACRO _compared_uses(_uses_table, _sides_table) AS TABLE
SELECT *, _stands_for / avg(_stands_for) OVER (PARTITION BY _group, _inside) AS _pull
FROM query_table(_uses_table) JOIN query_table(_sides_table) USING (_cell);

-- The mean likeness of a use inside and a use outside, and of two uses on one side. A likeness is a
-- sum of products over the `_feature`s of a table of profiles, so its means need only the sides' sums.
CREATE OR REPLACE TEMP MACRO _mean_likeness(_uses_table, _sides_table, _profiles_table) AS TABLE
WITH _sums AS (
    SELECT _cell, _feature, sum(_stands_for * _weight) AS _sum, sum(pow(_stands_for * _weight, 2)) AS _own
    FROM query_table(_profiles_table) JOIN query_table(_uses_table) USING (_context) GROUP BY _cell, _feature),
_products AS (
    SELECT _group, sum(_a * _b) AS _ab, sum(_a * _a - _own_a) AS _aa, sum(_b * _b - _own_b) AS _bb
    FROM (
        SELECT _group, sum(_sum * _inside::INTEGER) AS _a, sum(_sum * (NOT _inside)::INTEGER) AS _b,
            sum(_own * _inside::INTEGER) AS _own_a, sum(_own * (NOT _inside)::INTEGER) AS _own_b
        FROM _sums JOIN query_table(_sides_table) USING (_cell) GROUP BY _group, _feature)
    GROUP BY _group),
_pairs AS (
    SELECT _group, sum(_stands_for) FILTER (_inside) AS _m, sum(_stands_for) FILTER (NOT _inside) AS _n,
        _m * _m - sum(pow(_stands_for, 2)) FILTER (_inside) AS _mm, _n * _n - sum(pow(_stands_for, 2)) FILTER (NOT _inside) AS _nn
    FROM query_table(_uses_table) JOIN query_table(_sides_table) USING (_cell) GROUP BY _group)
SELECT _group, _ab / _m / _n AS _across, (_aa / nullif(_mm, 0) + _bb / nullif(_nn, 0)) / 2 AS _within
FROM _pairs LEFT JOIN _products USING (_group);

-- Profiles of unit length: hidden states, which rank change better, or else substitutes.
CREATE OR REPLACE TEMP MACRO _change_profiles(headword, among, separately) AS TABLE
SELECT _context, unnest(range(len(_state))) AS _feature, unnest(_state) / _part_length() AS _weight FROM _states(headword, among)
UNION ALL
SELECT _context, _feature, _weight FROM _profiles(headword, among, separately := separately) WHERE NOT _has_states();

-- What the thinner side of each comparison rests on. One that lacks a side has no row.
CREATE OR REPLACE TEMP MACRO _extents(_compared_table) AS TABLE
SELECT _group, min(_lines) AS _fewest_lines, min(_documents) AS _fewest_documents, sum(_documents) AS _all_documents,
    min(_authors) >= 5 AS _by_author
FROM (
    SELECT _group, count(*) AS _lines, count(DISTINCT _document) AS _documents, count(DISTINCT _author) AS _authors
    FROM query_table(_compared_table) GROUP BY _group, _inside)
GROUP BY _group HAVING count(*) = 2;

-- The `_unit` is the author, or the document where a side has under five authors. So that no one book
-- makes a change, a unit's lines share the `_vote`s of three at most.
CREATE OR REPLACE TEMP MACRO _with_votes(_compared_table) AS TABLE
SELECT *, _pull * least(1, 3 / sum(_pull) OVER (PARTITION BY _group, _unit)) AS _vote
FROM (
    SELECT *, 2 * CASE WHEN _by_author THEN _author ELSE _document END + _inside::INTEGER AS _unit
    FROM query_table(_compared_table) JOIN _extents(_compared_table) USING (_group));

-- Each `_group`'s `_unit`s dealt out to its two sides again and again. Deal 0 is the true one.
CREATE OR REPLACE TEMP MACRO _dealt(_units_table, _deals) AS TABLE
SELECT _group, _deal, _unit, row_number() OVER (PARTITION BY _group, _deal ORDER BY
    CASE WHEN _deal = 0 THEN (NOT _inside)::BIGINT ELSE _shuffled(_shuffled(_deal) + _unit) END, _unit) <= _places AS _is_in
FROM (SELECT _group, _unit, _inside, count_if(_inside) OVER (PARTITION BY _group) AS _places FROM query_table(_units_table)),
    range(_deals + 1) r(_deal);

-- The share of a normal distribution that lies above `_z`, to within 1%.
CREATE OR REPLACE TEMP MACRO _tail_beyond(_z) AS exp(-_z * _z / 2) / sqrt(2 * pi()) / (0.661 * _z + 0.339 * sqrt(_z * _z + 5.51));
CREATE OR REPLACE TEMP MACRO _normal_tail(_z) AS CASE WHEN _z >= 0 THEN _tail_beyond(_z) ELSE 1 - _tail_beyond(-_z) END;

-- The `_shift` is the Jensen-Shannon distance between the sides' shares of the senses. It is set
-- against 199 deals of the units.
-- `_counted` is the share of the deals that shift as far. Many tests need smaller chances than deals
-- can count, so `_fitted` takes the divergence's cube root to be normal, as a chi-squared's nearly is.
CREATE OR REPLACE TEMP MACRO _sense_shifts(_votes_table) AS TABLE
WITH _tallies AS MATERIALIZED (SELECT _group, _unit, _inside, _sense, sum(_vote) AS _mass FROM query_table(_votes_table) GROUP BY ALL),
_units AS (SELECT DISTINCT _group, _unit, _inside FROM _tallies),
_shares AS (
    SELECT _group, _deal, _in / sum(_in) OVER _whole AS _p, _out / sum(_out) OVER _whole AS _q
    FROM (
        SELECT _group, _deal, sum(_mass * _is_in::INTEGER) AS _in, sum(_mass * (NOT _is_in)::INTEGER) AS _out
        FROM _dealt('_units', 199) JOIN _tallies USING (_group, _unit) GROUP BY _group, _deal, _sense)
    WINDOW _whole AS (PARTITION BY _group, _deal)),
_roots AS MATERIALIZED (
    SELECT _group, _deal, cbrt(round(greatest(sum(_js_term(_p, _q)), 0), 12)) AS _root FROM _shares GROUP BY _group, _deal)
SELECT _group, pow(t._root, 1.5) AS _shift, avg((s._root >= t._root - 1e-6)::INTEGER) AS _counted,
    CASE WHEN stddev_pop(s._root) < 1e-6 THEN 1
        ELSE _normal_tail((t._root - avg(s._root) FILTER (s._deal > 0)) / greatest(stddev_pop(s._root) FILTER (s._deal > 0), 1e-6)) END AS _fitted
FROM _roots s JOIN (FROM _roots WHERE _deal = 0) t USING (_group) GROUP BY _group, t._root;

-- The sense whose votes rose most and the one whose votes fell most, each with its share of the lines
-- `_before` (outside) and `_after` (inside), and its most typical line on the side that favours it.
CREATE OR REPLACE TEMP MACRO _movers(_votes_table) AS TABLE
WITH _shares AS (
    SELECT _group, _sense, _in / sum(_in) OVER (PARTITION BY _group) AS _after, _out / sum(_out) OVER (PARTITION BY _group) AS _before,
        round(_for / sum(_for) OVER (PARTITION BY _group) - _against / sum(_against) OVER (PARTITION BY _group), 9) AS _rise,
        CASE WHEN _rise > 0 THEN _best_in ELSE _best_out END AS _context
    FROM (
        SELECT _group, _sense, sum(_pull * _inside::INTEGER) AS _in, sum(_pull * (NOT _inside)::INTEGER) AS _out,
            sum(_vote * _inside::INTEGER) AS _for, sum(_vote * (NOT _inside)::INTEGER) AS _against,
            min_by(_context, (-_typicality, _context)) FILTER (_inside) AS _best_in,
            min_by(_context, (-_typicality, _context)) FILTER (NOT _inside) AS _best_out
        FROM query_table(_votes_table) GROUP BY _group, _sense))
SELECT _group, _rise > 0 AS _rose, _sense, _before, _after, _context FROM _shares
QUALIFY row_number() OVER (PARTITION BY _group, _rise > 0 ORDER BY abs(_rise) DESC, _sense) = 1;

-- The shift, plus how much less alike uses are across the sides than within them, which finds what
-- has not yet made a sense. Both count as far as the sides' uses are unlike, so that a move between
-- close senses is a small change.
CREATE OR REPLACE TEMP MACRO _degree(_shift, _across, _within) AS
    least(1, greatest(1 - coalesce(_across, 0), 0) * (_shift + greatest(coalesce(_within - _across, 0), 0)));

-- A model that cannot see the word takes any new turn of phrase for a sense, so more is asked of it.
CREATE OR REPLACE TEMP MACRO _least_shift() AS CASE WHEN getvariable('_sees_word') THEN 1 / 3 ELSE 1 / 2 END;

-- `chance` allows for `_tests` comparisons, or for as many as there are, by Benjamini and Hochberg's
-- rule. A word has `changed` if its senses shifted far, and beyond chance. To say that it has
-- not takes more lines than to say that it has.
CREATE OR REPLACE TEMP MACRO _verdicts(_votes_table, _likeness_table, _tests) AS TABLE
WITH _ranked AS (
    SELECT *, _fitted * coalesce(_tests, count(*) OVER ()) / row_number() OVER (ORDER BY _fitted, _group) AS _scaled
    FROM _sense_shifts(_votes_table))
SELECT _group, _degree(_shift, _across, _within) AS change,
    greatest(least(min(_scaled) OVER (ORDER BY _fitted DESC, _group DESC), 1), _counted) AS chance,
    CASE WHEN _fewest_lines < 10 OR _fewest_documents < 3 THEN NULL
        WHEN _shift >= _least_shift() AND chance <= 0.05 THEN true
        WHEN _fewest_lines >= 20 AND _all_documents >= 8 THEN false END AS changed
FROM _ranked JOIN (SELECT DISTINCT _group, _fewest_lines, _fewest_documents, _all_documents FROM query_table(_votes_table)) USING (_group)
JOIN query_table(_likeness_table) USING (_group);

-- The verdicts, with the senses and the lines behind those that have changed. `_names_table` has a
-- `_name` for each `_sense` that has one.
CREATE OR REPLACE TEMP MACRO _judged(headword, _uses_table, _sides_table, _names_table, _tests, separately := false) AS TABLE
WITH _compared AS MATERIALIZED (FROM _compared_uses(_uses_table, _sides_table)),
_votes AS MATERIALIZED (FROM _with_votes('_compared')),
_ids AS MATERIALIZED (SELECT coalesce(list(_context), []) AS _list FROM query_table(_uses_table)),
_features AS (FROM _change_profiles(headword, (SELECT _list FROM _ids), separately)),
_apart AS (FROM _mean_likeness(_uses_table, _sides_table, '_features')),
_judgements AS MATERIALIZED (FROM _verdicts('_votes', '_apart', _tests)),
_moved AS MATERIALIZED (FROM _movers('_votes') SEMI JOIN (FROM _judgements WHERE changed) USING (_group)),
_told AS (
    SELECT _group, _rose, concat_ws(': ', _name, printf('%.0f%% → %.0f%%', 100 * _before, 100 * _after)) AS _what,
        concat('#', _context, ' ', before, '[', target, ']', after) AS _line
    FROM _moved LEFT JOIN query_table(_names_table) USING (_sense)
    JOIN (
        SELECT context_id AS _context, before, target, after
        FROM _lines(headword, true, among := (SELECT coalesce(list(_context), []) FROM _moved))) USING (_context))
SELECT _group, change, changed, chance, gained_sense, gained_line, lost_sense, lost_line FROM _judgements
LEFT JOIN (
    SELECT _group, any_value(_what) FILTER (_rose) AS gained_sense, any_value(_line) FILTER (_rose) AS gained_line,
        any_value(_what) FILTER (NOT _rose) AS lost_sense, any_value(_line) FILTER (NOT _rose) AS lost_line
    FROM _told GROUP BY _group) USING (_group);
