"""Finds a pretrained model's files: in a folder, in the Hugging Face cache, or on the hub."""

import hashlib
import json
from pathlib import Path

from parvec.errors import ParvecError

# A model without one of these is read in another way, so its absence must be the hub's word.
TELLING_FILES = ("tokenizer.json", "tokenizer_config.json")
WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")  # the better first
_TOKENISERS = (["tokenizer.json"], ["vocab.txt"], ["vocab.json", "merges.txt"], ["*.model"])


def locate(name: str, revision: str | None) -> tuple[Path, str]:
    """The folder of a model's files, and its revision: a commit, or a checksum of the weights.

    The network is used only if the cache lacks a file. `DownloadError` says that it failed.
    """
    if (folder := Path(name)).is_absolute():
        return folder, _checksum(folder, revision)
    if (snapshot := _cached(name, revision)) is None:
        from parvec.models.masked.download import download

        snapshot = download(name, revision)
    return snapshot, snapshot.name


def _checksum(folder: Path, expected: str | None) -> str:
    digest = hashlib.sha256()
    weights = sorted(folder.glob("*.safetensors")) or sorted(folder.glob("*.bin"))
    for path in weights:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    if not weights or expected not in (None, digest.hexdigest()):
        raise ParvecError(
            f"{folder} does not hold {'the model that the store was made with' if expected else 'a model'}",
            "put the model there, or name another: parvec ingest --retrain --lm MODEL",
        )
    return digest.hexdigest()


def _cached(name: str, revision: str | None) -> Path | None:
    """The snapshot, if it is whole. Other programs share the cache, and fetch only what they need."""
    from huggingface_hub import try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError

    try:
        config = try_to_load_from_cache(name, "config.json", revision=revision)
    except HFValidationError:
        raise ParvecError(f'"{name}" is not a file, a folder or the name of a model') from None
    if not isinstance(config, str):
        return None
    snapshot = Path(config).parent
    is_whole = (
        all(try_to_load_from_cache(name, file, revision=snapshot.name) for file in TELLING_FILES)
        and any(all(_has(snapshot, file) for file in files) for files in _TOKENISERS)
        and any(_has_weights(snapshot, file) for file in WEIGHT_FILES)
    )
    return snapshot if is_whole else None


def _has(snapshot: Path, pattern: str) -> bool:
    """A link may outlast the file that it leads to."""
    return any(path.is_file() for path in snapshot.glob(pattern))


def _has_weights(snapshot: Path, file: str) -> bool:
    if (index := snapshot / f"{file}.index.json").is_file():
        shards = set(json.loads(index.read_bytes())["weight_map"].values())
        return all((snapshot / shard).is_file() for shard in shards)
    return (snapshot / file).is_file()
