"""`manifest.json`: what a store holds, and how it was made."""

import json
import re
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin

from parvec.errors import ParvecError
from parvec.schema.tables import FORMAT, MODEL_FILES, REQUIRED, SCHEMAS
from parvec.store.migration import migrated

MANIFEST = "manifest.json"
DATA = "data"
FILE_NAME = re.compile(r"[a-z]+-[0-9a-f]+\.[a-z]+")


@dataclass(frozen=True)
class File:
    name: str
    table: str
    size: int
    sha256: str
    rows: int = 0
    part: str = ""  # which ingest, n-gram order or trained model it belongs to
    first: str | None = None  # the range of targets in a file of vectors
    last: str | None = None


@dataclass(frozen=True)
class Text:
    """How sentences are split into words."""

    language: str = "en"
    tokenized: bool = False
    keep_case: bool = False
    own_tokens: bool = False  # some input came with tokens of its own
    tagged: bool = False  # some input came with lemmas
    rules: int = 2  # the tokeniser's version; a store keeps the one that it was built with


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
class Manifest:
    format: int = FORMAT
    text: Text = Text()
    model: Model | None = None
    batches: list[Batch] = field(default_factory=list)
    trained: dict[str, Any] = field(default_factory=dict)  # the options of each `train`
    files: list[File] = field(default_factory=list)
    retired: list[str] = field(default_factory=list)  # unlisted, but readers may still use them

    @property
    def tokens(self) -> int:
        return sum(batch.tokens for batch in self.batches)

    def of(self, *tables: str) -> list[File]:
        return [file for file in self.files if file.table in tables]

    def without(self, *tables: str) -> list[File]:
        return [file for file in self.files if file.table not in tables]

    def rows(self, table: str) -> int:
        return sum(file.rows for file in self.of(table))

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
        if data["format"] > FORMAT:
            raise ParvecError(
                f"the store at {folder} has format {data['format']}, "
                f"and this parvec reads up to format {FORMAT}",
                "upgrade parvec",
            )
        manifest: Manifest = _build(Manifest, migrated(data))
        _validate(manifest)
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise ParvecError(
            f"{folder / MANIFEST} is damaged or not parvec's ({error})", "restore it from a copy"
        ) from error
    return manifest


def _build(kind: Any, value: Any) -> Any:
    """An instance of `kind` from JSON, which must have exactly the declared types."""
    if isinstance(kind, UnionType):
        return None if value is None else _build(get_args(kind)[0], value)
    if hasattr(kind, "__dataclass_fields__"):
        return kind(**{f.name: _build(f.type, value[f.name]) for f in fields(kind)})
    if type(value) is not (get_origin(kind) or kind):
        raise TypeError(f"unexpected value {value!r:.40}")
    return [_build(get_args(kind)[0], item) for item in value] if type(value) is list else value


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
    if odd := (tables - {*MODEL_FILES, *SCHEMAS}) | (set(REQUIRED) - tables):
        raise ValueError(f"tables missing or unknown: {', '.join(sorted(odd))}")
