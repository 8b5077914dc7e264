-- A word's own senses are clusters of its contexts, which SENSES stores. `k` is the number that was
-- asked for, or 0 if parvec chose it.

CREATE OR REPLACE TEMP VIEW senses AS
SELECT context_id, target, sense, k, typicality FROM _read('senses') WHERE k = 0;
COMMENT ON VIEW senses IS 'The sense of each context with a vector, for the words that SENSES has been asked about';

CREATE OR REPLACE TEMP MACRO context_senses(headword, k := 0) AS TABLE
SELECT _context AS context_id, _sense AS sense, _typicality AS typicality
FROM (
    SELECT s.context_id AS _context, s.sense AS _sense, s.typicality AS _typicality, s.target AS _target, s.k AS _k
    FROM _read('senses') s)
WHERE _target = array_to_string(list_sort(_targets(headword)), '|') AND _k = k;
COMMENT ON MACRO TABLE context_senses IS 'The sense of each of a word''s contexts, once SENSES has been asked with the same k. Example: FROM context_senses(''power'')';

-- Each sense's mean vector, in the weights that senses are found with.
CREATE OR REPLACE TEMP MACRO _sense_vectors(headword, k) AS TABLE
WITH _d AS (FROM _dropped(headword, false)),
_members AS (
    SELECT _row, sense AS _sense, count(*) OVER (PARTITION BY sense) AS _size, count(*) OVER () AS _everyone
    FROM _stored(_targets(headword)) JOIN context_senses(headword, k := k) ON context_id = _context)
SELECT _sense AS _row, _filler, sum(_weight) / _size AS _weight, _size, _everyone
FROM _weights(headword, '_d', 'ppmi', 0, false, false) JOIN _members USING (_row)
GROUP BY _sense, _filler, _size, _everyone;

-- A sense's most telling substitutes are strong in it and weak in the word's other senses.
CREATE OR REPLACE TEMP MACRO _sense_listing(headword, k := 0) AS TABLE
WITH _telling AS (
    SELECT _row AS sense, array_to_string(min_by(_word, (-_lead, _word), 8), ', ') AS words
    FROM (
        SELECT _row, _filler, _weight - coalesce(
            (sum(_weight * _size) OVER (PARTITION BY _filler) - _weight * _size) / nullif(_everyone - _size, 0), 0) AS _lead
        FROM _sense_vectors(headword, k))
    JOIN _fillers USING (_filler) WHERE NOT _is_class(_word) GROUP BY _row),
_typical AS MATERIALIZED (
    SELECT sense, count(*) AS contexts, min_by(context_id, (-typicality, context_id)) AS context_id
    FROM context_senses(headword, k := k) GROUP BY sense)
SELECT sense, contexts / sum(contexts) OVER () AS share, words, example, contexts, context_id
FROM _typical LEFT JOIN _telling USING (sense)
LEFT JOIN (
    SELECT context_id, concat(before, '[', target, ']', after) AS example
    FROM _lines(headword, true, among := (SELECT list(context_id) FROM _typical))
) USING (context_id);

-- A new context's share in each sense: its cosines to their mean vectors, sharpened and normalised.
CREATE OR REPLACE TEMP MACRO _placed(headword, vector, k := 0) AS TABLE
WITH _one AS MATERIALIZED (SELECT 0 AS _query, vector AS _vector), _own AS (FROM _dropped(headword, false)),
_q AS (FROM _query_weights('_one', '_own', 'ppmi', 0, false)),
_means AS MATERIALIZED (FROM _sense_vectors(headword, k)), _n AS (FROM _lengths('_means'))
SELECT sense, _sharpened / sum(_sharpened) OVER () AS share
FROM (SELECT _context AS sense, pow(_sim, 8) AS _sharpened FROM _equation_2('_q', '_means', '_n'));
