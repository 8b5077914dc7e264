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

-- Some lines with all that makes a good example. A word is rare if the corpus has it under ten times in
-- a million, or just once. `_sources_table` has a `_source` for each `document_id`.
CREATE OR REPLACE TEMP MACRO _entry_candidates(headword, _lines_table, _sources_table) AS TABLE
WITH _texts AS MATERIALIZED (
    SELECT context_id, sentence_id, document_id, coalesce(before, '') AS before, target, coalesce(after, '') AS after
    FROM _lines(headword, true, among := (SELECT coalesce(list(context_id), []) FROM query_table(_lines_table)))),
_rarities AS (
    SELECT _sentence AS sentence_id, count(*) AS _rare FROM _tokens_of('_texts') JOIN _words USING (_word)
    WHERE _count < (SELECT greatest(2, sum(_count) / 1e5) FROM _words) GROUP BY _sentence)
SELECT sense, list({context_id: context_id, document_id: document_id, before: before, target: target, after: after,
    source: _source, origin: origin, rare_words: coalesce(_rare, 0),
    worth: worth * _as_example(before || target || after) * CASE WHEN _points_back(before) THEN 0.8 ELSE 1 END}
    ORDER BY context_id) AS candidates
FROM query_table(_lines_table) JOIN _texts USING (context_id)
LEFT JOIN _rarities USING (sentence_id) LEFT JOIN query_table(_sources_table) USING (document_id) GROUP BY sense;

-- Whether an English sentence starts with a word that needs the one before.
CREATE OR REPLACE TEMP MACRO _points_back(_text) AS
    regexp_matches(_text, '^\W*(This|That|These|Those|Such|It|Its|They|Their|He|His|She|Her|However|Therefore|Also|Hence)\b');
