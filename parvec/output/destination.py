"""A file that is written whole or not at all, and never inside a store."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from parvec.errors import ParvecError


def checked(path: str | Path) -> Path:
    """The real path of an output, if it may be written."""
    if not str(path) or "\0" in str(path):
        raise ParvecError("the output needs a file name")
    real = Path(os.path.expanduser(path)).resolve()
    for folder in real.parents:
        if (folder / "manifest.json").exists() and (folder / "open.sql").exists():
            raise ParvecError(f"{path} is inside the store at {folder}", "write it somewhere else")
    if real.is_dir():
        raise ParvecError(f"{path} is a folder", "give the name of a file")
    if not real.parent.is_dir():
        raise ParvecError(f"cannot write {path}: there is no folder {real.parent}")
    return real


@contextmanager
def whole_file(path: str | Path) -> Iterator[Path]:
    """A path to write to, with the same extension, which replaces `path` if all goes well."""
    given = Path(os.path.expanduser(path))
    if given.exists() and not (given.is_file() or given.is_dir()):  # a pipe or a device
        yield given
        return
    real = checked(path)
    draft = real.with_name(f".{uuid.uuid4().hex[:8]}{given.suffix}")
    try:
        yield draft
        if real.exists():
            draft.chmod(real.stat().st_mode)
        os.replace(draft, real)
    except OSError as error:
        raise ParvecError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        draft.unlink(missing_ok=True)
