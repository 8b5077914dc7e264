-- Which words CHANGES compares. Nothing here needs the language model. A table of lines has a
-- `_target`, `_context`, `_sentence`, `_start`, `_pos`, `_document` and `_author`, and says whether
-- the line is on the `_later` side.

-- Whether a line is among about `_wanted` of its word's `_all`. It needs no sorting.
CREATE OR REPLACE TEMP MACRO _is_picked(_id, _wanted, _all) AS _shuffled(_id) / 2147483647 < _wanted / _all;

-- The words with enough lines on each side, spread over five documents, or half of those there are.
CREATE OR REPLACE TEMP MACRO _widespread(_lines_table, min_contexts) AS TABLE
WITH _tallies AS MATERIALIZED (
    SELECT _target, _later, _document, count(*) AS _n FROM query_table(_lines_table) GROUP BY _target, _later, _document),
_by_side AS (
    SELECT _target, _later, sum(_n) AS _n FROM _tallies
    JOIN (SELECT _later, least(5, ceil(count(DISTINCT _document) / 2)) AS _needed FROM _tallies GROUP BY _later) USING (_later)
    GROUP BY _target, _later, _needed HAVING sum(_n) >= min_contexts AND count(*) >= _needed)
SELECT _target, sum(_n) FILTER (NOT _later) AS _earlier_lines, sum(_n) FILTER (_later) AS _later_lines
FROM _by_side WHERE regexp_matches(_target, '\pL') GROUP BY _target HAVING count(*) = 2;

-- German gives every noun a capital, but only a common noun is often near an article.
CREATE OR REPLACE TEMP MACRO _follows_article(_before) AS
    (getvariable('_manifest') ->> '$.text.language') = 'de'
    AND regexp_matches(_before, '(?i)(^|\PL)(d(er|ie|as|e[mns])|[kms]?ein(e[mnrs]?)?|ihre[mnrs]?|[ai]m|vom|zu[mr]) (\p{Ll}+ )?$');

CREATE OR REPLACE TEMP MACRO _is_number(_name) AS regexp_matches(_name, '\pN') OR (
    (getvariable('_manifest') ->> '$.text.language') = 'en' AND regexp_full_match(lower(_name),
    '((two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(thir|four|fif|six|seven|eigh|nine)teen'
    || '|(twen|thir|for|fif|six|seven|eigh|nine)ty(-one)?|(hundred|thousand|(m|b|tr)illion)s?)-?)+'));

-- Those of a table of words that are names or numbers. A name is tagged as one, or has a capital
-- nearly wherever it stands.
CREATE OR REPLACE TEMP MACRO _names(_lines_table, _words_table) AS TABLE
WITH _some AS (
    FROM query_table(_lines_table) JOIN query_table(_words_table) USING (_target)
    WHERE _is_picked(_context, 40, _earlier_lines + _later_lines))
SELECT _target FROM _some JOIN (SELECT _sentence, _text FROM _sentences) USING (_sentence) GROUP BY _target
HAVING _is_number(_target) OR avg((_pos IN ('PROPN', 'NUM'))::INTEGER) > 0.5 OR (
    avg(regexp_matches(_text[_start + 1], '\p{Lu}')::INTEGER) FILTER (_start > 1) >= 0.85
    AND avg(_follows_article(_text[greatest(_start - 30, 1) : _start])::INTEGER) < 0.25);

-- How many standard deviations each `_value` stands above those of the hundred words of most like
-- frequency. Any measure of difference mostly measures rarity.
CREATE OR REPLACE TEMP MACRO _standing(_values_table) AS TABLE
SELECT _target, (_value - avg(_value) OVER _like) / nullif(stddev_pop(_value) OVER _like, 0) AS _score
FROM query_table(_values_table) JOIN _words ON _word = _target
WINDOW _like AS (ORDER BY _each, _count, _target ROWS BETWEEN 50 PRECEDING AND 50 FOLLOWING);

-- How far each word keeps different company on the two sides. Its companions are the lemmas within
-- five tokens, but for the commonest, and each counts once an author. The value is the chi-squared of
-- their sides, less what chance gives, over the most that it could be: about 0 to 1.
CREATE OR REPLACE TEMP MACRO _company(_lines_table, _words_table) AS TABLE
WITH _content AS (
    SELECT _word, dense_rank() OVER (ORDER BY _lemma) AS _companion FROM _words
    WHERE regexp_matches(_word, '\pL') QUALIFY _count < sum(_count) OVER () / 1000),
_some AS (
    SELECT _target, _context, _sentence, _later, _author FROM query_table(_lines_table) JOIN query_table(_words_table) USING (_target)
    WHERE _is_picked(_context, 150, CASE WHEN _later THEN _later_lines ELSE _earlier_lines END)),
_near AS (
    SELECT _target, _later, _author, unnest(_window(_tokens[: _context - _first], _tokens[_context - _first + 2 :], window_size := 5)) AS _word
    FROM _sentences JOIN _some USING (_sentence)),
_counts AS (
    SELECT _target, count(*) AS _n, count_if(_later) AS _a,
        sum(count_if(_later)) OVER _own / sum(count(*)) OVER _own AS _expected
    FROM (SELECT DISTINCT _target, _companion, _later, _author FROM _near JOIN _content USING (_word))
    GROUP BY _target, _companion WINDOW _own AS (PARTITION BY _target))
SELECT _target, least(_earlier_lines, _later_lines, 150) AS _each, coalesce(_value, 0) AS _value
FROM query_table(_words_table) LEFT JOIN (
    SELECT _target, sum(pow(_a - _n * _expected, 2) / nullif(_n * _expected * (1 - _expected), 0) - 1) / (sum(_n - 1) + 1) AS _value
    FROM _counts GROUP BY _target) USING (_target);

-- The words that go on to the encoder: all, or else the `_most` whose company differs most.
-- `_tests` is how many there were to choose from.
CREATE OR REPLACE TEMP MACRO _screened(
    _lines_table, _most, min_contexts := getvariable('_min_contexts'), names := getvariable('_names')
) AS TABLE
WITH _spread AS MATERIALIZED (FROM _widespread(_lines_table, min_contexts)),
_suspects AS (FROM _spread WHERE NOT names),
_candidates AS MATERIALIZED (SELECT *, count(*) OVER () AS _tests FROM _spread ANTI JOIN _names(_lines_table, '_suspects') USING (_target)),
_too_many AS MATERIALIZED (FROM _candidates WHERE _tests > _most),
_differences AS (FROM _company(_lines_table, '_too_many'))
SELECT _target, _tests FROM _candidates LEFT JOIN _standing('_differences') USING (_target)
QUALIFY row_number() OVER (ORDER BY _score DESC, _target) <= _most;

-- The first lines of each of some words on each side, at most `_most`, and as many on both.
CREATE OR REPLACE TEMP MACRO _side_samples(_lines_table, _wanted, _most) AS TABLE
SELECT _target AS target, _context AS context_id, _document AS document_id, _author AS author, _later AS inside, _turn AS turn
FROM (
    SELECT *, least(count_if(_later) OVER _own, count_if(NOT _later) OVER _own) AS _fewer,
        row_number() OVER (PARTITION BY _target, _later ORDER BY _lot(_context, _sentence, _whole_sentences := true), _context) AS _turn
    FROM query_table(_lines_table) WHERE _target IN (SELECT unnest(_wanted::VARCHAR[])) WINDOW _own AS (PARTITION BY _target))
WHERE _turn <= least(_fewer, _most);

-- Every word's lines as WHERE sees them in CHANGES: without their text, and so in the store's spelling.
CREATE OR REPLACE TEMP MACRO _bare_lines() AS TABLE
SELECT o._context AS context_id, o._target AS target, coalesce(o._lemma, w._lemma) AS lemma, _tag_of(o._pos, e._pos) AS pos, d.*
FROM _located('occurrences') o JOIN _words w ON w._word = o._target JOIN documents d ON d.document_id = o._document
LEFT JOIN _encodings e ON e._context = o._context;
