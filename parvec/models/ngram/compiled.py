"""The decorator for kernels. Importing this loads numba, so modules that use it load lazily."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

from parvec.progress import log

Function = TypeVar("Function", bound=Callable[..., Any])


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    """A cache that cannot be read or written costs time, and is no reason to fail."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # unpickling a file that was cut off can raise nearly anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except Exception:  # as above, since saving reads the index first
            _note_no_cache()


@cache
def _note_no_cache() -> None:
    log.info(
        "compiled code cannot be kept, so each run starts slowly; "
        "set NUMBA_CACHE_DIR to a folder that can be written"
    )


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and let other threads run meanwhile."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    try:
        compiled._cache = _OptionalCache(function)  # what `cache=True` does, with numba's class
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        _note_no_cache()
    return cast(Function, compiled)
