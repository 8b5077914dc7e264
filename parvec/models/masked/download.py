"""Fetches a model from the Hugging Face hub into the cache that other programs share.

The hub's own client gives up at one 503, and throws away a file that it has half fetched.
"""

import hashlib
import json
import logging
import re
import time
import warnings
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any, TypeVar

import httpx2
import huggingface_hub as hub
from filelock import FileLock
from huggingface_hub import constants
from huggingface_hub.errors import GatedRepoError, HfHubHTTPError, OfflineModeIsEnabled
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status

from parvec.errors import DownloadError
from parvec.models.masked.hub import TELLING_FILES, WEIGHT_FILES
from parvec.progress import Progress, log, size_text
from parvec.store.files import sync

T = TypeVar("T")

_WAITS = (1, 2, 4, 8, 15)  # seconds between tries
_SMALL_FILE = re.compile(r"\w[\w.-]*\.(json|txt|model)")
_NO_CONNECTION = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)
_BUSY = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
_UNKNOWN = (HTTPStatus.UNAUTHORIZED, HTTPStatus.NOT_FOUND)


class _BadTransfer(Exception):
    pass


def download(name: str, revision: str | None) -> Path:
    """The snapshot's folder, with every file that the model needs."""
    try:
        return _download(name, revision)
    except GatedRepoError as error:
        raise DownloadError(
            f"the Hugging Face hub gives {name} only to those who have accepted its terms",
            f"accept them at https://huggingface.co/{name}, then log in: hf auth login",
        ) from error
    except (httpx2.HTTPError, OfflineModeIsEnabled, _BadTransfer, json.JSONDecodeError) as error:
        if isinstance(error, HfHubHTTPError) and error.response.status_code in _UNKNOWN:
            raise DownloadError(
                f'"{name}" is not a file or folder, and the Hugging Face hub has no such model',
                "check the name; for a private model, log in: hf auth login",
            ) from error
        reason = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise DownloadError(
            f"{name} is not on this computer, and cannot be downloaded ({reason})",
            "try again with a connection",
        ) from error
    except OSError as error:
        raise DownloadError(
            f"cannot keep {name} in {constants.HF_HUB_CACHE} ({error.strerror or error})",
            "make room there, or set HF_HOME to another folder",
        ) from error


def _download(name: str, revision: str | None) -> Path:
    commit, listed = _retried(partial(_listing, name, revision), hopeless=_NO_CONNECTION)
    repository = Path(constants.HF_HUB_CACHE, "--".join(["models", *name.split("/")]))
    snapshot = repository / "snapshots" / commit
    needed = _needed(name, listed)
    for folder in (snapshot, repository / "blobs"):
        folder.mkdir(parents=True, exist_ok=True)
    with FileLock(repository / "parvec.lock"):
        if due := [file for file in needed if not (snapshot / file.path).is_file()]:
            size = sum(file.size for file in due)
            _announce(f"downloading {name}, {size_text(size)}, to {constants.HF_HUB_CACHE}")
            with Progress(f"Downloading {name}, {size_text(size)}", size) as progress:
                for file in due:
                    url = hub.hf_hub_url(name, file.path, revision=commit)
                    part = repository / "blobs" / f"{commit}-{file.path}.incomplete"
                    _fetch(url, file, part, progress)
                    part.replace(snapshot / file.path)
        for absent in set(TELLING_FILES) - {file.path for file in listed}:
            _write(repository / ".no_exist" / commit / absent, "")
        if revision is None:
            _write(repository / "refs" / "main", commit)
    return snapshot


def _listing(name: str, revision: str | None) -> tuple[str, list[Any]]:
    """The commit that all files come from, and those files."""
    timeout = constants.HF_HUB_ETAG_TIMEOUT
    commit = hub.model_info(name, revision=revision, timeout=timeout).sha
    if not re.fullmatch("[0-9a-f]{40}", commit or ""):
        raise _BadTransfer("the answer names no commit")
    entries = hub.list_repo_tree(name, revision=commit)
    return commit, [entry for entry in entries if isinstance(entry, hub.RepoFile)]


def _needed(name: str, listed: list[Any]) -> list[Any]:
    """Settings and tokeniser, then weights of one kind: a snapshot that has those has everything."""
    small = [file for file in listed if _SMALL_FILE.fullmatch(file.path)]
    for whole in map(Path, WEIGHT_FILES):
        shard = re.compile(rf"{whole.stem}(-\d+-of-\d+)?\{whole.suffix}")
        if weights := [file for file in listed if shard.fullmatch(file.path)]:
            return small + weights
    raise DownloadError(
        f"{name} has no weights that parvec can read", "name a model for transformers"
    )


def _announce(message: str) -> None:
    log.info("%s", message)
    if not log.isEnabledFor(logging.INFO):  # a Python program that shows no notes must still learn
        warnings.warn(f"parvec is {message}", stacklevel=1)


def _fetch(url: str, file: Any, part: Path, progress: Progress) -> None:
    """Completes `part`, which an earlier run may have begun."""
    before = progress.done

    def report() -> None:
        progress.advance(before + part.stat().st_size - progress.done)

    def attempt() -> None:
        while (held := part.stat().st_size) < file.size:
            try:
                _append(url, part, report)
            except httpx2.TransportError:
                if part.stat().st_size <= held:
                    raise
            if part.stat().st_size <= held:
                raise _BadTransfer(f"{file.path} ends early")
        if not _is_intact(part, file):
            part.write_bytes(b"")
            raise _BadTransfer(f"{file.path} arrived damaged")

    part.touch()
    _retried(attempt)
    report()
    sync(part)


def _append(url: str, part: Path, report: Callable[[], None]) -> None:
    headers = build_hf_headers()
    if held := part.stat().st_size:
        headers |= {"Range": f"bytes={held}-", "Accept-Encoding": "identity"}
    timeout = constants.HF_HUB_DOWNLOAD_TIMEOUT
    with hub.get_session().stream("GET", url, headers=headers, timeout=timeout) as response:
        hf_raise_for_status(response)
        resumes = response.status_code == HTTPStatus.PARTIAL_CONTENT
        with part.open("ab" if resumes else "wb") as output:
            for chunk in response.iter_bytes():
                output.write(chunk)
                report()


def _is_intact(part: Path, file: Any) -> bool:
    """The hub lists a large file's SHA-256, and a small one's hash in git."""
    with part.open("rb") as content:
        if file.lfs:
            return bool(hashlib.file_digest(content, "sha256").hexdigest() == file.lfs.sha256)
        blob = b"blob %d\0%b" % (file.size, content.read())
    return bool(hashlib.sha1(blob, usedforsecurity=False).hexdigest() == file.blob_id)


def _retried(call: Callable[[], T], hopeless: tuple[type[Exception], ...] = ()) -> T:
    for seconds in _WAITS:
        try:
            return call()
        except hopeless:
            raise
        except HfHubHTTPError as error:
            if not (error.response.is_server_error or error.response.status_code in _BUSY):
                raise
        except (httpx2.TransportError, _BadTransfer):
            pass
        time.sleep(seconds)
    return call()


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
