-- Counting words: collocates, keywords, patterns of tokens, and the order of a concordance.

CREATE OR REPLACE TEMP MACRO log_dice(together, one, other) AS 14 + log2(2 * together / (one + other));
COMMENT ON MACRO log_dice IS 'How typical a pair of words is, from the count of the pair and of each (Rychlý 2008). Example: log_dice(25, 60, 40) = 13';

CREATE OR REPLACE TEMP MACRO log_ratio(hits, size, other_hits, other_size) AS
    log2((greatest(hits, 0.5) / size) / (greatest(other_hits, 0.5) / other_size));
COMMENT ON MACRO log_ratio IS 'How many doublings one rate is above another; no hits count as half a hit. Example: log_ratio(8, 100, 2, 100) = 2';

-- The sentences that a table names in its `sentence_id`. Up to one in a hundred are read singly from
-- `excerpts`, where the store has them, and only those have their tokens' `_gaps` and `_widths`.
CREATE OR REPLACE TEMP MACRO _sentences_of(_table) AS TABLE
WITH _sought AS MATERIALIZED (
    SELECT DISTINCT sentence_id AS _sentence FROM query_table(_table) WHERE sentence_id NOT NULL ORDER BY ALL),
_excerpted AS MATERIALIZED (
    SELECT _sentence, from_json(_excerpt(_sentence), '{"document_id": "BIGINT", "first_token": "BIGINT",
        "text": "VARCHAR", "words": ["VARCHAR"], "gaps": ["INTEGER"], "widths": ["INTEGER"]}') AS _row
    FROM (FROM _sought LIMIT (SELECT CASE WHEN count(*) <= getvariable('_most_excerpts') THEN count(*) ELSE 0 END FROM _sought)))
SELECT _sentence, _row.document_id AS _document, _row.first_token AS _first, _first + len(_row.words) - 1 AS _last,
    _row.text AS _text, _row.words AS _tokens, _row.gaps AS _gaps, _row.widths AS _widths
FROM _excerpted WHERE _row NOT NULL
UNION ALL BY NAME
FROM _sentences SEMI JOIN (FROM _sought ANTI JOIN (FROM _excerpted WHERE _row NOT NULL) USING (_sentence)) USING (_sentence);

CREATE OR REPLACE TEMP MACRO _tokens_of(_table) AS TABLE
SELECT _sentence, _document, unnest(_tokens) AS _word, unnest(range(_first, _last + 1)) AS _place FROM _sentences_of(_table);

-- Tokens, each a `_word` at a `_place`, with the lemma and the tag that are its own, if they are wanted.
CREATE OR REPLACE TEMP MACRO _with_tags(_tokens_table, _wants_lemma, _wants_pos) AS TABLE
FROM query_table(_tokens_table) LEFT JOIN (
    SELECT _target AS _word, _context AS _place, _lemma AS _own_lemma, _pos FROM _located('occurrences')
    WHERE _wants_pos OR (_wants_lemma AND _lemma IS NOT NULL)
) USING (_word, _place);

-- Rows with a `_word`, an `_own_lemma` and a `_pos`, with the `_name` and `_tag` that they are counted under.
CREATE OR REPLACE TEMP MACRO _named(_table, _as_lemmas, _by_pos) AS TABLE
SELECT t.*, CASE WHEN _as_lemmas THEN coalesce(_own_lemma, _lemmas[1], _word) ELSE _word END AS _name,
    CASE WHEN _by_pos THEN coalesce(_pos, '') ELSE '' END AS _tag
FROM query_table(_table) t LEFT JOIN (SELECT _word, _lemmas FROM _words WHERE _as_lemmas) USING (_word);

CREATE OR REPLACE TEMP MACRO _has_letter(_typed) AS regexp_matches(_typed, '\pL');

-- How often each word occurs with each lemma and tag. The list of words has the totals, so only
-- tokens that have a lemma or tag of their own are read.
CREATE OR REPLACE TEMP MACRO _corpus_counts(_as_lemmas, _by_pos) AS TABLE
WITH _marked AS MATERIALIZED (
    SELECT _target AS _word, _lemma AS _own_lemma, _pos, count(*) AS _n FROM _located('occurrences')
    WHERE _by_pos OR (_as_lemmas AND _lemma IS NOT NULL) GROUP BY ALL)
FROM _marked
UNION ALL SELECT _word, NULL, NULL, -_n FROM _marked
UNION ALL SELECT _word, NULL, NULL, _count FROM _words;

-- The same for each of some documents.
CREATE OR REPLACE TEMP MACRO _document_counts(_documents_table, _as_lemmas, _by_pos) AS TABLE
SELECT _document, _target AS _word, CASE WHEN _as_lemmas THEN _lemma END AS _own_lemma, CASE WHEN _by_pos THEN _pos END AS _pos,
    count(*) AS _n
FROM _located('occurrences') SEMI JOIN (SELECT document_id AS _document FROM query_table(_documents_table)) USING (_document)
GROUP BY ALL;

-- The same for some sentences.
CREATE OR REPLACE TEMP MACRO _sentence_counts(_table, _as_lemmas, _by_pos) AS TABLE
WITH _read_tokens AS (FROM _tokens_of(_table))
SELECT _document, _word, _own_lemma, _pos, count(*) AS _n FROM _with_tags('_read_tokens', _as_lemmas, _by_pos) GROUP BY ALL;

-- Collocates

-- The words within `_reach` tokens of each line, in its sentence; a reach of 0 is the whole sentence.
CREATE OR REPLACE TEMP MACRO _neighbours(_lines_table, _reach, _wanted_side) AS TABLE
WITH _nodes AS (
    SELECT context_id, _document, _tokens, _first, _last,
        _position_of(context_id) AS _from, _from + _length_of(context_id) - 1 AS _to,
        CASE WHEN _wanted_side = 'right' THEN _from WHEN _reach = 0 THEN _first ELSE greatest(_first, _from - _reach) END AS _low,
        CASE WHEN _wanted_side = 'left' THEN _to WHEN _reach = 0 THEN _last ELSE least(_last, _to + _reach) END AS _high
    FROM query_table(_lines_table) JOIN _sentences_of(_lines_table) ON _sentence = sentence_id)
SELECT context_id, _document, _word, _place, _place < _from AS _is_left
FROM (
    SELECT context_id, _document, _from, _to,
        unnest(_tokens[_low - _first + 1 : _high - _first + 1]) AS _word, unnest(range(_low, _high + 1)) AS _place
    FROM _nodes)
WHERE _place NOT BETWEEN _from AND _to AND _has_letter(_word);

-- Each pair of a line and a word near it.
CREATE OR REPLACE TEMP MACRO _pairs(_lines_table, _reach, _wanted_side, _as_lemmas, _by_pos) AS TABLE
WITH _near AS (FROM _neighbours(_lines_table, _reach, _wanted_side)),
_tagged AS (FROM _with_tags('_near', _as_lemmas, _by_pos))
SELECT context_id, _document, _name, _tag, _is_left, _word, _place FROM _named('_tagged', _as_lemmas, _by_pos);

-- The lines of some pairs, each with where those words stand in its sentence.
CREATE OR REPLACE TEMP MACRO _collocate_spans(_pairs_table) AS TABLE
SELECT context_id, list({char_start: _start, char_end: _end} ORDER BY _start) AS collocate_spans
FROM query_table(_pairs_table) JOIN (
    SELECT _context AS _place, _start, _end FROM _located('occurrences')
    SEMI JOIN (SELECT unnest(list(DISTINCT _word)) AS _target FROM query_table(_pairs_table)) USING (_target)
) USING (_place) GROUP BY context_id;

CREATE OR REPLACE TEMP MACRO _frequencies(_counts_table, _pairs_table, _as_lemmas, _by_pos) AS TABLE
SELECT _name, _tag, sum(_n)::BIGINT AS frequency FROM _named(_counts_table, _as_lemmas, _by_pos)
SEMI JOIN query_table(_pairs_table) USING (_name) GROUP BY ALL;

-- As `_as_written` of each `word`, but the words prune the scan of the vocabulary.
CREATE OR REPLACE TEMP MACRO _with_written(_table) AS TABLE
SELECT t.*, coalesce(_written, word) AS written FROM query_table(_table) t LEFT JOIN (
    FROM _spelt_words SEMI JOIN (SELECT unnest(list(word)) AS _word FROM query_table(_table)) USING (_word)) ON _word = word;

CREATE OR REPLACE TEMP MACRO _usual_side(_lefts, _all) AS
    CASE sign(2 * _lefts - _all) WHEN 1 THEN 'left' WHEN -1 THEN 'right' ELSE 'both' END;

CREATE OR REPLACE TEMP MACRO _collocates(_lines_table, _pairs_table, _frequencies_table) AS TABLE
SELECT _name AS word, log_dice(count(*), (SELECT count(*) FROM query_table(_lines_table)), frequency) AS score,
    count(*) AS count, _usual_side(count_if(_is_left), count(*)) AS side, frequency,
    count(DISTINCT _document) AS documents, count(DISTINCT context_id) AS lines, nullif(_tag, '') AS pos
FROM query_table(_pairs_table) JOIN query_table(_frequencies_table) USING (_name, _tag) GROUP BY _name, _tag, frequency;

-- What sets each sense apart: the words that are at least twice as common near its lines as near
-- those of the other senses. Only a sample of the lines may have a `sense`, so the counts of all
-- the lines are shared out among the senses as the sample's are, by each line's `weight`.
CREATE OR REPLACE TEMP MACRO _sense_collocates(_lines_table, _sample_table, _pairs_table, _frequencies_table) AS TABLE
WITH _sizes AS (
    SELECT sense, sum(weight) / sum(sum(weight)) OVER () AS _sense_share,
        (SELECT count(*) FROM query_table(_lines_table)) * _sense_share AS _all_own_lines
    FROM query_table(_sample_table) GROUP BY sense),
_totals AS (SELECT _name, _tag, count(*) AS _together FROM query_table(_pairs_table) GROUP BY ALL),
_sampled_pairs AS (
    SELECT sense, _name, _tag, count(*) AS _own, sum(count(*)) OVER (PARTITION BY _name, _tag) - count(*) AS _other,
        sum(weight) / sum(sum(weight)) OVER (PARTITION BY _name, _tag) AS _own_share,
        count_if(_is_left) AS _lefts, count(DISTINCT _document) AS documents, count(DISTINCT context_id) AS lines
    FROM query_table(_pairs_table) JOIN (SELECT context_id, sense, weight FROM query_table(_sample_table)) USING (context_id)
    GROUP BY sense, _name, _tag)
SELECT sense, _name AS word, round(log_dice(_together * _own_share, _all_own_lines, frequency), 9) AS score,
    _own AS count, _usual_side(_lefts, _own) AS side, frequency, documents, _other::BIGINT AS elsewhere, lines, nullif(_tag, '') AS pos
FROM _sampled_pairs JOIN _sizes USING (sense) JOIN _totals USING (_name, _tag) JOIN query_table(_frequencies_table) USING (_name, _tag)
WHERE _own_share * (1 - _sense_share) >= 2 * (1 - _own_share) * _sense_share - 1e-12;

-- Keywords

-- `_groups_table` puts each `document_id` in `_group` 1, in 2, or with two rows in both. The score is
-- Welch's t between the word's rates in the documents of the two groups. So a word of one document
-- scores about 1, however common it is there. No mean is taken to be surer than chance counts allow,
-- which also gives a group of one document a variance. `spread` is 1 minus Gries's DP.
CREATE OR REPLACE TEMP MACRO _keywords(_groups_table, _counts_table, _as_lemmas) AS TABLE
WITH _sized AS MATERIALIZED (
    SELECT _group, _document, sum(_n) AS _size
    FROM query_table(_counts_table) JOIN query_table(_groups_table) ON document_id = _document GROUP BY ALL),
_wholes AS MATERIALIZED (
    SELECT _group, count(*) AS _texts, sum(_size) AS _total, avg(1 / _size) AS _graininess FROM _sized GROUP BY _group),
_hits AS (
    SELECT _name, _document, sum(_n) AS _n FROM _named(_counts_table, _as_lemmas, false) GROUP BY ALL),
_placed_hits AS (
    SELECT *, sum(_n) OVER (PARTITION BY _name, _group) AS _sum FROM _hits JOIN _sized USING (_document)),
_rates AS MATERIALIZED (
    SELECT _name, _group, _total, _sum::BIGINT AS _count, count(*) AS _documents, sum(least(_n / _sum, _size / _total)) AS _spread,
        sum(_n / _size) / _texts AS _mean,
        greatest((sum(pow(_n / _size, 2)) - _texts * _mean * _mean) / nullif(_texts - 1, 0), _mean * _graininess) / _texts AS _variance
    FROM _placed_hits JOIN _wholes USING (_group) GROUP BY _name, _group, _total, _sum, _texts, _graininess)
SELECT _name AS word, round((b._mean - coalesce(a._mean, 0)) / sqrt(b._variance + coalesce(a._variance, 0)), 9) AS score,
    log_ratio(b._count, b._total, coalesce(a._count, 0), _first_total) AS log_ratio,
    coalesce(a._count, 0) AS first, b._count AS second, b._documents AS documents, round(b._spread, 9) AS spread,
    1e6 * coalesce(a._count, 0) / _first_total AS first_per_million, 1e6 * b._count / b._total AS second_per_million
FROM (FROM _rates WHERE _group = 2) b LEFT JOIN (FROM _rates WHERE _group = 1) a USING (_name)
CROSS JOIN (SELECT max(_total) AS _first_total FROM _wholes WHERE _group = 1)
WHERE _has_letter(_name);

-- Patterns

-- The sentences that have the rarest of a pattern's required tokens. The table gives each `_word` that
-- could be one of them its `_count`, and a list that says of each whether it `_could` be that one.
CREATE OR REPLACE TEMP MACRO _promising(_words_table, _required) AS TABLE
WITH _costs AS (
    SELECT _which, coalesce(sum(_count) FILTER (_could[_which]), 0) AS _cost
    FROM range(1, _required + 1) t(_which) LEFT JOIN query_table(_words_table) ON true GROUP BY _which)
SELECT DISTINCT _sentence AS sentence_id FROM _located('occurrences') SEMI JOIN (
    SELECT _word AS _target FROM query_table(_words_table) WHERE _could[(SELECT arg_min(_which, _cost) FROM _costs)]
) USING (_target);

-- The words, and whether each is mostly written with a capital.
CREATE OR REPLACE TEMP VIEW _testable_words AS
SELECT word AS _word, count AS _count, lemmas AS _lemmas, coalesce(written[1] != word[1], false) AS _is_titled
FROM (FROM _read('words') UNION ALL BY NAME SELECT NULL::VARCHAR AS written WHERE false);

-- The tokens of some sentences, with all that a pattern can ask of them.
CREATE OR REPLACE TEMP MACRO _testable(_table, _wants_lemma, _wants_pos) AS TABLE
WITH _read_tokens AS (FROM _tokens_of(_table))
SELECT _sentence, _place, _word, _pos, _is_titled, CASE WHEN _own_lemma IS NULL THEN _lemmas ELSE [_own_lemma] END AS _lemmas
FROM _with_tags('_read_tokens', _wants_lemma, _wants_pos)
LEFT JOIN (SELECT _word, _lemmas, _is_titled FROM _testable_words WHERE _wants_lemma) USING (_word);

-- The places of the tokens of some sentences that are written so as to match one regex. Only words that match the other are read.
CREATE OR REPLACE TEMP MACRO _written_as(_table, _written_regex, _word_regex) AS TABLE
SELECT _context FROM _located('occurrences')
SEMI JOIN (SELECT _word AS _target FROM _words WHERE _full_match(_word, _word_regex)) USING (_target)
JOIN (SELECT _sentence, _text FROM _sentences_of(_table)) USING (_sentence)
WHERE _full_match(replace(_text[_start + 1 : _end], '’', ''''), _written_regex);

-- Each token has a `_code` of `_width` digits, one for each test, and a pattern is a regular expression
-- over those. From each token it takes the shortest match; of those that end together, the longest.
CREATE OR REPLACE TEMP MACRO _matches(_codes_table, _width, _pattern) AS TABLE
WITH _coded AS (
    SELECT _sentence, min(_place) AS _first, string_agg(_code, '' ORDER BY _place) AS _codes, list(_word ORDER BY _place) AS _tokens
    FROM query_table(_codes_table) GROUP BY _sentence),
_tails AS (
    SELECT _sentence, _first, _tokens, _at, _codes[_at * _width + 1 :] AS _tail,
        len(regexp_extract(_tail, '^(?:' || _pattern || ')')) // _width AS _at_most
    FROM (SELECT *, unnest(range(len(_tokens))) AS _at FROM _coded WHERE regexp_matches(_codes, _pattern))),
_shortest AS (
    SELECT *, list_filter(range(1, _at_most + 1), lambda _n: regexp_full_match(_tail[: _n * _width], _pattern))[1] AS _length
    FROM _tails WHERE _at_most > 0)
SELECT _sentence AS sentence_id, _first + _at AS _from, _from + _length - 1 AS _to,
    _tokens[_at + 1] AS _first_word, _tokens[_at + _length] AS _last_word
FROM _shortest QUALIFY _at = min(_at) OVER (PARTITION BY _sentence, _at + _length);

-- Where the `_nth` token of an excerpt ends in its text.
CREATE OR REPLACE TEMP MACRO _token_end(_gaps, _widths, _nth) AS (list_sum(_gaps[: _nth]) + list_sum(_widths[: _nth]))::INTEGER;

-- Matches as lines, with the columns of `_lines`. One of several tokens has no lemma or tag, so an
-- excerpt spares it a search among all the occurrences of its first and last words.
CREATE OR REPLACE TEMP MACRO _matched_lines(_matches_table) AS TABLE
WITH _placed_matches AS MATERIALIZED (
    SELECT m.*, _document, _text,
        _token_end(_gaps, _widths, _from - _first + 1) - _widths[_from - _first + 1] AS _known_start,
        _token_end(_gaps, _widths, _to - _first + 1) AS _known_end
    FROM query_table(_matches_table) m JOIN _sentences_of(_matches_table) ON _sentence = sentence_id),
_unknown AS MATERIALIZED (
    SELECT unnest([_first_word, _last_word]) AS _target, unnest([_from, _to]) AS _context
    FROM _placed_matches WHERE _known_end IS NULL OR _from = _to),
-- By way of one list, so that the planner takes them for few, and lets them prune the scans.
_end_words AS MATERIALIZED (SELECT unnest(list(DISTINCT _target)) AS _target FROM _unknown),
_their_tokens AS MATERIALIZED (
    FROM _located('occurrences') SEMI JOIN _end_words USING (_target)
    SEMI JOIN (SELECT unnest(list(_context)) AS _context FROM _unknown) USING (_context)),
_spans AS (
    SELECT m.*, coalesce(_known_start, a._start) AS _start, coalesce(_known_end, z._end) AS _end,
        CASE WHEN _from = _to THEN coalesce(a._lemma, w._lemmas[1], a._target) END AS _lemma,
        CASE WHEN _from = _to THEN a._pos END AS _pos
    FROM _placed_matches m LEFT JOIN _their_tokens a ON a._context = _from LEFT JOIN _their_tokens z ON z._context = _to
    LEFT JOIN (FROM _words SEMI JOIN _end_words ON _word = _target) w ON w._word = a._target)
SELECT _id_of(_from, _to - _from + 1) AS context_id, left(s._text, s._start) AS before,
    s._text[s._start + 1 : s._end] AS target, s._text[s._end + 1 :] AS after, s._lemma AS lemma, s._pos AS pos, s.sentence_id, d.*
FROM _spans s LEFT JOIN documents d ON d.document_id = s._document;

-- Concordances

-- Text is sorted as the store's language sorts it.
CREATE OR REPLACE TEMP MACRO _sort_key(_typed) AS icu_sort_key(_typed, getvariable('_manifest') ->> '$.text.language');
CREATE OR REPLACE TEMP MACRO _small(_typed) AS lower(CASE
    WHEN (getvariable('_manifest') ->> '$.text.language') IN ('tr', 'az') THEN replace(_typed, 'I', 'ı') ELSE _typed END);
CREATE OR REPLACE TEMP MACRO _key_if_text(_value) AS CASE WHEN typeof(_value) = 'VARCHAR' THEN _sort_key(_value::VARCHAR) END;

-- Lines are sorted word by word, whatever their case and punctuation.
CREATE OR REPLACE TEMP MACRO _sort_words(_typed) AS list_transform(
    regexp_extract_all(_typed, '[\pL\pN][\pL\pM\pN]*'), lambda _each: _sort_key(_small(_each)));

-- The word that such a sort looks at first, which is much quicker to find than all of them.
CREATE OR REPLACE TEMP MACRO _opening_word(_typed) AS _sort_key(_small(regexp_extract(_typed, '[\pL\pN][\pL\pM\pN]*')));
CREATE OR REPLACE TEMP MACRO _closing_word(_typed) AS _opening_word(regexp_extract(_typed, '[\pL\pN][\pL\pM\pN]*[^\pL\pN]*$'));

-- The text of up to `_reach` sentences before and after each line's, in its document.
CREATE OR REPLACE TEMP MACRO _surroundings(_lines_table, _reach) AS TABLE
WITH _wanted AS MATERIALIZED (
    SELECT context_id, document_id, sentence_id AS _own, unnest(range(_own - _reach, _own + _reach + 1)) AS _near
    FROM query_table(_lines_table)),
_listed AS (SELECT _near AS sentence_id FROM _wanted)
SELECT context_id,
    string_agg(_text || ' ', '' ORDER BY _sentence) FILTER (_sentence < _own) AS _earlier,
    string_agg(' ' || _text, '' ORDER BY _sentence) FILTER (_sentence > _own) AS _later
FROM _wanted JOIN _sentences_of('_listed') ON _sentence = _near AND _document = document_id GROUP BY context_id;
