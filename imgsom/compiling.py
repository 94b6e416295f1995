"""Compiling with Numba. Importing this module imports Numba, which takes half a second."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

_Function = TypeVar("_Function", bound=Callable[..., Any])


class _CacheIfThereIsRoom(FunctionCache):  # type: ignore[misc]
    def save_overload(self, signature: object, code: object) -> None:
        with suppress(OSError):
            super().save_overload(signature, code)


def compiled(function: _Function, signature: object = None, *, fastmath: bool = True) -> _Function:
    """`function` as machine code that releases the GIL and divides by zero as NumPy does.

    It is compiled at once for a `signature`, and otherwise when first called. Numba caches the code
    in `NUMBA_CACHE_DIR`, beside the source or in the user's cache folder, whichever it can write
    first. With none of them, or with a full disk, each process compiles for itself.
    """
    dispatcher = numba.njit(nogil=True, error_model="numpy", fastmath=fastmath)(function)
    with suppress(RuntimeError):  # "cannot cache function"
        dispatcher._cache = _CacheIfThereIsRoom(function)  # as its `enable_caching` does
    if signature is not None:
        dispatcher.compile(signature)
        dispatcher.disable_compile()
    return cast(_Function, dispatcher)


def inlined(function: _Function) -> _Function:
    """A helper of compiled functions, which becomes part of their code and of their cache."""
    return cast(_Function, numba.njit(fastmath=True, inline="always")(function))
