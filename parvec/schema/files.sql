-- The files of one commit. `_held` lists any that this reader made but could not save.
CREATE OR REPLACE TEMP TABLE _files AS
WITH _lists AS (
    SELECT _saved, from_json(_json, '[{"name": "VARCHAR", "table": "VARCHAR", "part": "VARCHAR", "first": "VARCHAR", "last": "VARCHAR"}]') AS _list
    FROM (VALUES (true, getvariable('_manifest') -> 'files'), (false, getvariable('_held'))) t(_saved, _json))
SELECT f."table" AS _table, f.first AS _first, f.last AS _last, coalesce(f.part = '{DRAWN}', false) AS _is_drawn,
    CASE WHEN NOT _saved THEN f.name
        WHEN regexp_full_match(f.name, '[a-z]+-[0-9a-f]+\.[a-z]+') THEN getvariable('_folder') || '/data/' || f.name
        ELSE error('the manifest lists a file outside the store') END AS _path,
    (row_number() OVER (PARTITION BY f."table" ORDER BY NOT _saved, _place) - 1)::UBIGINT AS _file
FROM (SELECT _saved, unnest(_list) AS f, unnest(range(len(_list))) AS _place FROM _lists);

SET VARIABLE _paths = (
    SELECT map(list(_table), list(_paths))
    FROM (SELECT _table, list(_path ORDER BY _file) AS _paths FROM _files GROUP BY _table));

-- For more sentences than this, a scan of Parquet is quicker than reading `excerpts` one by one.
SET VARIABLE _most_excerpts = (
    SELECT coalesce(sum(f.rows) FILTER (f."table" = '{EXCERPTS}'), 0) // 100
    FROM unnest(from_json(getvariable('_manifest') -> 'files', '[{"table": "VARCHAR", "rows": "BIGINT"}]')) t(f));

-- The overstated sizes keep the big tables on the probe side of every join, so that the join's keys
-- decide which files and row groups are read at all.
CREATE OR REPLACE TEMP MACRO _read(_name) AS TABLE
SELECT *, file_index AS _file, file_row_number AS _position FROM read_parquet(
    getvariable('_paths')[_name], hive_partitioning := false, explicit_cardinality := CASE _name
        WHEN 'sentences' THEN 1e9 WHEN 'vectors' THEN 1e8 WHEN 'occurrences' THEN 1e7 ELSE 1e5 END::UBIGINT);

-- For a table that a store may lack. DuckDB cannot read an empty list of files, so it takes no row of another.
CREATE OR REPLACE TEMP MACRO _read_any(_wanted) AS TABLE
FROM _read(CASE WHEN getvariable('_paths')[_wanted] IS NULL THEN 'clusters' ELSE _wanted END)
WHERE getvariable('_paths')[_wanted] IS NOT NULL;

CREATE OR REPLACE TEMP VIEW _gaps AS
SELECT first_token AS _first, first_token + tokens AS _end, is_purged AS _is_purged
FROM (FROM _read_any('gaps') UNION ALL BY NAME
    SELECT 0::BIGINT AS first_token, 0::BIGINT AS tokens, false AS is_purged WHERE false);

-- Where each run of removed tokens that files still hold starts and ends, in order; NULL if none.
SET VARIABLE _edges = (SELECT list_sort(flatten(list([_first, _end]))) FROM _gaps WHERE NOT _is_purged);
SET VARIABLE _strides = list_transform(
    range(floor(log2(coalesce(len(getvariable('_edges')), 1)))::BIGINT, -1, -1), lambda _power: 1::BIGINT << _power);

-- A binary search: an odd number of edges lie at or before a removed token. It is a filter and
-- not a join, so that other filters still reach the files, and it vanishes if nothing is hidden.
CREATE OR REPLACE TEMP MACRO _is_hidden(_token) AS CASE
    WHEN getvariable('_edges') IS NULL THEN false
    WHEN _token < getvariable('_edges')[1] OR _token >= getvariable('_edges')[-1] THEN false
    ELSE list_reduce(getvariable('_strides'), lambda _passed, _stride: CASE
        WHEN getvariable('_edges')[_passed + _stride] <= _token THEN _passed + _stride ELSE _passed END, 0::BIGINT) % 2 = 1 END;

CREATE OR REPLACE TEMP TABLE _fillers AS
SELECT filler AS _filler, word AS _word, logprior AS _logprior, lemma AS _lemma
FROM _read('fillers') WHERE logprior IS NOT NULL;

-- Lets DuckDB add up by filler and by context in plain arrays.
SET perfect_ht_threshold = 18;
