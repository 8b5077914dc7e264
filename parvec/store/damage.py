"""Tells a failure that a damaged store caused from one of parvec's own."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from parvec.errors import ParvecError
from parvec.store.files import damage, sha256
from parvec.store.manifest import DATA, File, read_manifest


def thorough_damage(folder: Path, file: File) -> str | None:
    """What is wrong with a listed file, by reading all of it."""
    if problem := damage(folder, file):
        return problem
    return None if sha256(folder / DATA / file.name) == file.sha256 else "fails its checksum"


def damaged(file: File, problem: str) -> ParvecError:
    return ParvecError(
        f"the store is damaged: {DATA}/{file.name} {problem}",
        "`parvec check` lists all the damage; restore the files from a copy",
    )


@contextmanager
def blaming_damage(folder: Path) -> Iterator[None]:
    """Each library fails in its own way on a changed byte, so an unforeseen error starts a search."""
    try:
        yield
    except (Exception, pl.exceptions.PanicException) as error:
        if isinstance(error, ParvecError) or (isinstance(error, OSError) and error.errno):
            raise
        for file in read_manifest(folder).files:
            if problem := thorough_damage(folder, file):
                raise damaged(file, problem) from error
        raise
