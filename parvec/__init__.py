"""A database of word meaning in context."""

from typing import TYPE_CHECKING, Any

from parvec.errors import ParvecError

if TYPE_CHECKING:
    from parvec.api.session import Session, connect

__version__ = "0.1.0"
__all__ = ["ParvecError", "Session", "__version__", "connect"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `parvec --help` does not wait for DuckDB and polars.
    if name in ("Session", "connect"):
        from parvec.api import session

        return getattr(session, name)
    raise AttributeError(f"module 'parvec' has no attribute {name!r}")
