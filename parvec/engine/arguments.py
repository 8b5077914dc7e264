"""Turns the arguments of `Session`'s methods into what the parts below it take."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from parvec.engine.methods import METHODS, choose_ranker
from parvec.errors import UsageError
from parvec.ingest.options import check_encoding
from parvec.query.rankers.ranker import Ranker
from parvec.query.settings import as_settings
from parvec.query.syntax import Typed
from parvec.store.database import Parameters
from parvec.text.files import Source
from parvec.text.tables import read_word_list

PathLike = str | os.PathLike[str]


def ranker_of(
    using: str | None,
    settings: Mapping[str, Any],
    methods: Mapping[str, Ranker] = METHODS,
    own: Sequence[str] = (),
) -> Ranker:
    named = Typed(using) if using else None
    return choose_ranker(named, as_settings(settings), ["query_fillers", *own], methods)


def store_folder(path: PathLike | None) -> Path:
    given = os.environ.get("PARVEC_STORE") or "parvec-store" if path is None else path
    return Path(os.path.expanduser(given)).resolve()


def parameters_of(parameters: Sequence[Any] | Mapping[str, Any] | None) -> Parameters:
    if isinstance(parameters, str):
        raise UsageError("parameters must be a list or a dict", "put the value in a list")
    if not parameters:
        return None
    return dict(parameters) if isinstance(parameters, Mapping) else list(parameters)


def paths_of(paths: PathLike | Iterable[PathLike]) -> list[str | Path]:
    return [
        os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)
    ]


def inputs_of(
    paths: PathLike | Iterable[PathLike] | Mapping[str, PathLike], encoding: str | None
) -> Sequence[str | Path | Source]:
    if not isinstance(paths, Mapping):
        return paths_of(paths)
    if "-" in paths:
        raise UsageError('a file cannot be called "-", which means standard input')
    return [replace(source_of(path, encoding), name=name) for name, path in paths.items()]


def source_of(path: PathLike, encoding: str | None) -> Source:
    check_encoding(encoding)
    return Source.of(os.fspath(path), encoding)


def words_of(words: PathLike | Iterable[str] | None, encoding: str | None) -> list[str] | None:
    if isinstance(words, str | os.PathLike):
        return read_word_list(source_of(words, encoding))
    return None if words is None else list(words)
