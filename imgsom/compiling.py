"""Compiling with Numba. Importing this module imports Numba, which takes half a second."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])


def compiled(function: _Function, signature: object = None, *, fastmath: bool = True) -> _Function:
    """`function` as machine code that releases the GIL and divides by zero as NumPy does.

    It is compiled at once for a `signature`, and otherwise when first called. Numba caches the code
    in `NUMBA_CACHE_DIR`, beside the source or in the user's cache folder, whichever it can write
    first. With none of them, each process compiles for itself.
    """
    options = {"nogil": True, "error_model": "numpy", "fastmath": fastmath}
    try:
        return cast(_Function, numba.njit(signature, cache=True, **options)(function))
    except RuntimeError:  # "cannot cache function", raised before anything is compiled
        return cast(_Function, numba.njit(signature, **options)(function))


def inlined(function: _Function) -> _Function:
    """A helper of compiled functions, which becomes part of their code and of their cache."""
    return cast(_Function, numba.njit(fastmath=True, inline="always")(function))
