-- Which contexts are due a vector.

-- Those of a table of occurrences that are in the sample. Each batch gives a target its first
-- contexts in a fixed shuffle, so a higher limit only adds. Where a model reads whole sentences, it
-- is the sentences that are shuffled: all words then favour the same ones, and share their passes.
CREATE OR REPLACE TEMP MACRO _sampled(_occurrences_table, _by_sentence, _starts, _limits) AS TABLE
WITH _placed AS (
    SELECT _target, _context, _sentence, _document, _start, _end,
        CASE WHEN len(_starts) = 1 THEN 1
            ELSE len(list_filter(_starts, lambda _token: _token <= _position_of(_context))) END AS _batch
    FROM query_table(_occurrences_table)),
_shuffle AS (
    SELECT *, row_number() OVER (
        PARTITION BY _target, _batch
        ORDER BY _shuffled(CASE WHEN _by_sentence THEN _sentence ELSE _context END), _context) AS _turn
    FROM _placed)
FROM _shuffle WHERE _turn <= list_max(_limits) AND _turn <= _limits[_batch];

-- `_targets_table` has a `_target` for each word, from `_low` to `_high`. Words are found by a plain
-- join, which also skips the row groups of other words.
CREATE OR REPLACE TEMP MACRO _word_occurrences(_targets_table, _low, _high) AS TABLE
FROM _located('occurrences')
WHERE _target BETWEEN _low AND _high AND _target IN (FROM query_table(_targets_table));

CREATE OR REPLACE TEMP MACRO _unvectorised(_sample_table, _wanted, _low, _high) AS TABLE
SELECT _target AS target, _lemma AS lemma, _context AS context_id, _sentence AS sentence_id,
    _document AS document_id, _start AS char_start, _end AS char_end
FROM query_table(_sample_table)
ANTI JOIN _stored(_wanted) USING (_target, _context)
LEFT JOIN (SELECT _word AS _target, _lemma FROM _words WHERE _word BETWEEN _low AND _high) USING (_target);
