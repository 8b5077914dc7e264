CREATE OR REPLACE TEMP MACRO _glosses(headword) AS TABLE
SELECT _name, nullif(arg_max(_gloss, _turn), '') AS _gloss FROM _label_entries
WHERE _gloss IS NOT NULL AND list_has_any(_forms, _targets(headword)) GROUP BY _name;

-- The labelled ones of a table of lines. Each that `teaches` needs a vector, and a rule may match any number.
CREATE OR REPLACE TEMP MACRO _labelled(_lines_table) AS TABLE
SELECT context_id, _name AS name, _how AS how, min(_turn) OVER (PARTITION BY _name) AS turn,
    row_number() OVER (PARTITION BY _name, _how ORDER BY _lot(context_id, sentence_id), context_id) <= 300 AS teaches
FROM query_table(_lines_table) JOIN _labels ON _context = context_id;

-- A sample of a table of lines, joined by those that a person labelled: all that were picked one by
-- one, and a sample of a rule's. These stand only for their own kind, so they do not skew a share.
CREATE OR REPLACE TEMP MACRO _with_labelled(_sample_table, _lines_table) AS TABLE
WITH _marked AS (
    SELECT context_id, document_id, bucket, reference, _name, _how,
        context_id IN (SELECT context_id FROM query_table(_sample_table)) OR coalesce(_how = 'line' OR (_how = 'rule' AND (
            row_number() OVER (PARTITION BY _name, _how ORDER BY _lot(context_id, sentence_id), context_id) <= 300
            OR row_number() OVER (PARTITION BY _name, _how, bucket, reference ORDER BY _lot(context_id, sentence_id), context_id) <= 10
        )), false) AS _is_taken
    FROM query_table(_lines_table) LEFT JOIN (FROM _labels WHERE _how <> 'sense') ON _context = context_id)
SELECT context_id, document_id, bucket, reference, count(*) OVER _kind / sum(_is_taken::INTEGER) OVER _kind AS weight
FROM _marked WINDOW _kind AS (PARTITION BY bucket, reference, _name, _how) QUALIFY _is_taken;

CREATE OR REPLACE TEMP MACRO _labels_with_text(_all_forms) AS TABLE
FROM labels LEFT JOIN (
    SELECT context_id, before, target, after
    FROM _lines(_all_forms, true, among := (SELECT coalesce(list(context_id), []) FROM labels))) USING (context_id)
ORDER BY headword, name, context_id;

-- What a table of labels is compared with: for each id that is a line, its word, label and past names.
CREATE OR REPLACE TEMP MACRO _label_states(_wanted) AS TABLE
WITH _asked AS MATERIALIZED (SELECT DISTINCT unnest(_wanted) AS _context),
_found AS (
    SELECT _context, array_to_string(
        _tokens[_position_of(_context) - _first + 1 : _position_of(_context) - _first + _length_of(_context)], ' ') AS _form
    FROM _asked JOIN _sentences ON _position_of(_context) >= _first AND _position_of(_context) + _length_of(_context) - 1 <= _last
    UNION ALL SELECT _context, _target FROM _located('extras') SEMI JOIN _asked USING (_context) WHERE _sentence IS NULL),
_usual AS (
    SELECT _form, arg_max(_headword, _turn) AS _headword, arg_max(_is_lemma, _turn) AS _is_lemma
    FROM _label_entries, unnest(_forms) t(_form) GROUP BY _form),
_past AS (SELECT _context, list(DISTINCT _name) AS _names FROM _label_entries, unnest(_ids) t(_context) WHERE _name NOT NULL GROUP BY _context)
SELECT _context, _form, coalesce(l._headword, u._headword, _form), coalesce(l._is_lemma, u._is_lemma, false), _name, _how, _by,
    coalesce(_names, [])
FROM _found LEFT JOIN _labels l USING (_context) LEFT JOIN _usual u USING (_form) LEFT JOIN _past USING (_context);
