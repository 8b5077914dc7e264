-- What the store's encodings mean. The constants are those of parvec/schema/tables.py.

CREATE OR REPLACE TEMP MACRO _nats(_steps) AS _steps::FLOAT / {PMI_STEPS};

-- A phrase's id holds its length above the position of its first token.
CREATE OR REPLACE TEMP MACRO _position_of(_id) AS _id % {PHRASE_STEP};
CREATE OR REPLACE TEMP MACRO _length_of(_id) AS _id // {PHRASE_STEP} + 1;
CREATE OR REPLACE TEMP MACRO _id_of(_position, _length) AS _position + (_length - 1) * {PHRASE_STEP};

CREATE OR REPLACE TEMP MACRO _is_class(_name) AS _name IN {CLASSES};

-- The rule that drops a target's forms: a filler goes if the target's lemma is one of its owners.
CREATE OR REPLACE TEMP MACRO _owners(_word, _lemma) AS [_lemma, _word];
