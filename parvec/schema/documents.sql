CREATE OR REPLACE TEMP VIEW documents AS
SELECT * EXCLUDE (_digest, _json, _file, _position) FROM _read('documents');
COMMENT ON VIEW documents IS 'A row a document, with a column for each metadata field';
