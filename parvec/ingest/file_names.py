"""Which stored file a row of metadata names."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

from parvec.text.files import COMPRESSIONS


def _parts(name: str) -> tuple[str, ...]:
    """A path's folders and name, however its system or its typist writes them."""
    parts = re.split(r"[/\\]", unicodedata.normalize("NFC", name).strip())
    return tuple(part for part in parts if part not in ("", ".", ".."))


def _spellings(name: str) -> set[str]:
    """ "a.txt.gz" may be called "a.txt" or "a"."""
    path = PurePosixPath(name)
    unpacked = PurePosixPath(path.stem) if path.suffix in COMPRESSIONS else path
    return {name, unpacked.name, unpacked.stem}


class FileNames:
    """The sources of a store, found by the ends of their paths."""

    def __init__(self, sources: Iterable[str], folder: str, preferred: Collection[str]) -> None:
        """Names are given in a table in `folder`. Of several files, a `preferred` one is meant."""
        self._folder = folder
        self._preferred = preferred
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for source in sources:
            for name in _parts(source.casefold())[-1:]:
                for spelling in _spellings(name):
                    self._by_name[spelling].append(source)

    def find(self, name: str) -> list[str]:
        """The sources that the name may mean; more than one if nothing tells them apart."""
        if not (wanted := _parts(name)):
            return []
        found = [
            source
            for source in self._by_name.get(wanted[-1].casefold(), ())
            if _same_end(_parts(source.casefold())[:-1], _parts(name.casefold())[:-1])
        ]
        beside = os.path.abspath(os.path.join(self._folder, *wanted))
        for is_meant in (
            lambda source: _parts(source)[-1] == wanted[-1],
            lambda source: os.path.abspath(source) == beside,
            lambda source: source in self._preferred,
            lambda source: _parts(source) == wanted,
        ):
            if len(found) > 1:
                found = list(filter(is_meant, found)) or found
        return found


def _same_end(folders: tuple[str, ...], others: tuple[str, ...]) -> bool:
    return all(a == b for a, b in zip(reversed(folders), reversed(others), strict=False))
