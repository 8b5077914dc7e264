"""Keeps converted models in the user's cache, each one whole or not at all."""

import json
import shutil
from pathlib import Path

from filelock import FileLock

from parvec.errors import ParvecError
from parvec.models.cache import cache_folder
from parvec.models.masked.adapter import Adapter
from parvec.store.files import sync

_LAYOUT = 2  # rises whenever a conversion would write something else
_LIST = "files.json"


def converted(source: Path, identity: str, quantised: bool, adapter: Adapter | None = None) -> Path:
    """The folder of the converted model. Of several processes, one converts it and the rest wait."""
    cache = cache_folder()
    identity += f"-{adapter.identity}" if adapter else ""
    folder = cache / f"{identity}-{'int8' if quantised else 'float32'}-{_LAYOUT}"
    if _is_whole(folder):
        return folder
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not _is_whole(folder):
                _convert(source, folder, quantised, adapter)
    except OSError as error:
        raise ParvecError(
            f"cannot keep the converted model in {cache} ({error.strerror or error})",
            "make room there, or set PARVEC_CACHE to another folder",
        ) from error
    return folder


def _convert(source: Path, folder: Path, quantised: bool, adapter: Adapter | None) -> None:
    from parvec.models.masked.onnx.conversion import Conversion

    partial = Path(f"{folder}.partial")
    for stale in (folder, partial):
        shutil.rmtree(stale, ignore_errors=True)
    partial.mkdir()
    try:
        Conversion(source, partial, quantised, adapter).write()
        sizes = {path.name: path.stat().st_size for path in partial.iterdir()}
        (partial / _LIST).write_text(json.dumps(sizes))
        for path in partial.iterdir():
            sync(path)
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _is_whole(folder: Path) -> bool:
    """Programs that clean caches take single files away."""
    try:
        sizes = json.loads((folder / _LIST).read_bytes())
        return all((folder / name).stat().st_size == size for name, size in sizes.items())
    except (OSError, ValueError):
        return False
