"""A database of word meaning in context."""

import os

# These libraries report their use to their makers unless told not to before they are imported.
# Every worker imports this package first.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

TYPE_CHECKING = False  # not from `typing`: what is imported here runs before Ctrl-C can be caught
if TYPE_CHECKING:
    from parvec.errors import Interrupted, ParvecError, UsageError
    from parvec.models.kind import ModelKind
    from parvec.models.protocol import Fillers, LanguageModel
    from parvec.progress import Progress
    from parvec.result import Result
    from parvec.session import Session, connect
    from parvec.version import __version__

__all__ = [
    "Fillers",
    "Interrupted",
    "LanguageModel",
    "ModelKind",
    "ParvecError",
    "Progress",
    "Result",
    "Session",
    "UsageError",
    "__version__",
    "connect",
]

# Each is loaded on first use, so that `parvec --help` does not wait for DuckDB and polars.
_MODULES = {
    "errors": ("Interrupted", "ParvecError", "UsageError"),
    "models.kind": ("ModelKind",),
    "models.protocol": ("Fillers", "LanguageModel"),
    "progress": ("Progress",),
    "result": ("Result",),
    "session": ("Session", "connect"),
    "version": ("__version__",),
}


def __getattr__(name: str) -> object:
    from importlib import import_module

    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"parvec.{module}"), name)
    raise AttributeError(f"module 'parvec' has no attribute {name!r}")
