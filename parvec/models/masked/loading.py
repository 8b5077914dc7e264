"""Chooses an engine for a model, loads it, and tries it."""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from parvec.errors import ParvecError, unknown
from parvec.models.masked.engine import Engine, Fork, Passage
from parvec.models.masked.hub import locate
from parvec.models.masked.onnx.family import obstacle
from parvec.models.masked.pieces import tokeniser_class
from parvec.progress import Progress, log

_SHORTEST_WINDOW = 32
_PROCESSOR = (None, "cpu")
_starting = threading.Lock()  # or each of several sessions that start at once would load the model


class Choice(NamedTuple):
    on_onnx: bool
    precision: str


ENGINES = {
    "onnx-int8": Choice(True, "int8"),
    "onnx-float32": Choice(True, "float32"),
    "torch-float32": Choice(False, "float32"),
    "torch-bfloat16": Choice(False, "bfloat16"),
}


class Loaded(NamedTuple):
    engine: Engine
    engine_name: str
    revision: str


def load(name: str, revision: str | None, engine: str | None, device: str | None) -> Loaded:
    """The model of that name or folder. With no `engine`, the best one."""
    if engine not in (None, *ENGINES):
        raise unknown("engine", str(engine), ENGINES)
    folder, revision = locate(name, revision)
    with Progress(f"Loading {name}"), _refusing(name):
        _refuse_japanese_bert(name, folder)
        engine = engine or _best_engine(folder, device)
        choice = ENGINES[engine]
        if choice.on_onnx and device not in _PROCESSOR:
            log.warning(
                "--device has no effect, since %s runs on the processor; for a GPU, "
                "run: parvec ingest --retrain --engine torch-float32",
                engine,
            )
        with _starting:
            return Loaded(started(folder, revision, choice, device), engine, revision)


def _refuse_japanese_bert(name: str, folder: Path) -> None:
    if tokeniser_class(folder) == "BertJapaneseTokenizer":
        raise ParvecError(
            f"{name} needs its own splitter of Japanese words, which parvec cannot run",
            "try --lm FacebookAI/xlm-roberta-base",
        )


def _best_engine(folder: Path, device: str | None) -> str:
    if device not in _PROCESSOR:
        return "torch-float32"
    if reason := obstacle(folder):
        log.info("this model runs on torch, since %s", reason)
        return "torch-float32"
    return "onnx-int8"


@lru_cache(maxsize=2)
def started(folder: Path, revision: str, choice: Choice, device: str | None) -> Engine:
    """Sessions share the engines that were started last: a language model's, and an encoder's."""
    engine = (
        _on_onnx(folder, revision, choice) if choice.on_onnx else _on_torch(folder, choice, device)
    )
    _try(engine)
    return engine


def _on_onnx(folder: Path, revision: str, choice: Choice) -> Engine:
    from parvec.models.masked.onnx.cache import converted
    from parvec.models.masked.onnx.runtime import OnnxEngine

    # A folder's revision covers only its weights.
    digest = hashlib.sha256(revision.encode())
    for path in sorted([*folder.glob("*.json"), *folder.glob("vocab.txt")]):
        digest.update(path.read_bytes())
    identity, quantised = digest.hexdigest()[:20], choice.precision == "int8"
    return OnnxEngine(folder, partial(converted, folder, identity, quantised))


def _on_torch(folder: Path, choice: Choice, device: str | None) -> Engine:
    from parvec.models.masked.torch_engine import TorchEngine

    return TorchEngine(folder, choice.precision, device)


def _try(engine: Engine) -> None:
    """Asks for a little of everything that will be asked later."""
    pieces = engine.pieces
    if engine.window < _SHORTEST_WINDOW:
        raise ValueError(f"it reads only {engine.window} pieces at a time")
    if pieces.size > len(engine.outputs.bias):
        raise ValueError("its tokeniser has pieces that its weights lack")
    word, at = pieces.of(next(iter(engine.words.values()))), len(pieces.opening)
    (prefix,) = engine.read([Passage(pieces.opening + word + pieces.closing, (at,))], [1])
    (continuation,) = engine.read([Passage((pieces.mask,), (0,), Fork(prefix, at, at + 1, at))])
    if not np.isfinite(engine.products(continuation.final) + engine.outputs.bias).all():
        raise ValueError("its scores are not numbers")


@contextmanager
def _refusing(name: str) -> Iterator[None]:
    try:
        yield
    except (ParvecError, MemoryError):
        raise
    except Exception as error:  # each part of a model fails in its own way
        reason = str(error).strip().partition("\n")[0][:200]
        raise ParvecError(
            f"cannot load {name} as a masked language model ({reason})",
            "try --lm FacebookAI/roberta-base; models that need their own code are refused",
        ) from error
