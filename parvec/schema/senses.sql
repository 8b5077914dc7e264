-- A word's own senses are clusters of a sample of its lines, the founders. SENSES stores them, and
-- the other lines that it has placed in them. `k` is the number asked for, or 0 if parvec chose it.

-- The empty second half supplies the columns that a store of format 1 lacks.
CREATE OR REPLACE TEMP VIEW _senses AS
SELECT s.target AS _target, s.k AS _k, s.context_id AS _context_id, s.sense AS _sense, s.typicality AS _typicality,
    coalesce(s.fits, true) AS _fits, coalesce(s.founder, false) AS _founder
FROM (FROM _read('senses') UNION ALL BY NAME SELECT NULL::BOOLEAN AS fits, NULL::BOOLEAN AS founder WHERE false) s;

CREATE OR REPLACE TEMP MACRO _clustered(headword, k) AS TABLE
SELECT _context_id AS context_id, _sense AS cluster, _fits AS fits, _founder AS founder
FROM _senses WHERE _target = array_to_string(list_sort(_targets(headword)), '|') AND _k = k;

-- Where a word has labels, what follows from them takes the place of its clusters.
CREATE OR REPLACE TEMP VIEW _named_senses AS
FROM _senses ANTI JOIN _guesses USING (_target, _k) UNION ALL BY NAME FROM _guesses;

CREATE OR REPLACE TEMP VIEW senses AS
SELECT _context_id AS context_id, _target AS target, _sense AS sense, _k AS k, _typicality AS typicality, _fits AS fits,
    _name AS name, _confidence AS confidence, _origin AS origin
FROM _named_senses WHERE _k = 0;
COMMENT ON VIEW senses IS 'The sense of each context that has been given one, for the words that SENSES has been asked about';

CREATE OR REPLACE TEMP MACRO _senses_of(headword, k) AS TABLE
FROM _named_senses WHERE _target = array_to_string(list_sort(_targets(headword)), '|') AND _k = k;

CREATE OR REPLACE TEMP MACRO context_senses(headword, k := 0) AS TABLE
SELECT _context_id AS context_id, _sense AS sense, _typicality AS typicality, _fits AS fits,
    _name AS name, _confidence AS confidence, _origin AS origin
FROM _senses_of(headword, k);
COMMENT ON MACRO TABLE context_senses IS 'The sense of a word''s contexts, once SENSES has been asked with the same k. Example: FROM context_senses(''power'')';

-- The lines that are due a sense: those listed, and perhaps the store's own sample.
CREATE OR REPLACE TEMP MACRO _sense_lines(headword, among, _with_sample) AS TABLE
SELECT _context AS context_id, _target AS form
FROM _stored(_targets(headword), drawn := true) JOIN (FROM _files WHERE _table = 'vectors') USING (_file)
WHERE _is_among(_context, among) OR (_with_sample AND NOT _is_drawn);

-- A sense's most telling substitutes are strong in its founders and weak in those of the others.
CREATE OR REPLACE TEMP MACRO _sense_words(headword, k := 0) AS TABLE
WITH _founders AS MATERIALIZED (
    SELECT _context_id AS _context, _sense, count(*) OVER (PARTITION BY _sense) AS _size, count(*) OVER () AS _everyone
    FROM _senses_of(headword, k) WHERE _founder),
_strengths AS (
    SELECT _context, _sense, _size, _everyone, _lemma, _strength(sum(_weight), max(_weight)) AS _value
    FROM _use_weights(headword, (SELECT list(_context) FROM _founders))
    JOIN _content_lemmas(headword) USING (_filler) JOIN _founders USING (_context) WHERE _weight > 0 GROUP BY ALL),
_leads AS (
    SELECT _sense, _lemma, round(sum(_value) / _size - coalesce(
        (sum(sum(_value)) OVER (PARTITION BY _lemma) - sum(_value)) / nullif(_everyone - _size, 0), 0), 5) AS _lead
    FROM _strengths GROUP BY _sense, _lemma, _size, _everyone),
_best AS (FROM _leads QUALIFY row_number() OVER (PARTITION BY _sense ORDER BY _lead DESC, _lemma) <= 8)
SELECT _sense AS sense, string_agg(_as_written(_lemma), ', ' ORDER BY _lead DESC, _lemma) AS words FROM _best GROUP BY _sense;

-- How well a line would serve in a dictionary, from 0 to 1: a whole sentence of 8 to 25 words, with
-- no stray quotation mark or bracket and little but words, that does not lean on the one before.
CREATE OR REPLACE TEMP MACRO _as_example(_text) AS
    least(1, len(string_split(_text, ' ')) / 8, sqrt(25 / len(string_split(_text, ' '))))
    * CASE WHEN regexp_matches(_text, '^[\p{Pi}\p{Pf}"''„¿¡—]* ?[\p{Lu}\p{Lo}].*[.!?。؟।][\p{Pi}\p{Pf}"'']*$') THEN 1 ELSE 0.6 END
    * CASE WHEN len(regexp_extract_all(_text, '["“”„«»()]')) % 2 = 0 THEN 1 ELSE 0.9 END
    * pow(0.93, len(regexp_extract_all(_text, '[\pN\pS;:_*/\[\]()—]+|--|\p{Lu}{2,}')))
    * CASE WHEN regexp_matches(_text, '^\W*(And|But|Or|For|So|Yet|Nor|Then|Thus) ') THEN 0.9 ELSE 1 END;

-- The tables below have a row a line, with its `context_id`, `document_id`, `bucket`, `sense`,
-- `typicality`, whether it `fits`, and its `weight`: how many lines it stands for.

-- Reading sentences is slow, so the example is the best of the dozen most typical lines.
CREATE OR REPLACE TEMP MACRO _sense_examples(headword, _lines_table) AS TABLE
WITH _typical AS MATERIALIZED (
    SELECT context_id, bucket, sense, typicality FROM query_table(_lines_table)
    QUALIFY row_number() OVER (PARTITION BY bucket, sense ORDER BY typicality DESC, context_id) <= 12)
SELECT bucket, sense, context_id, example FROM _typical JOIN (
    SELECT context_id, concat(before, '[', target, ']', after) AS example, concat(before, target, after) AS _text
    FROM _lines(headword, true, among := (SELECT coalesce(list(context_id), []) FROM _typical))
) USING (context_id)
QUALIFY row_number() OVER (PARTITION BY bucket, sense ORDER BY typicality * _as_example(_text) DESC, context_id) = 1;

-- A bound of Wilson's 95% interval for a share of `_n` independent lines; `_side` is -1 or 1.
CREATE OR REPLACE TEMP MACRO _wilson(_share, _n, _side) AS least(1, greatest(0,
    (_share + 1.9208 / _n + _side * 1.96 * sqrt(greatest(_share * (1 - _share), 0) / _n + 0.9604 / _n / _n)) / (1 + 3.8416 / _n)));

-- Student's t over the normal's 1.96, nearly, for so many degrees of freedom.
CREATE OR REPLACE TEMP MACRO _t_over_z(_freedom) AS 1 + 1.21 / _freedom + 1.5 / pow(_freedom, 2) + 2.77 / pow(_freedom, 4);

-- The lines of one document are not independent. So they count as the number of independent lines
-- whose share would vary as much as it does between these documents (Korn and Graubard 1998), which
-- lies between the number of documents and that of lines. A corpus of one document has only lines.
CREATE OR REPLACE TEMP MACRO _sense_shares(_lines_table) AS TABLE
WITH _units AS MATERIALIZED (
    SELECT *, CASE WHEN (SELECT count(*) > 1 FROM documents) THEN coalesce(document_id, -1 - context_id) ELSE context_id END AS _unit,
        dense_rank() OVER (ORDER BY bucket) AS _group
    FROM query_table(_lines_table)),
_wholes AS MATERIALIZED (SELECT _group, _unit, sum(weight) AS _whole, sum(weight * weight) AS _square FROM _units GROUP BY ALL),
_totals AS (
    SELECT _group, sum(_whole) AS _total, count(*) AS _documents, sum(_whole * _whole) AS _squares, sum(_square) AS _line_squares
    FROM _wholes GROUP BY _group),
_parts AS (
    SELECT _group, bucket, sense, _unit, document_id, sum(weight) AS _part, count(*) AS _lines, count_if(NOT fits) AS _unfit
    FROM _units GROUP BY ALL),
_summed AS (
    SELECT bucket, sense, sum(_part) / _total AS share, sum(_lines)::BIGINT AS contexts,
        count(DISTINCT document_id) AS documents, sum(_unfit)::BIGINT AS doubtful,
        count(DISTINCT document_id) = 1 OR list_sum(max(_part, 2)) > 0.8 * sum(_part) AS narrow,
        (sum(_part * _part) - 2 * share * sum(_part * _whole) + share * share * _squares) / _total / _total
            * _documents / nullif(_documents - 1, 0) AS _variance,
        least(_total * _total / _line_squares, CASE WHEN share < 1 - 1e-9 THEN share * (1 - share) / greatest(_variance, 1e-12) END)
            / pow(_t_over_z(greatest(_documents - 1, 1)), 2) AS _worth,
        greatest(_worth * (_documents > 1)::INTEGER, _total * _total / _squares) AS _n
    FROM _parts JOIN _wholes USING (_group, _unit) JOIN _totals USING (_group)
    GROUP BY bucket, sense, _total, _documents, _squares, _line_squares)
SELECT bucket, sense, share, _wilson(share, _n, -1) AS low, _wilson(share, _n, 1) AS high, contexts, documents, narrow, doubtful
FROM _summed;

CREATE OR REPLACE TEMP MACRO _names_given(headword, k) AS TABLE
SELECT DISTINCT _sense, _name, _gloss, _accuracy FROM _guesses
WHERE _target = array_to_string(list_sort(_targets(headword)), '|') AND _k = k;

CREATE OR REPLACE TEMP MACRO _sense_listing(headword, _lines_table, k := 0) AS TABLE
SELECT s.*, words, example, context_id, _name AS name, _gloss AS gloss,
    coalesce(round(_labelled), 0)::BIGINT AS labelled, coalesce(round(_ruled), 0)::BIGINT AS by_rule, _accuracy AS accuracy
FROM _sense_shares(_lines_table) s
LEFT JOIN _names_given(headword, k) n ON s.sense = n._sense
LEFT JOIN (
    SELECT bucket, sense, sum(weight) AS _labelled, sum(weight) FILTER (_how = 'rule') AS _ruled
    FROM query_table(_lines_table) JOIN _labels ON _context = context_id WHERE origin = 'person' GROUP BY ALL) p
    ON s.sense = p.sense AND s.bucket IS NOT DISTINCT FROM p.bucket
JOIN _sense_examples(headword, _lines_table) e ON s.sense = e.sense AND s.bucket IS NOT DISTINCT FROM e.bucket
LEFT JOIN _sense_words(headword, k := k) w ON s.sense = w.sense;

-- A sentence's share in each sense: its cosines to their means, sharpened and normalised. If it fits
-- none, the cosine that it would have `_needed` competes with them, as the sense NULL.
CREATE OR REPLACE TEMP MACRO _placed(_cosines, _needed, _power := 8) AS TABLE
SELECT sense, pow(greatest(_cosine, 1e-6), _power) / sum(pow(greatest(_cosine, 1e-6), _power)) OVER () AS share
FROM (
    SELECT unnest(range(1, len(_cosines) + 1))::INTEGER AS sense, unnest(_cosines)::DOUBLE AS _cosine
    UNION ALL SELECT NULL, _needed)
WHERE _cosine IS NOT NULL;
