"""People's labels: the one thing in a store that cannot be computed again.

They have a folder and a lock of their own, so no commit touches them and no ingest shuts them out.
The file lists every step that was ever taken, and is replaced whole, in one rename.
"""

import errno
import getpass
import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from parvec.errors import ParvecError
from parvec.schema.steps import Anchor, Step, entry_from_json, entry_to_json
from parvec.store.files import sync, writable_mode

FOLDER = "labels"
FILE, SPARE = f"{FOLDER}/labels.json", f"{FOLDER}/spare.json"
_LOCK, _DRAFT = f"{FOLDER}/lock", f"{FOLDER}/draft"
_WAIT_SECONDS = 60


def person() -> str:
    try:
        return os.environ.get("PARVEC_USER") or getpass.getuser()
    except (KeyError, OSError):  # an account with no name, as in a container
        return "unknown"


def to_json(steps: list[Step]) -> str:
    return _sealed(list(map(_step_to_json, steps)))


def _step_to_json(step: Step) -> dict[str, Any]:
    entries, anchors = map(entry_to_json, step.entries), map(vars, step.anchors)
    return vars(step) | {"entries": list(entries), "anchors": list(anchors)}


def _step_from_json(data: dict[str, Any]) -> Step:
    entries = list(map(entry_from_json, data["entries"]))
    anchors = [Anchor(**anchor) for anchor in data.get("anchors", ())]
    return Step(entries, data["by"], data["at"], data["undone"], anchors)


def _sealed(steps: list[Any]) -> str:
    listed = ",\n".join(map(json.dumps, steps))
    digest = hashlib.sha256(listed.encode()).hexdigest()
    return f'{{"sha256": "{digest}", "steps": [\n{listed}\n]}}\n'


def _steps_in(path: Path) -> list[Step] | None:
    """None if the file is not exactly as it was written."""
    try:
        text = path.read_text(encoding="utf-8")
        if _sealed(steps := json.loads(text)["steps"]) != text:
            return None
        return list(map(_step_from_json, steps))
    except (FileNotFoundError, ValueError, TypeError, KeyError, RecursionError):
        return None


def stamp(folder: Path) -> tuple[int, ...]:
    """Differs whenever the labels do."""
    try:
        status = (folder / FILE).stat()
    except (FileNotFoundError, NotADirectoryError):
        return ()
    return status.st_ino, status.st_mtime_ns, status.st_size


def read_steps(folder: Path) -> list[Step]:
    if not ((folder / SPARE).exists() or (folder / FILE).exists()):
        return []
    if (steps := _steps_in(folder / FILE)) is None:
        problem = "fails its checksum" if (folder / FILE).exists() else "is missing"
        spared = _steps_in(folder / SPARE) is not None
        raise ParvecError(
            f"the store is damaged: {FILE} {problem}",
            f"copy {folder / SPARE} over it" if spared else "restore it from a copy",
        )
    return steps


def label_problems(folder: Path) -> list[tuple[str, str]]:
    """Each damaged file of labels, and what is wrong with it."""
    try:
        read_steps(folder)
    except ParvecError as error:
        return [(FILE, f"{error.reason.partition(FILE)[2].strip()}; {error.hint}")]
    if (folder / SPARE).exists() and _steps_in(folder / SPARE) is None:
        return [(SPARE, f"fails its checksum; copy {folder / FILE} over it")]
    return []


@contextmanager
def editing(folder: Path) -> Iterator[list[Step]]:
    """The steps so far, under the lock. If the block ends well, they are on the disk as it left them."""
    import filelock

    try:
        with locked(folder) as steps:
            yield steps
            write_steps(folder, steps)
    except OSError as error:
        held = isinstance(error, filelock.Timeout)
        why = "another process keeps their lock" if held else error.strerror or error
        raise ParvecError(
            f"cannot save labels in the store at {folder}: {why}",
            "earlier labels are safe; once this is mended, do it again",
        ) from error


@contextmanager
def locked(folder: Path) -> Iterator[list[Step]]:
    """The steps so far, which nobody else changes until the block ends."""
    import filelock

    mode = writable_mode(folder)
    if any((folder / name).is_symlink() for name in (FOLDER, _LOCK)):
        raise PermissionError(errno.EACCES, "it has links in place of its own files")
    with suppress(FileExistsError):
        (folder / FOLDER).mkdir()
        (folder / FOLDER).chmod(mode)  # whoever shares the store may label
    sync(folder)
    lock = filelock.FileLock(folder / _LOCK, _WAIT_SECONDS, mode & 0o666)
    with lock.acquire(poll_interval=0.005):
        yield read_steps(folder)


def write_steps(folder: Path, steps: list[Step]) -> None:
    """Only while they are `locked`."""
    _replace(folder, FILE, text := to_json(steps))
    try:
        sync(folder / FOLDER)
    except OSError as error:
        raise ParvecError(
            f"the labels are changed, but the disk has not confirmed it: {error.strerror or error}",
            "a loss of power could still take this last step back",
        ) from error
    with suppress(OSError):  # the labels are saved, and the spare stays a step behind
        _replace(folder, SPARE, text)


def _replace(folder: Path, name: str, text: str) -> None:
    draft = folder / _DRAFT
    draft.unlink(missing_ok=True)
    draft.write_bytes(text.encode())
    sync(draft)
    os.replace(draft, folder / name)
