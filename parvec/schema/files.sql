-- The files of one commit. `_held` lists any that this reader made but could not save.
CREATE OR REPLACE TEMP TABLE _files AS
WITH _lists AS (
    SELECT _saved, from_json(_json, '[{"name": "VARCHAR", "table": "VARCHAR", "first": "VARCHAR", "last": "VARCHAR"}]') AS _list
    FROM (VALUES (true, getvariable('_manifest') -> 'files'), (false, getvariable('_held'))) t(_saved, _json))
SELECT f."table" AS _table, f.first AS _first, f.last AS _last,
    CASE WHEN NOT _saved THEN f.name
        WHEN regexp_full_match(f.name, '[a-z]+-[0-9a-f]+\.[a-z]+') THEN getvariable('_folder') || '/data/' || f.name
        ELSE error('the manifest lists a file outside the store') END AS _path,
    (row_number() OVER (PARTITION BY f."table" ORDER BY NOT _saved, _place) - 1)::UBIGINT AS _file
FROM (SELECT _saved, unnest(_list) AS f, unnest(range(len(_list))) AS _place FROM _lists);

SET VARIABLE _paths = (
    SELECT map(list(_table), list(_paths))
    FROM (SELECT _table, list(_path ORDER BY _file) AS _paths FROM _files GROUP BY _table));

-- The overstated sizes keep the big tables on the probe side of every join, so that the join's keys
-- decide which files and row groups are read at all.
CREATE OR REPLACE TEMP MACRO _read(_name) AS TABLE
SELECT *, file_index AS _file, file_row_number AS _position FROM read_parquet(
    getvariable('_paths')[_name], hive_partitioning := false, explicit_cardinality := CASE _name
        WHEN 'sentences' THEN 1e9 WHEN 'vectors' THEN 1e8 WHEN 'occurrences' THEN 1e7 ELSE 1e5 END::UBIGINT);

CREATE OR REPLACE TEMP TABLE _fillers AS
SELECT filler AS _filler, word AS _word, logprior AS _logprior, lemma AS _lemma
FROM _read('fillers') WHERE logprior IS NOT NULL;

-- Default settings, by kind of model. docs/quality.md says how they were chosen.
SET VARIABLE _neural = coalesce((getvariable('_manifest') ->> '$.model.kind') = 'masked', false);
SET VARIABLE _tokens = (getvariable('_manifest') ->> '$.model.tokens')::BIGINT;
SET VARIABLE _weights = CASE WHEN getvariable('_neural') THEN 'cond' ELSE 'ppmi' END;
SET VARIABLE _shift = CASE  -- a small corpus has few high PMIs to spare
    WHEN getvariable('_neural') OR getvariable('_tokens') < 5e6 THEN 0 WHEN getvariable('_tokens') < 2e7 THEN 1 ELSE 2 END;
SET VARIABLE _sharpen = CASE WHEN getvariable('_neural') THEN 2 ELSE 0.75 END::DOUBLE;
SET VARIABLE _reliable = false;
SET VARIABLE _blend = {corpus: 0.5, masked: 0.75, echo: 0.25, likeness: 4, closeness: 30};
SET VARIABLE _clusters = from_json(coalesce(getvariable('_manifest') -> '$.trained.clusters', '{"weights": "ppmi"}'),
    '{"weights": "VARCHAR", "shift": "DOUBLE", "keep_target": "BOOLEAN"}');

-- A session keeps one headword's `_weights`, `_norms` and `_dropped` forms in memory.
CREATE OR REPLACE TEMP TABLE _hot_weights (_row BIGINT, _filler INTEGER, _weight FLOAT);
CREATE OR REPLACE TEMP TABLE _hot_norms (_row BIGINT, _context BIGINT, _norm DOUBLE);
CREATE OR REPLACE TEMP TABLE _hot_dropped (_filler INTEGER, _word VARCHAR);

-- Lets DuckDB add up by filler and by context in plain arrays.
SET perfect_ht_threshold = 18;
