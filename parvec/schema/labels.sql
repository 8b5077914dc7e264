-- People's labels. `_label_steps` lists every step, so this script is run again when they change.

CREATE OR REPLACE TEMP TABLE _label_entries AS
SELECT row_number() OVER (ORDER BY _step, _place) AS _turn, s.by AS _by, s.at::TIMESTAMP AS _at, e.headword AS _headword,
    e.is_lemma AS _is_lemma, e.targets AS _forms, e.name AS _name, e.gloss AS _gloss, e.how AS _how, e.lines AS _ids
FROM (
    SELECT _step, s, unnest(s.entries) AS e, unnest(range(len(s.entries))) AS _place
    FROM (SELECT unnest(_list) AS s, unnest(range(len(_list))) AS _step FROM (
        SELECT from_json(coalesce(getvariable('_label_steps'), '{"steps": []}')::JSON -> 'steps',
            '[{"by": "VARCHAR", "at": "VARCHAR", "undone": "BOOLEAN",
            "entries": [{"headword": "VARCHAR", "is_lemma": "BOOLEAN", "targets": ["VARCHAR"], "name": "VARCHAR",
                "gloss": "VARCHAR", "how": "VARCHAR", "lines": ["BIGINT"]}]}]') AS _list))
    WHERE NOT s.undone);

-- A line has the name that it was given last. `_how` is 'line', 'rule', or 'sense' if it came with a cluster.
CREATE OR REPLACE TEMP TABLE _labels AS
FROM (
    FROM (SELECT unnest(_ids) AS _context, * EXCLUDE (_ids, _gloss) FROM _label_entries)
    QUALIFY row_number() OVER (PARTITION BY _context ORDER BY _turn DESC) = 1)
WHERE _name IS NOT NULL;

CREATE OR REPLACE TEMP VIEW labels AS
SELECT _context AS context_id, _headword AS headword, _name AS name, _at AS labelled_at, _by AS labelled_by,
    _how = 'rule' AS by_rule, _gloss AS gloss
FROM _labels LEFT JOIN (
    SELECT s._forms, _name, nullif(arg_max(_gloss, _turn), '') AS _gloss
    FROM (SELECT DISTINCT _forms, _name FROM _labels) s JOIN _label_entries e USING (_name)
    WHERE _gloss IS NOT NULL AND list_has_any(s._forms, e._forms) GROUP BY ALL) USING (_forms, _name)
WHERE _how <> 'sense' ORDER BY _headword, _context;
COMMENT ON VIEW labels IS 'A row for each line that a person labelled; never a guess';

-- The senses of the labelled words that this session has asked about. The engine works them out.
CREATE OR REPLACE TEMP TABLE _guesses (
    _target VARCHAR, _k INTEGER, _context_id BIGINT, _sense INTEGER, _typicality FLOAT, _fits BOOLEAN, _founder BOOLEAN,
    _name VARCHAR, _confidence DOUBLE, _origin VARCHAR, _gloss VARCHAR, _accuracy DOUBLE);
