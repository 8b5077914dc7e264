"""Arrays in files: appended to with plain writes, and read through a memory map.

A write through a map would kill the process when the disk is full, instead of raising an error.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]


def append(path: Path, values: Array) -> None:
    with path.open("ab") as file:
        file.write(np.ascontiguousarray(values).reshape(-1).data)


def mapped(path: Path, dtype: DTypeLike, columns: int | None = None) -> Array:
    values: Array = np.frombuffer(b"", dtype)
    if count := path.stat().st_size // np.dtype(dtype).itemsize:
        values = np.asarray(np.memmap(path, dtype, "r", shape=count))
    return values if columns is None else values.reshape(-1, columns)


def spilled(path: Path, parts: Iterable[Array], dtype: DTypeLike) -> Array:
    """The parts joined end to end in a new file."""
    path.write_bytes(b"")
    for part in parts:
        append(path, part.astype(dtype, copy=False))
    return mapped(path, dtype)


def slices(length: int, size: int = 250_000) -> Iterator[slice]:
    return (slice(start, min(start + size, length)) for start in range(0, length, size))
