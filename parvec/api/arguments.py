"""Turns the arguments of `Session`'s methods into what the parts below it take."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from parvec.ingest.options import check_encoding
from parvec.query.settings import METHODS, Method, as_settings, choose_method
from parvec.query.syntax import Typed
from parvec.text.files import Source
from parvec.text.tables import read_word_list

if TYPE_CHECKING:
    from parvec.evaluate.items import Item

PathLike = str | os.PathLike[str]


def method_of(
    using: str | None, settings: Mapping[str, Any], methods: Mapping[str, Method] = METHODS
) -> Method:
    return choose_method(
        Typed(using) if using else None, as_settings(settings), ["query_fillers"], methods
    )


def paths_of(paths: PathLike | Iterable[PathLike]) -> list[str | Path]:
    return [
        os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)
    ]


def source_of(path: PathLike, encoding: str | None) -> Source:
    check_encoding(encoding)
    return Source.of(os.fspath(path), encoding)


def words_of(words: PathLike | Iterable[str] | None, encoding: str | None) -> list[str] | None:
    if isinstance(words, str | os.PathLike):
        return read_word_list(source_of(words, encoding))
    return None if words is None else list(words)


def items_of(
    items: PathLike | pl.DataFrame | Iterable[Mapping[str, Any]], encoding: str | None
) -> list["Item"]:
    from parvec.evaluate.items import from_records, read_items

    if isinstance(items, str | os.PathLike):
        return read_items(source_of(items, encoding))
    records = items.to_dicts() if isinstance(items, pl.DataFrame) else items
    return from_records(Source.of("items"), enumerate(map(dict, records), 1))
