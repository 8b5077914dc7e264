-- A dictionary entry: the senses of a word, each with its company, its examples and its course.

CREATE OR REPLACE TEMP MACRO _year_in(_date) AS try_cast(regexp_extract(_date::VARCHAR, '\d{3,4}') AS INTEGER);

-- A round number of years that cuts a span into at most eight periods.
CREATE OR REPLACE TEMP MACRO _period_years(_earliest, _latest) AS list_filter(
    [1, 2, 5, 10, 20, 25, 50, 100, 200, 500, 2000], lambda _years: _latest // _years - _earliest // _years < 8)[1];

CREATE OR REPLACE TEMP MACRO _entry_collocates(headword, _collocates_table, _fewest) AS TABLE
WITH _best AS (
    FROM query_table(_collocates_table)
    WHERE count >= _fewest AND word NOT IN (FROM _function_words()) AND NOT list_contains(_targets(headword), word)
    QUALIFY row_number() OVER (PARTITION BY sense ORDER BY score DESC, word) <= 10)
SELECT sense, list({word: _as_written(word), side: side, count: count} ORDER BY score DESC, word) AS collocates
FROM _best GROUP BY sense;

-- Of each sense's most typical lines, those that read best, each from another document if it can be.
-- A person's label counts in a line's favour. `_sources_table` has a `_source` for each `document_id`.
CREATE OR REPLACE TEMP MACRO _entry_examples(headword, _lines_table, _sources_table, _most) AS TABLE
WITH _typical AS MATERIALIZED (
    SELECT context_id, sense, origin, typicality * CASE WHEN origin = 'person' THEN 1.15 ELSE 1 END AS _worth FROM query_table(_lines_table)
    QUALIFY row_number() OVER (PARTITION BY sense ORDER BY _worth DESC, context_id) <= 10 * _most),
_judged AS (
    SELECT *, _worth * _as_example(concat(before, target, after)) AS _merit FROM _typical JOIN (
        SELECT context_id, document_id, before, target, after
        FROM _lines(headword, true, among := (SELECT coalesce(list(context_id), []) FROM _typical))) USING (context_id)
    QUALIFY row_number() OVER (PARTITION BY sense, concat(before, target, after) ORDER BY _merit DESC, context_id) = 1),
_turns AS (SELECT *, row_number() OVER (PARTITION BY sense, document_id ORDER BY _merit DESC, context_id) AS _turn FROM _judged),
_best AS (FROM _turns QUALIFY row_number() OVER (PARTITION BY sense ORDER BY _turn, _merit DESC, context_id) <= _most)
SELECT sense, list({context_id: context_id, before: before, target: target, after: after, source: _source, origin: origin}
    ORDER BY _turn, _merit DESC, context_id) AS examples
FROM _best LEFT JOIN query_table(_sources_table) USING (document_id) GROUP BY sense;
