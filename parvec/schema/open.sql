-- Opens a parvec store in any DuckDB client, version 2.0.1 or later:
--
--     SET VARIABLE parvec_store = '/path/to/the/store';
--     .read /path/to/the/store/open.sql
--
-- Everything that it makes is temporary. Run it again to see later commits.
-- Names that start with an underscore are private.

SET VARIABLE _folder = regexp_replace(
    coalesce(getvariable('parvec_store'), error('first: SET VARIABLE parvec_store = ''the folder''')),
    '([\[*?])', '[\1]', 'g');
SET VARIABLE _manifest = (SELECT content FROM read_text(getvariable('_folder') || '/manifest.json'));
SET VARIABLE _manifest = CASE
    WHEN (getvariable('_manifest') ->> 'format') IN ('1', '2', '3') THEN getvariable('_manifest')
    ELSE error('no parvec store of format 1 to 3 is in ' || getvariable('parvec_store')) END;
SET VARIABLE _label_steps = (SELECT content FROM read_text(getvariable('_folder') || '/labels/labels.jso[n]'));
SET VARIABLE _held = '[]';

-- Only parvec reads a store's `excerpts`. Here every sentence comes from Parquet.
CREATE OR REPLACE TEMP MACRO _excerpt(_sentence) AS NULL::VARCHAR;

-- In parvec, \w, \d and \b in a pattern know every alphabet. Here they are ASCII.
CREATE OR REPLACE TEMP MACRO _full_match(_typed, _regex) AS regexp_full_match(_typed, _regex);
