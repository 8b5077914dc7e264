-- Later files may have further fields, but a field has one type in all of them.
CREATE OR REPLACE TEMP VIEW documents AS
SELECT COLUMNS(lambda name: name NOT IN ('_digest', '_json', '_wording'))
FROM read_parquet(
    getvariable('_paths')['documents'], hive_partitioning := false, union_by_name := true,
    explicit_cardinality := 100000);
COMMENT ON VIEW documents IS 'A row a document, with a column for each metadata field';
