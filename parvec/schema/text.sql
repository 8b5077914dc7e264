CREATE OR REPLACE TEMP VIEW sentences AS
SELECT _sentence AS sentence_id, _document AS document_id, _text AS text FROM _sentences;
COMMENT ON VIEW sentences IS 'The text, in reading order';

CREATE OR REPLACE TEMP VIEW words AS
SELECT _word AS word, _count AS count, _logprior AS logprior, _lemma AS lemma, _written AS written FROM _spelt_words;
COMMENT ON VIEW words IS 'Every word of the corpus or the model';

-- All vectors, joined so that a filter on the target reaches the list of files and prunes it.
CREATE OR REPLACE TEMP VIEW _indexed_vectors AS
FROM _vectors JOIN (
    SELECT _file, _target
    FROM (SELECT _word AS _target FROM _words UNION SELECT _target FROM _located('extras'))
    JOIN _files ON _table = 'vectors' AND _target BETWEEN _first AND _last
) USING (_file, _target);

CREATE OR REPLACE TEMP VIEW _encodings AS
SELECT target AS _target, context_id AS _context, pos AS _pos, embedding AS _embedding, _file
FROM (FROM _read_any('encodings') UNION ALL BY NAME
    SELECT NULL::BIGINT AS context_id, NULL::VARCHAR AS pos, NULL::TINYINT[] AS embedding WHERE false);

-- Those of some targets. No other file is opened.
CREATE OR REPLACE TEMP MACRO _encoded(_wanted) AS TABLE
FROM _encodings JOIN (
    SELECT DISTINCT f._file, t._target FROM (SELECT unnest(_wanted) AS _target) t
    JOIN _files f ON f._table = 'encodings' AND t._target BETWEEN f._first AND f._last
) USING (_file, _target);

-- A tag of the input or of a tagger comes before the encoder's.
CREATE OR REPLACE TEMP MACRO _tag_of(_given, _guessed) AS coalesce(_given, _guessed)::VARCHAR COLLATE NOCASE;

CREATE OR REPLACE TEMP VIEW contexts AS
SELECT o._context AS context_id, o._target AS target, o._sentence AS sentence_id,
    o._start AS char_start, o._end AS char_end, coalesce(o._lemma, w._lemmas[1], o._target) AS lemma,
    _tag_of(o._pos, e._pos) AS pos, v._context IS NOT NULL AS has_vector
FROM (FROM _located('occurrences') UNION ALL FROM _located('extras')) o
LEFT JOIN _words w ON w._word = o._target
LEFT JOIN _encodings e ON e._target = o._target AND e._context = o._context
LEFT JOIN _indexed_vectors v ON v._target = o._target AND v._context = o._context;
COMMENT ON VIEW contexts IS 'A row for every occurrence of a word, and of a phrase that has vectors';

CREATE OR REPLACE TEMP MACRO _unpacked(_vectors_table) AS TABLE
SELECT _context, _target, _word, (_nats(_steps) + _logprior)::FLOAT AS _logprob
FROM (SELECT _context, _target, unnest(_fillers) AS _filler, unnest(_pmis) AS _steps FROM query_table(_vectors_table))
JOIN _fillers USING (_filler);

CREATE OR REPLACE TEMP MACRO _entries(_wanted) AS TABLE WITH _some AS (FROM _stored(_wanted, drawn := true)) FROM _unpacked('_some');

CREATE OR REPLACE TEMP VIEW substitutes AS
SELECT _context AS context_id, _word AS word, _logprob AS logprob, _target AS target FROM _unpacked('_indexed_vectors');
COMMENT ON VIEW substitutes IS 'The stored vectors, a row a filler';

-- Dictionaries have the lemma of some forms in an old spelling, and that of others in the new.
CREATE OR REPLACE TEMP MACRO _spellings(_name) AS [_name, replace(_name, 'ß', 'ss'), replace(_name, 'ss', 'ß')];

-- Much quicker than `list_has_any`.
CREATE OR REPLACE TEMP MACRO _lists_lemma(_list, _name) AS list_contains(_list, _name)
    OR list_contains(_list, _spellings(_name)[2]) OR list_contains(_list, _spellings(_name)[3]);

CREATE OR REPLACE TEMP MACRO _is_lemma(_name) AS EXISTS (FROM _words WHERE _lists_lemma(_lemmas, _name));

-- The word itself if it is some word's lemma, else its own lemma.
CREATE OR REPLACE TEMP MACRO _as_lemma(_typed) AS CASE
    WHEN _is_lemma(_typed) THEN _typed ELSE coalesce((SELECT _lemmas[1] FROM _words WHERE _word = _typed), _typed) END;

-- A line that has no lemma of its own counts for each that its word can have.
CREATE OR REPLACE TEMP MACRO _counts_for(_own, _name) AS _own IS NULL OR list_contains(_spellings(_name), _own);

-- The words that may be forms of a lemma, each with the `_others` that it may be a form of.
CREATE OR REPLACE TEMP MACRO _forms_of(_name) AS TABLE
WITH _forms AS MATERIALIZED (
    FROM _words WHERE _count > 0 AND (_lists_lemma(_lemmas, _name) OR _word = _name)),
_lemmas_too AS (SELECT DISTINCT _word FROM _forms SEMI JOIN (SELECT unnest(_lemmas) AS _word FROM _words) USING (_word))
SELECT _word, list_sort(list_distinct(list_filter(
    list_append(_lemmas, t._word), lambda _each: NOT _counts_for(_each, _name)))) AS _others
FROM _forms LEFT JOIN _lemmas_too t USING (_word) ORDER BY _word;

-- How many lines of each of some words are surely of a lemma, surely not, and `_open` to doubt.
CREATE OR REPLACE TEMP MACRO _lines_of_forms(_name, _forms) AS TABLE
SELECT _target, count(_lemma) FILTER (_counts_for(_lemma, _name)) AS _sure,
    count(*) FILTER (NOT _counts_for(_lemma, _name)) AS _foreign, count(*) - count(_lemma) AS _open
FROM _located('occurrences') SEMI JOIN (SELECT unnest(_forms) AS _target) USING (_target) GROUP BY _target;

CREATE OR REPLACE TEMP MACRO _spelt_like(_typed) AS TABLE
SELECT _word FROM _words WHERE _count > 0 AND abs(length(_word) - length(_typed)) < 3
ORDER BY damerau_levenshtein(lower(_word), lower(_typed)), _count DESC LIMIT 1;

CREATE OR REPLACE TEMP VIEW _embeddings AS
SELECT e.model AS _model, e.run AS _run, e.role AS _role, e.word AS _word, e.vector AS _vector FROM _read('embeddings') e;

-- The sentence of a context, and its target.
CREATE OR REPLACE TEMP MACRO _context_of(_id) AS TABLE
SELECT array_to_string(_tokens[_at + 1 : _at + _length], ' ') AS _target, _sentence, _text, _tokens, _at, _length
FROM (
    SELECT *, _position_of(_id) - _first AS _at, _length_of(_id) AS _length FROM _sentences
    WHERE _first <= _position_of(_id) AND _last >= _position_of(_id) + _length_of(_id) - 1)
UNION ALL
SELECT _target, NULL, NULL, NULL, NULL, NULL FROM _located('extras') WHERE _context = _id AND _sentence IS NULL;

-- The same for many ids, with their targets alone.
CREATE OR REPLACE TEMP MACRO _forms_at(_ids) AS TABLE
SELECT _context, array_to_string(
    _tokens[_position_of(_context) - _first + 1 : _position_of(_context) - _first + _length_of(_context)], ' ') AS _target
FROM (SELECT DISTINCT unnest(_ids) AS _context)
JOIN _sentences ON _position_of(_context) >= _first AND _position_of(_context) + _length_of(_context) - 1 <= _last;

CREATE OR REPLACE TEMP MACRO subvec(id) AS (
    SELECT list({word: _word, logprob: _logprob} ORDER BY _logprob DESC, _word)
    FROM _entries((SELECT list(_target) FROM _context_of(id))) WHERE _context = id);
COMMENT ON MACRO subvec IS 'The stored vector of a context, best filler first; NULL if it has none. Example: subvec(12)';

-- Every occurrence of a headword. A phrase is where each of its words follows in one sentence.
CREATE OR REPLACE TEMP MACRO _occurrences(headword) AS TABLE
WITH _wanted AS (SELECT DISTINCT unnest(_targets(headword)) AS _target),
_parts AS (
    SELECT _target AS _phrase, len(_words) AS _length, unnest(_words) AS _target, unnest(range(len(_words))) AS _offset
    FROM (SELECT _target, string_split(_target, ' ') AS _words FROM _wanted WHERE contains(_target, ' ')))
FROM _located('occurrences') SEMI JOIN (FROM _wanted WHERE NOT contains(_target, ' ')) USING (_target)
UNION ALL
FROM _located('extras') SEMI JOIN _wanted USING (_target) WHERE _sentence IS NULL
UNION ALL
SELECT _phrase, _id_of(_context - _offset, _length), _sentence, _document,
    min(_start), max(_end), NULL, NULL
FROM _located('occurrences') JOIN _parts USING (_target)
GROUP BY _phrase, _length, _context - _offset, _sentence, _document HAVING count(*) = _length;

-- What WHERE, BY and SHOW can see. Reading the sentences is most of the work, so it is optional.
-- With `_of`, only the lines that count for that lemma.
CREATE OR REPLACE TEMP MACRO _lines(headword, _with_text, among := NULL, _of := NULL) AS TABLE
SELECT o._context AS context_id, left(s._text, o._start) AS before,
    coalesce(s._text[o._start + 1 : o._end], o._target) AS target, s._text[o._end + 1 :] AS after,
    coalesce(o._lemma, _of, w._lemmas[1], o._target) AS lemma, _tag_of(o._pos, e._pos) AS pos, o._sentence AS sentence_id, d.*
FROM (FROM _occurrences(headword) WHERE _is_among(_context, among) AND (_of IS NULL OR _counts_for(_lemma, _of))) o
LEFT JOIN (FROM _words WHERE list_contains(_targets(headword), _word)) w ON w._word = o._target
LEFT JOIN _encoded(_targets(headword)) e ON e._context = o._context
LEFT JOIN (FROM _sentences WHERE _with_text) s ON s._sentence = o._sentence
LEFT JOIN documents d ON d.document_id = o._document;

