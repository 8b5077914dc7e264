"""`manifest.json`: what a store holds, and how it was made."""

import json
import re
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

from parvec.errors import ParvecError
from parvec.schema.tables import EXCERPTS, FORMAT, MODEL_FILES, REQUIRED, SCHEMAS
from parvec.store.migration import migrated

MANIFEST = "manifest.json"
DATA = "data"
FILE_NAME = re.compile(r"[a-z]+-[0-9a-f]+\.[a-z]+")
_LARGEST = 2**63 - 1
# The types of the entries of a trained model's options and of a model's details.
_ENTRY_TYPES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("seed", "tokens", "dimensions", "window", "epochs"), (int,)),
    **dict.fromkeys(("context_words", "vocabulary", "iterations"), (int,)),
    **dict.fromkeys(("file", "weights", "engine"), (str,)),
    "k": (int, list),
    "shift": (int, float, NoneType),
    **dict.fromkeys(("keep_target", "reliable"), (bool,)),
}


@dataclass(frozen=True)
class File:
    name: str
    table: str
    size: int
    sha256: str
    rows: int = 0
    part: str = ""  # which ingest, tagger, n-gram order or trained model it belongs to
    first: str | None = None  # the range of targets in a file of vectors; the first id of excerpts
    last: str | None = None


@dataclass(frozen=True)
class Text:
    """How sentences are split into words."""

    language: str = "en"
    tokenized: bool = False
    keep_case: bool = False
    own_tokens: bool = False  # some input came with tokens of its own
    tagged: bool = False  # some input came with lemmas
    rules: int = 3  # the tokeniser's version; a store keeps the one that it was built with


@dataclass(frozen=True)
class Model:
    """How the vectors are made."""

    kind: str  # the name of a `ModelKind`
    fillers: int = 100  # the length of a stored vector
    sees_word: bool = False  # whether the model is shown the word that it replaces
    name: str | None = None
    revision: str | None = None  # a hub model's commit, or the SHA-256 of a file
    order: int | None = None
    min_count: int | None = None  # None if it follows the size of the corpus
    tokens: int = 0  # the size of the corpus that gave the priors
    details: dict[str, Any] = field(default_factory=dict)  # whatever else its kind records


@dataclass(frozen=True)
class Batch:
    """The text of one ingest, and the most vectors that a word gets from it."""

    first_token: int
    tokens: int
    first_sentence: int
    sentences: int
    contexts: int


@dataclass(frozen=True)
class Removed:
    """How many ids belong to text that was taken out. They are never given again."""

    documents: int = 0
    sentences: int = 0
    tokens: int = 0
    hidden: int = 0  # those of the tokens that files still hold
    learnt: int = 0  # those that were in the corpus when the model was built


@dataclass(frozen=True)
class Manifest:
    format: int = FORMAT
    text: Text = Text()
    model: Model | None = None
    batches: list[Batch] = field(default_factory=list)
    trained: dict[str, dict[str, Any]] = field(default_factory=dict)  # each `train`'s options
    files: list[File] = field(default_factory=list)
    retired: list[str] = field(default_factory=list)  # unlisted, but readers may still use them
    removed: Removed = Removed()

    @property
    def next_token(self) -> int:
        return sum(batch.tokens for batch in self.batches)

    @property
    def next_sentence(self) -> int:
        return sum(batch.sentences for batch in self.batches)

    @property
    def next_document(self) -> int:
        return self.rows("documents") + self.removed.documents

    @property
    def tokens(self) -> int:
        return self.next_token - self.removed.tokens

    @property
    def sentences(self) -> int:
        return self.next_sentence - self.removed.sentences

    @property
    def tagger(self) -> str | None:
        """The pipeline that tagged the text, or its start if the work was cut short."""
        return next((file.part for file in self.of("occurrences") if file.part), None)

    def of(self, *tables: str) -> list[File]:
        return [file for file in self.files if file.table in tables]

    def without(self, *tables: str) -> list[File]:
        return [file for file in self.files if file.table not in tables]

    def with_files(self, *files: File) -> "Manifest":
        """With these in place of all the files of their tables."""
        return replace(self, files=[*self.without(*(file.table for file in files)), *files])

    def rows(self, table: str) -> int:
        return sum(file.rows for file in self.of(table))

    def require_text(self) -> None:
        if not self.rows("words"):
            raise ParvecError("the store has no text yet", "run `parvec ingest` with a corpus")

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=1, ensure_ascii=False) + "\n"


def read_manifest(folder: Path) -> Manifest:
    try:
        content = (folder / MANIFEST).read_bytes()
    except (FileNotFoundError, NotADirectoryError) as error:
        raise ParvecError(
            f"there is no parvec store at {folder}",
            "make one with `parvec ingest corpus.txt`, or give another folder with --store",
        ) from error
    try:
        data = json.loads(content)
        if _build(int, data["format"], "format") > FORMAT:
            raise ParvecError(
                f"the store at {folder} has format {data['format']}, "
                f"and this parvec reads up to format {FORMAT}",
                "upgrade parvec",
            )
        manifest: Manifest = _build(Manifest, migrated(data), "the manifest")
        _validate(manifest)
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        why = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ParvecError(
            f"{folder / MANIFEST} is damaged or not parvec's ({why})", "restore it from a copy"
        ) from error
    return manifest


def _build(kind: Any, value: Any, name: str) -> Any:
    """An instance of `kind` from JSON, which must have exactly the declared types."""
    if kind is Any:
        return value
    if isinstance(kind, UnionType):
        return None if value is None else _build(get_args(kind)[0], value, name)
    is_record = hasattr(kind, "__dataclass_fields__")
    _expect(type(value) is (dict if is_record else get_origin(kind) or kind), name, value)
    if is_record:
        return kind(**{f.name: _build(f.type, value[f.name], f.name) for f in fields(kind)})
    if isinstance(value, list):
        return [_build(get_args(kind)[0], item, name) for item in value]
    if isinstance(value, dict):
        return {key: _build(get_args(kind)[1], item, key) for key, item in value.items()}
    _expect(not isinstance(value, int) or 0 <= value <= _LARGEST, name, value)
    return value


def _expect(sound: object, name: str, value: Any) -> None:
    if not sound:
        raise ValueError(f"{name} cannot be {json.dumps(value):.40}")


def _validate_settings(manifest: Manifest) -> None:
    text, model = manifest.text, manifest.model
    _expect(1 <= text.rules <= Text.rules, "rules", text.rules)
    _expect(re.fullmatch("[a-z]{2,3}", text.language), "language", text.language)
    if model:
        _expect(model.order != 0, "order", model.order)
    for entries in (*manifest.trained.values(), model.details if model else {}):
        for name, value in entries.items():
            _expect(type(value) in _ENTRY_TYPES.get(name, (type(value),)), name, value)
    tokens = sentences = 0
    for batch in manifest.batches:
        _expect(batch.first_token == tokens, "first_token", batch.first_token)
        _expect(batch.first_sentence == sentences, "first_sentence", batch.first_sentence)
        _expect(batch.contexts, "contexts", batch.contexts)
        tokens, sentences = tokens + batch.tokens, sentences + batch.sentences
    held = manifest.tokens + manifest.removed.hidden
    _expect(held == manifest.rows("occurrences"), "the sum of tokens", tokens)
    is_sound = manifest.sentences <= manifest.rows("sentences") <= sentences
    _expect(is_sound, "the sum of sentences", sentences)


def _validate(manifest: Manifest) -> None:
    if manifest.format < 1:
        raise ValueError(f"unknown format {manifest.format}")
    names = [file.name for file in manifest.files]
    for name in (*names, *manifest.retired):
        if not FILE_NAME.fullmatch(name):
            raise ValueError(f"{name!r} is not the name of a file in the store")
    if len(set(names)) < len(names):
        raise ValueError("a file is listed twice")
    tables = {file.table for file in manifest.files}
    if odd := (tables - {*MODEL_FILES, *SCHEMAS, EXCERPTS}) | (set(REQUIRED) - tables):
        raise ValueError(f"tables missing or unknown: {', '.join(sorted(odd))}")
    for file in manifest.files:
        _expect(file.name.startswith(f"{file.table}-"), f"the table of {file.name}", file.table)
    for file in manifest.of(EXCERPTS):
        _expect(re.fullmatch("[0-9]{1,18}", file.first or ""), "first", file.first)
    _validate_settings(manifest)
