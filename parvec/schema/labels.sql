-- People's labels, from the variable `_label_steps`, which lists every step. An entry of format 2
-- has no `kind` and no `sense_id`, and its name stands for its sense.

CREATE OR REPLACE TEMP VIEW _label_steps AS
SELECT unnest(range(1, len(_list) + 1)) AS _step, unnest(_list) AS _taken
FROM (SELECT from_json(coalesce(getvariable('_label_steps'), '{"steps": []}')::JSON -> 'steps',
    '[{"by": "VARCHAR", "at": "TIMESTAMP", "undone": "BOOLEAN", "entries": [{"kind": "VARCHAR", "headword": "VARCHAR",
        "sense_id": "VARCHAR", "into": "VARCHAR", "name": "VARCHAR", "gloss": "VARCHAR", "lines": ["BIGINT"],
        "by_rule": "BOOLEAN", "how": "VARCHAR"}],
        "anchors": [{"line": "BIGINT", "source": "VARCHAR", "text": "VARCHAR", "start": "INTEGER", "end": "INTEGER"}]}]') AS _list);

-- The steps know a line by the id that it had then.
CREATE OR REPLACE TEMP VIEW _moves AS
SELECT context_id AS _given_id, "now" AS _now
FROM (FROM _read_any('moves') UNION ALL BY NAME SELECT 0::BIGINT AS context_id, 0::BIGINT AS "now" WHERE false);

-- Those of a table's `_context`s whose text has been removed.
CREATE OR REPLACE TEMP MACRO _lost(_table) AS TABLE
SELECT _context FROM query_table(_table) JOIN _gaps ON _position_of(_context) >= _first AND _position_of(_context) < _end;

CREATE OR REPLACE TEMP VIEW steps AS
SELECT _step AS step, _taken.by AS taken_by, _taken.at AS taken_at, _taken.undone AS undone,
    list_sort(list_distinct(list_transform(_taken.entries, lambda _entry: _entry.headword))) AS headwords
FROM _label_steps WHERE _taken.by IS NOT NULL ORDER BY _step;
COMMENT ON VIEW steps IS 'A row for each change that a person made to senses or labels; UNDO and REDO take its number';

CREATE OR REPLACE TEMP VIEW _all_labels AS
WITH RECURSIVE _entries AS MATERIALIZED (
    SELECT (_step << 32) + _place AS _turn, _step, _by, _at, e.*, coalesce(e.sense_id, e.name) AS _sense
    FROM (
        SELECT _step, _taken.by AS _by, _taken.at AS _at, unnest(_taken.entries) AS e, unnest(range(len(_taken.entries))) AS _place
        FROM _label_steps WHERE NOT _taken.undone)),
_merges AS (SELECT headword, _sense, arg_max("into", _turn) AS _into FROM _entries WHERE kind = 'merge' GROUP BY ALL),
_merged AS (
    SELECT DISTINCT headword, _sense AS _given, _sense FROM _entries
    UNION SELECT headword, _given, _into FROM _merged JOIN _merges USING (headword, _sense)),
_named AS (
    SELECT headword, _sense, nullif(arg_max(gloss, _turn), '') AS _gloss,
        nullif(coalesce(arg_max(name, _turn) FILTER (kind = 'naming'), arg_max(name, _turn)), '') AS _name
    FROM _entries ANTI JOIN _merges USING (headword, _sense) GROUP BY ALL),
_latest AS (
    FROM (
        SELECT *, coalesce(_now, _given_id) AS _context FROM (
            SELECT unnest(lines) AS _given_id, headword, _sense AS _given, _turn, _step, _by, _at, coalesce(by_rule, how = 'rule') AS _by_rule
            FROM _entries WHERE kind = 'labels' OR how IN ('line', 'rule'))
        LEFT JOIN _moves USING (_given_id))
    QUALIFY row_number() OVER (PARTITION BY headword, _context ORDER BY _turn DESC) = 1)
SELECT _context AS context_id, headword, _name AS name, _at AS labelled_at, _by AS labelled_by, _by_rule AS by_rule,
    _gloss AS gloss, _sense AS sense_id, _step AS step, _given_id, _context IN (FROM _lost('_latest')) AS _is_lost
FROM _latest JOIN _merged USING (headword, _given) JOIN _named USING (headword, _sense);

CREATE OR REPLACE TEMP VIEW labels AS
SELECT * EXCLUDE (_given_id, _is_lost) FROM _all_labels WHERE NOT _is_lost ORDER BY headword, context_id;
COMMENT ON VIEW labels IS 'A row for each line that a person labelled; never a guess';

CREATE OR REPLACE TEMP VIEW lost_labels AS
SELECT l.* EXCLUDE (_given_id, _is_lost), left(a.text, a.start) AS before, a.text[a.start + 1 : a."end"] AS target,
    a.text[a."end" + 1 :] AS after, a.source
FROM _all_labels l LEFT JOIN (SELECT unnest(_taken.anchors, recursive := true) FROM _label_steps) a ON a.line = _given_id
WHERE _is_lost ORDER BY headword, context_id;
COMMENT ON VIEW lost_labels IS 'The labels whose sentences have been removed. Each returns if its sentence does';
