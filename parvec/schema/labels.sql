-- People's labels, from the variable `_label_steps`, which lists every step. An entry of format 2
-- has no `kind` and no `sense_id`, and its name stands for its sense.

CREATE OR REPLACE TEMP VIEW _label_steps AS
SELECT unnest(range(1, len(_list) + 1)) AS _step, unnest(_list) AS _taken
FROM (SELECT from_json(coalesce(getvariable('_label_steps'), '{"steps": []}')::JSON -> 'steps',
    '[{"by": "VARCHAR", "at": "TIMESTAMP", "undone": "BOOLEAN", "entries": [{"kind": "VARCHAR", "headword": "VARCHAR",
        "sense_id": "VARCHAR", "into": "VARCHAR", "name": "VARCHAR", "gloss": "VARCHAR", "lines": ["BIGINT"],
        "by_rule": "BOOLEAN", "how": "VARCHAR"}]}]') AS _list);

CREATE OR REPLACE TEMP VIEW steps AS
SELECT _step AS step, _taken.by AS taken_by, _taken.at AS taken_at, _taken.undone AS undone,
    list_sort(list_distinct(list_transform(_taken.entries, lambda _entry: _entry.headword))) AS headwords
FROM _label_steps WHERE _taken.by IS NOT NULL ORDER BY _step;
COMMENT ON VIEW steps IS 'A row for each change that a person made to senses or labels; UNDO and REDO take its number';

CREATE OR REPLACE TEMP VIEW labels AS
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
        SELECT unnest(lines) AS _context, headword, _sense AS _given, _turn, _step, _by, _at, coalesce(by_rule, how = 'rule') AS _by_rule
        FROM _entries WHERE kind = 'labels' OR how IN ('line', 'rule'))
    QUALIFY row_number() OVER (PARTITION BY headword, _context ORDER BY _turn DESC) = 1)
SELECT _context AS context_id, headword, _name AS name, _at AS labelled_at, _by AS labelled_by, _by_rule AS by_rule,
    _gloss AS gloss, _sense AS sense_id, _step AS step
FROM _latest JOIN _merged USING (headword, _given) JOIN _named USING (headword, _sense) ORDER BY headword, _context;
COMMENT ON VIEW labels IS 'A row for each line that a person labelled; never a guess';
