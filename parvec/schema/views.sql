-- Inside macros every column has a name that starts with an underscore. Arguments are pasted in as
-- text, so an ordinary name could capture a column of the caller's.

CREATE OR REPLACE TEMP VIEW _vectors AS
SELECT v.target AS _target, v.context_id AS _context, v._file, (v._file::BIGINT << 24) + v._position AS _row,
    v.reliable AS _reliable, v.rest AS _rest, v.fillers AS _fillers, v.pmis AS _pmis
FROM _read('vectors') v WHERE NOT _is_hidden(_position_of(v.context_id));

CREATE OR REPLACE TEMP VIEW _words AS
SELECT word AS _word, count AS _count, logprior AS _logprior, lemma AS _lemma, lemmas AS _lemmas,
    quota AS _quota
FROM _read('words');

-- The empty second half supplies the column `written` for a store of format 1, which lacks it.
CREATE OR REPLACE TEMP VIEW _spelt_words AS
SELECT word AS _word, count AS _count, logprior AS _logprior, lemma AS _lemma,
    coalesce(written, word) AS _written, written IS NULL AS _is_unread
FROM (FROM _read('words') UNION ALL BY NAME SELECT NULL::VARCHAR AS written WHERE false);

-- A word as the corpus usually writes it; any other text as it is.
CREATE OR REPLACE TEMP MACRO _as_written(_name) AS coalesce(
    (SELECT _spelling FROM (SELECT _word AS _spelt, _written AS _spelling FROM _spelt_words) WHERE _spelt = _name), _name);

-- A model proposes no phrase that it did not find in the corpus.
CREATE OR REPLACE TEMP MACRO _is_in_corpus(_name) AS contains(_name, ' ') OR _name IN (SELECT _word FROM _words WHERE _count > 0);

CREATE OR REPLACE TEMP VIEW _sentences AS
SELECT sentence_id AS _sentence, document_id AS _document, first_token AS _first, last_token AS _last,
    text AS _text, words AS _tokens
FROM _read('sentences') WHERE NOT _is_hidden(first_token);

CREATE OR REPLACE TEMP MACRO _located(_name) AS TABLE
SELECT target AS _target, context_id AS _context, sentence_id AS _sentence, document_id AS _document,
    char_start AS _start, char_end AS _end, lemma AS _lemma, pos AS _pos
FROM _read(_name) WHERE NOT _is_hidden(_position_of(context_id));
