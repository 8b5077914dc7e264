"""The tables of a store, as docs/store.md describes them."""

import pyarrow as pa

FORMAT = 3

# Stand-ins for rare words and numbers, as parvec and word2parvec spell them.
RARE_CLASSES = ("<unk>", "<rw>", "<RW>")
CLASSES = (*RARE_CLASSES, "<num>", "<NUM>")
# A stored PMI is a whole number of these parts of a nat.
PMI_STEPS = 512
# A phrase's id is its first token's position plus this much for each further token.
PHRASE_STEP = 10**12
MAX_PHRASE = 16  # tokens
# The `part` of the files whose contexts a question drew, beyond the store's own sample.
DRAWN = "drawn"

_text, _id, _small, _real = pa.string(), pa.int64(), pa.int32(), pa.float32()
_occurrence = pa.schema(
    {
        "target": _text,
        "context_id": _id,
        "sentence_id": _id,
        "document_id": _id,
        "char_start": _small,
        "char_end": _small,
        "lemma": _text,
        "pos": _text,
    }
)

SCHEMAS: dict[str, pa.Schema] = {
    # Followed by a typed column for each metadata field.
    "documents": pa.schema({"document_id": _id, "source": _text, "_digest": _text, "_json": _text}),
    "sentences": pa.schema(
        {
            "sentence_id": _id,
            "document_id": _id,
            "first_token": _id,
            "last_token": _id,
            "text": _text,
            "words": pa.list_(_text),
        }
    ),
    "occurrences": _occurrence,
    # Contexts that are not single tokens of the text: phrases, and imported rows without text.
    "extras": _occurrence,
    "words": pa.schema(
        {
            "word": _text,
            "count": _id,
            "logprior": pa.float64(),
            "lemma": _text,
            "lemmas": pa.list_(_text),
            "quota": _id,
            "written": _text,  # a store of format 1 lacks it until it is retrained
        }
    ),
    "fillers": pa.schema(
        {"filler": _small, "word": _text, "logprior": pa.float64(), "lemma": _text}
    ),
    # Only with a masked model: the pieces of each of its words.
    "spellings": pa.schema({"word": _text, "pieces": pa.list_(_small)}),
    "vectors": pa.schema(
        {
            "target": _text,
            "context_id": _id,
            "reliable": pa.bool_(),
            "rest": _real,
            "fillers": pa.list_(_small),
            "pmis": pa.list_(_small),
        }
    ),
    "clusters": pa.schema(
        {
            "target": _text,
            "cluster": _small,
            "size": _id,
            "fillers": pa.list_(_small),
            "weights": pa.list_(_real),
        }
    ),
    # What the encoder makes of an occurrence. A file's `part` is the identity of its adapter.
    "encodings": pa.schema(
        {"target": _text, "context_id": _id, "pos": _text, "embedding": pa.list_(pa.int8())}
    ),
    # A headword's senses, and its lines' places in them. `k` is 0, but for a cut into so many.
    "inventory": pa.schema(
        {"headword": _text, "k": _small, "sense_id": _text, "sense": _small, "pos": _text}
        | {"name": _text, "gloss": _text, "excluded": pa.bool_()}
        | {"share": pa.float64(), "lines": _id}
        | {"steps": _text, "basis": _text, "unrecorded": _text}
    ),
    "assignments": pa.schema(
        {"headword": _text, "k": _small, "target": _text, "context_id": _id, "sense_id": _text}
        | {"typicality": _real, "fits": pa.bool_(), "confidence": pa.float64(), "origin": _text}
    ),
    # The file that each run of documents came from: its `name` as it was given, its `path` from the
    # store's folder, and a hash of its absolute path.
    "origins": pa.schema(
        {"first_document": _id, "last_document": _id, "name": _text, "path": _text, "place": _text}
    ),
    # The fields of a document that a person set, beside or over those of its file.
    "corrections": pa.schema({"document_id": _id, "key": _text}),
    # Runs of ids whose text was removed. Files hold their rows until they are purged.
    "gaps": pa.schema(
        {"first_token": _id, "tokens": _id, "sentences": _id}
        | {"is_purged": pa.bool_(), "is_before_model": pa.bool_()}
    ),
    # The id that a line has `now`, where the steps know it by an earlier one.
    "moves": pa.schema({"context_id": _id, "now": _id}),
    "embeddings": pa.schema(
        {"model": _text, "run": _small, "role": _text, "word": _text, "vector": pa.list_(_real)}
    ),
}

# The tables that every store has a file of, if only an empty one.
REQUIRED = (
    *("documents", "sentences", "occurrences", "extras", "words", "fillers"),
    *("vectors", "clusters", "embeddings"),
)
# What a question never changes.
TEXT_TABLES = ("documents", "sentences", "occurrences", "words", "fillers")
# What a new model makes worthless.
FROM_VECTORS = ("vectors", "extras", "clusters")
# Sorted by target, with each file's range of targets in the manifest.
BY_TARGET = ("vectors", "encodings")
# The files that `store/excerpts.py` reads, each with its first sentence's id in the manifest.
EXCERPTS = "excerpts"
# Files of a language model, which SQL never reads.
MODEL_FILES = ("index", "stream", "ngrams", "kenlm", "spellings")
