-- Which contexts are due a vector.

-- The fixed shuffle in which a word's lines are sampled. Where a model reads whole sentences, it is
-- the sentences that are shuffled: all words then favour the same ones, and share their passes.
CREATE OR REPLACE TEMP MACRO _lot(_id, _sentence_id, _whole_sentences := getvariable('_by_sentence')) AS
    _shuffled(CASE WHEN _whole_sentences THEN _sentence_id ELSE _id END);

-- Those of a table of occurrences that are in the store's own sample. Each batch gives a target its
-- first contexts in the shuffle, so a higher limit only adds.
CREATE OR REPLACE TEMP MACRO _sampled(_occurrences_table, _starts, _limits) AS TABLE
WITH _placed AS (
    SELECT _target, _context, _sentence, _document, _start, _end,
        CASE WHEN len(_starts) = 1 THEN 1
            ELSE len(list_filter(_starts, lambda _token: _token <= _position_of(_context))) END AS _batch
    FROM query_table(_occurrences_table)),
_shuffle AS (
    SELECT *, row_number() OVER (
        PARTITION BY _target, _batch
        ORDER BY _lot(_context, _sentence), _context) AS _turn
    FROM _placed)
FROM _shuffle WHERE _turn <= list_max(_limits) AND _turn <= _limits[_batch];

-- A hundred lines show a bucket's senses; where buckets are many, they share a thousand.
CREATE OR REPLACE TEMP MACRO _usual_lines(_buckets) AS least(greatest(1000 // greatest(_buckets, 1), 20), 100);

-- A question's own sample of a table of lines: the first `_overall` of the shuffle, and the first
-- `_each` of every stratum (NULL for the usual number). A stratum is a `bucket`'s lines that are, or
-- are not, a `reference`. A line's `weight` is the number of its stratum's lines that it stands for,
-- or 0 if it is not drawn.
CREATE OR REPLACE TEMP MACRO _draw(_lines_table, _overall, _each, _sentencewise := getvariable('_by_sentence')) AS TABLE
WITH _lots AS (SELECT *, _lot(context_id, sentence_id, _whole_sentences := _sentencewise) AS _own_lot FROM query_table(_lines_table)),
_ordered AS (
    SELECT * EXCLUDE (sentence_id, _own_lot),
        row_number() OVER (ORDER BY _own_lot, context_id) <= _overall
        OR row_number() OVER (PARTITION BY bucket, reference ORDER BY _own_lot, context_id)
            <= coalesce(_each, _usual_lines(count(DISTINCT bucket) OVER ())) AS _is_drawn
    FROM _lots)
SELECT * EXCLUDE (_is_drawn),
    CASE WHEN _is_drawn THEN count(*) OVER _stratum / count_if(_is_drawn) OVER _stratum ELSE 0 END AS weight
FROM _ordered WINDOW _stratum AS (PARTITION BY bucket, reference);

-- `_targets_table` has a `_target` for each word, from `_low` to `_high`. Words are found by a plain
-- join, which also skips the row groups of other words.
CREATE OR REPLACE TEMP MACRO _word_occurrences(_targets_table, _low, _high) AS TABLE
FROM _located('occurrences')
WHERE _target BETWEEN _low AND _high AND _target IN (FROM query_table(_targets_table));

CREATE OR REPLACE TEMP MACRO _unvectorised(_sample_table, _wanted, _low, _high) AS TABLE
SELECT _target AS target, _lemma AS lemma, _context AS context_id, _sentence AS sentence_id,
    _document AS document_id, _start AS char_start, _end AS char_end
FROM query_table(_sample_table)
ANTI JOIN _stored(_wanted, drawn := true) USING (_target, _context)
LEFT JOIN (SELECT _word AS _target, _lemma FROM _words WHERE _word BETWEEN _low AND _high) USING (_target);
