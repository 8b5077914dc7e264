"""Reads and writes headwords' rows of the tables `inventory` and `assignments`."""

import zlib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import polars as pl

from parvec.schema.tables import SCHEMAS
from parvec.store.database import Database
from parvec.store.files import read_frame, write_table
from parvec.store.manifest import File

PARTS = 32  # files of each table. A headword's rows are in one, which is written again when they change.
TABLES = ("inventory", "assignments")


class InventoryFiles:
    def __init__(self, database: Database) -> None:
        self._database = database

    def rows_in(self, table: str, files: list[File]) -> pl.DataFrame:
        empty = pl.DataFrame(SCHEMAS[table].empty_table())
        return pl.concat([empty, *(_read(self._database.path(file)) for file in files)])

    def stored(self, table: str, headword: str, k: int) -> pl.DataFrame:
        files = [file for file in self._database.files(table) if file.part == part_of(headword)]
        return self.rows_in(table, files).filter(headword=headword, k=k)

    def replace(self, headwords: list[str], k: int, own: Sequence[list[pl.DataFrame]]) -> bool:
        """`own` has their new rows of each table. Returns False if another writer came first."""
        is_other = ~pl.col("headword").is_in(headwords) | (pl.col("k") != k)
        parts, old, new = set(map(part_of, headwords)), [], []
        for table, rows in zip(TABLES, own, strict=True):
            old += (files := [file for file in self._database.files(table) if file.part in parts])
            kept = self.rows_in(table, files).filter(is_other)
            new += self.written(table, pl.concat([kept, *rows]))
        return self._database.save(new, replacing=old)

    def written(self, table: str, rows: pl.DataFrame) -> list[File]:
        if rows.is_empty():
            return []
        parts = {headword: part_of(headword) for headword in rows["headword"].unique()}
        rows = rows.sort("headword", "k", maintain_order=True)
        return [
            write_table(self._database.scratch, table, [own.to_arrow()], part)
            for (part,), own in rows.group_by(part=pl.col("headword").replace_strict(parts))
        ]


def part_of(headword: str) -> str:
    return str(zlib.crc32(headword.encode()) % PARTS)


def typed(table: str, rows: pl.DataFrame) -> pl.DataFrame:
    schema = SCHEMAS[table]
    return pl.DataFrame(rows.select(schema.names).to_arrow().cast(schema))


@lru_cache(maxsize=4)
def _read(path: Path) -> pl.DataFrame:
    """A store's files are named after their content, and never change."""
    return read_frame(path)
