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
