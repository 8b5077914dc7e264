"""Finds a pretrained model's files, in a folder or on the Hugging Face hub."""

import hashlib
from pathlib import Path

from parvec.errors import ParvecError


def locate(name: str, revision: str | None) -> tuple[Path, str]:
    """The folder of a model's files, and its revision: a commit, or a checksum of the weights."""
    folder = Path(name)
    if not folder.is_absolute():
        folder = _download(name, revision)
        return folder, folder.name

    digest = hashlib.sha256()
    weights = sorted(folder.glob("*.safetensors")) or sorted(folder.glob("*.bin"))
    for path in weights:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    if not weights or revision not in (None, digest.hexdigest()):
        raise ParvecError(
            f"{name} does not hold {'the model that the store was made with' if revision else 'a model'}",
            "put the model there, or name another: parvec ingest --retrain --lm MODEL",
        )
    return folder, digest.hexdigest()


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download, snapshot_download
    from huggingface_hub.errors import GatedRepoError

    small = ["*.json", "*.txt", "*.model"]
    # A recorded revision cannot change, so the hub is asked only if the files are not here.
    attempts = [
        (local, w)
        for local in ([True, False] if revision else [False])
        for w in ("*.safetensors", "pytorch_model*.bin")
    ]
    reason = "it has no weights"
    commit = revision
    for local, weights in attempts:
        try:
            # The commit of the configuration holds for all other files, as in transformers.
            commit = (
                commit or Path(hf_hub_download(name, "config.json", etag_timeout=10)).parent.name
            )
            folder = Path(
                snapshot_download(
                    name,
                    revision=commit,
                    allow_patterns=[*small, weights],
                    ignore_patterns=["*/*"],
                    local_files_only=local,
                    etag_timeout=10,
                )
            )
        except GatedRepoError as error:
            raise ParvecError(
                f"the Hugging Face hub gives {name} only to those who have accepted its terms",
                f"accept them at https://huggingface.co/{name}, then log in: hf auth login",
            ) from error
        except Exception as error:  # the hub's errors have no common class
            reason = str(error).strip().partition("\n")[0][:200]
            continue
        if any(folder.glob(weights)):
            return folder
    pinned = f" --revision {revision}" if revision else ""
    raise ParvecError(
        f'"{name}" is not a file or folder, and the Hugging Face hub does not give it ({reason})',
        f"check the name; with a connection, run: hf download {name}{pinned}",
    )
