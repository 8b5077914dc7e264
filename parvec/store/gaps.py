"""Tells removed text from the rest, for code that reads a store's files without its views."""

from pathlib import Path

import numpy as np
import polars as pl

from parvec.schema.tables import PHRASE_STEP
from parvec.store.database import Database
from parvec.store.files import read_frame, read_table, write_table


def in_gaps(gaps: pl.DataFrame, ids: pl.Series) -> pl.Series:
    """For each id of a token or a phrase. The gaps are in order."""
    edges = np.c_[gaps["first_token"], gaps["first_token"] + gaps["tokens"]].ravel()
    return pl.Series(np.searchsorted(edges, ids.to_numpy() % PHRASE_STEP, "right") % 2 == 1)


def sentence_files(database: Database) -> list[Path]:
    """Those that still hold removed sentences are copied without them."""
    gaps = read_table(database.manifest, "gaps", database.path).filter(~pl.col("is_purged"))
    paths = []
    for path in map(database.path, database.manifest.of("sentences")):
        is_gone = in_gaps(gaps, read_frame(path, ["first_token"])["first_token"])
        if not is_gone.any():
            paths.append(path)
        elif not is_gone.all():
            rows = read_frame(path).filter(~is_gone).to_arrow()
            paths.append(database.scratch / write_table(database.scratch, "sentences", [rows]).name)
    return paths
