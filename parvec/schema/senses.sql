-- A headword's senses, as parvec last stored them. `k` is 0, but for a cut into so many senses.

CREATE OR REPLACE TEMP VIEW _inventory AS
SELECT s.headword AS _headword, s.k AS _k, sense_id AS _sense_id, sense AS _sense, pos AS _pos, name AS _name,
    gloss AS _gloss, excluded AS _excluded, share AS _share, lines AS _line_count, steps AS _steps
FROM (FROM _read_any('inventory') UNION ALL BY NAME
    SELECT '' AS headword, 0 AS k, '' AS sense_id, 0 AS sense, '' AS pos, '' AS name, '' AS gloss, false AS excluded,
        0::DOUBLE AS share, 0::BIGINT AS lines, '' AS steps WHERE false) s;

CREATE OR REPLACE TEMP VIEW _senses AS
SELECT context_id AS _context, target AS _target, typicality AS _typicality, fits AS _fits,
    confidence AS _confidence, origin AS _origin, i.*
FROM (FROM _read_any('assignments') UNION ALL BY NAME
    SELECT '' AS headword, 0 AS k, 0::BIGINT AS context_id, '' AS sense_id, 0::FLOAT AS typicality, false AS fits,
        0::DOUBLE AS confidence, '' AS origin WHERE false) a
JOIN _inventory i ON (_headword = a.headword AND _k = a.k AND _sense_id = a.sense_id);

CREATE OR REPLACE TEMP VIEW inventory AS
SELECT _headword AS headword, _pos COLLATE NOCASE AS pos, _sense_id AS sense_id, _sense AS sense, _name AS name,
    _gloss AS gloss, _share AS share, _line_count AS lines, _excluded AS excluded
FROM _inventory WHERE _k = 0 ORDER BY _headword, _sense;
COMMENT ON VIEW inventory IS 'A row for each sense of the words whose senses have been found';

CREATE OR REPLACE TEMP VIEW senses AS
SELECT _context AS context_id, _target AS target, _sense AS sense, _k AS k, _typicality AS typicality, _fits AS fits,
    _name AS name, _confidence AS confidence, _origin AS origin, _sense_id AS sense_id, _headword AS headword
FROM _senses WHERE _k = 0;
COMMENT ON VIEW senses IS 'The sense of each context that has been given one';

CREATE OR REPLACE TEMP MACRO context_senses(headword, k := 0, _of := NULL) AS TABLE
SELECT _context AS context_id, _sense AS sense, _typicality AS typicality, _fits AS fits,
    _name AS name, _confidence AS confidence, _origin AS origin, _sense_id AS sense_id
FROM _senses WHERE _k = k AND list_contains(_targets(headword), _target) AND _headword = coalesce(_of, _headword)
QUALIFY row_number() OVER (PARTITION BY _context ORDER BY _headword <> _target, _headword) = 1;
COMMENT ON MACRO TABLE context_senses IS 'The sense of a word''s contexts, once SENSES has been asked with the same k. Example: FROM context_senses(''power'')';

-- A model that sees the word gives nearly all to a few substitutes, so the rest are made to count.
-- One that does not would give most to the words that fit anywhere.
CREATE OR REPLACE TEMP MACRO _strength(_pmi, _prior) AS
    CASE WHEN getvariable('_sees_word') THEN ln(1 + 1e4 * exp(_pmi + _prior)) ELSE ppmi(_pmi, 0) END;

-- A sense's most telling substitutes are strong in some of its lines, and weak in those of the others.
CREATE OR REPLACE TEMP MACRO _sense_words(headword, _ids, _sense_ids) AS TABLE
WITH _chosen AS MATERIALIZED (
    SELECT *, count(*) OVER (PARTITION BY _sense_id) AS _size, count(*) OVER () AS _everyone
    FROM (SELECT unnest(_ids) AS _context, unnest(_sense_ids) AS _sense_id)),
_strengths AS (
    SELECT _context, _sense_id, _size, _everyone, _lemma, max(_strength(_nats(_steps) - _rest, _logprior)) AS _value
    FROM (
        SELECT _context, _sense_id, _size, _everyone, _rest, unnest(_fillers) AS _filler, unnest(_pmis) AS _steps
        FROM _stored(_targets(headword), drawn := true) JOIN _chosen USING (_context))
    JOIN _content_lemmas(headword) USING (_filler) GROUP BY ALL HAVING _value > 0),
_leads AS (
    SELECT _sense_id, _lemma, round(sum(_value) / _size - 0.5 * coalesce(
        (sum(sum(_value)) OVER (PARTITION BY _lemma) - sum(_value)) / nullif(_everyone - _size, 0), 0), 5) AS _lead
    FROM _strengths ANTI JOIN (SELECT _lemma FROM _words WHERE list_contains(_targets(headword), _word)) USING (_lemma)
    WHERE NOT list_contains(_targets(headword), _lemma) GROUP BY _sense_id, _lemma, _size, _everyone),
_best AS (FROM _leads QUALIFY row_number() OVER (PARTITION BY _sense_id ORDER BY _lead DESC, _lemma) <= 8)
SELECT _sense_id AS sense_id, string_agg(_as_written(_lemma), ', ' ORDER BY _lead DESC, _lemma) AS words FROM _best GROUP BY _sense_id;

-- How well a line would serve in a dictionary, from 0 to 1: a whole sentence of 8 to 25 words, with
-- no stray quotation mark or bracket and little but words, that does not lean on the one before.
CREATE OR REPLACE TEMP MACRO _as_example(_text) AS
    least(1, len(string_split(_text, ' ')) / 8, sqrt(25 / len(string_split(_text, ' '))))
    * CASE WHEN regexp_matches(_text, '^[\p{Pi}\p{Pf}"''„¿¡—]* ?[\p{Lu}\p{Lo}].*[.!?。؟।][\p{Pi}\p{Pf}"'']*$') THEN 1 ELSE 0.6 END
    * CASE WHEN len(regexp_extract_all(_text, '["“”„«»()]')) % 2 = 0 THEN 1 ELSE 0.9 END
    * pow(0.93, len(regexp_extract_all(_text, '[\pN\pS;:_*/\[\]()—]+|--|\p{Lu}{2,}')))
    * CASE WHEN regexp_matches(_text, '^\W*(And|But|Or|For|So|Yet|Nor|Then|Thus) ') THEN 0.9 ELSE 1 END;
