"""Keeps the vectors and embeddings of a temporary store in the user's cache, for the next store just like it."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from parvec.errors import ParvecError
from parvec.models.cache import cache_folder
from parvec.schema.tables import BY_TARGET, EXCERPTS
from parvec.store.files import sha256
from parvec.store.manifest import DATA, MANIFEST, read_manifest
from parvec.store.writer import writing
from parvec.version import __version__


@contextmanager
def keeping_vectors(store: Path) -> Iterator[None]:
    """For a store that has none yet. A cache that fails only costs time."""
    manifest = read_manifest(store)  # it has every file's checksum
    identity = __version__ + replace(manifest, files=manifest.without(EXCERPTS)).to_json()
    kept = cache_folder() / f"uses-{hashlib.sha256(identity.encode()).hexdigest()[:20]}"
    with suppress(OSError, ParvecError):
        _restore(kept, store)
    try:
        yield
    finally:
        with suppress(OSError):
            _keep(store, kept)


def _restore(kept: Path, store: Path) -> None:
    files = read_manifest(kept).of(*BY_TARGET)
    with writing(store) as writer:
        for file in files:
            if sha256(shutil.copyfile(kept / file.name, writer.scratch / file.name)) != file.sha256:
                return
        writer.commit(replace(writer.manifest, files=writer.manifest.without(*BY_TARGET) + files))


def _keep(store: Path, kept: Path) -> None:
    kept.mkdir(parents=True, exist_ok=True)
    for file in read_manifest(store).of(*BY_TARGET):
        shutil.copyfile(store / DATA / file.name, kept / file.name)
    shutil.copyfile(store / MANIFEST, kept / MANIFEST)
