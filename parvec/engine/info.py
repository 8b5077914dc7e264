"""Describes a store, and its settings."""

from pathlib import Path

import polars as pl

from parvec.models.registry import kind_of, learnt_from_removed
from parvec.progress import counted, size_text
from parvec.query.settings import SETTINGS
from parvec.store.database import Database
from parvec.store.files import verified
from parvec.store.manifest import read_manifest


def describe(folder: Path) -> pl.DataFrame:
    manifest = read_manifest(folder)
    for file in manifest.files:
        verified(folder, file)
    text, model = manifest.text, manifest.model
    tokens = ["split at spaces" if text.tokenized else "split by parvec"]
    tokens += ["some as the input marked them"] if text.own_tokens and not text.tokenized else []
    rows = {
        "store": folder,
        "format": manifest.format,
        "size": size_text(sum(file.size for file in manifest.files)),
        "files": len(manifest.files),
        "documents": manifest.rows("documents"),
        "sentences": manifest.sentences,
        "tokens": manifest.tokens,
        "words": manifest.rows("words"),
        "vectors": manifest.rows("vectors"),
        "language": text.language,
        "tokeniser": ", ".join([*tokens, "case kept" if text.keep_case else "lower case"]),
        "model": kind_of(manifest).describe() if model else "none yet: run `parvec ingest`",
    }
    if model:
        rows |= {
            "model's words": manifest.rows("fillers"),
            "fillers": model.fillers,
            "sees the word": "yes" if model.sees_word else "no",
        }
    if model and kind_of(manifest).reads_text:
        rows["contexts"] = (
            f"at most {' + '.join(str(batch.contexts) for batch in manifest.batches)} a word"
        )
    if manifest.removed.documents:
        hidden = ", whose size and vectors count until `parvec compact`" * bool(
            manifest.removed.hidden
        )
        rows["removed"] = counted(manifest.removed.documents, "document") + hidden
    if outdated := learnt_from_removed(manifest):
        rows["model's text"] = outdated
    if manifest.tagger:
        rows["tagger"] = manifest.tagger
    for name, record in manifest.trained.items():
        rows[name] = ", ".join(f"{key} = {value}" for key, value in dict(record).items())
    return pl.DataFrame({"property": list(rows), "value": [str(value) for value in rows.values()]})


def provenance(database: Database) -> dict[str, str]:
    """What a page says of the store that it came from."""
    manifest = database.manifest
    size = counted(manifest.rows("documents"), "document"), counted(manifest.tokens, "token")
    return {
        "Corpus": f"{database.folder.name}: {', '.join(size)}",
        "Model": kind_of(manifest).describe() if manifest.model else "none",
    }


def describe_settings(database: Database) -> pl.DataFrame:
    shown = (definition.shown or f"getvariable('_{name}')" for name, definition in SETTINGS.items())
    (defaults,) = database.rows(f"SELECT {', '.join(shown)}")
    return pl.DataFrame(
        {
            "setting": list(SETTINGS),
            "default": [str(v).lower() if isinstance(v, bool) else str(v) for v in defaults],
            "meaning": [definition.meaning for definition in SETTINGS.values()],
        }
    )
