"""Array types, and the checks that every entry point applies to its arguments."""

import math
from collections.abc import Collection, Iterator
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from imgsom.errors import InputError

Floats = NDArray[np.float32]
Ints = NDArray[np.intp]
Vectors = NDArray[Any]  # (n, d) real numbers of any width, perhaps memory-mapped

LARGEST_VALUE = 1e15  # squared distances must fit in float32
_CHUNK_VALUES = 1 << 18


def chunks(count: int, width: int, values: int = _CHUNK_VALUES) -> Iterator[slice]:
    """Cut `count` rows of `width` numbers into runs that stay in the processor's cache."""
    rows = max(1, values // width)
    return (slice(start, min(start + rows, count)) for start in range(0, count, rows))


def as_vectors(X: ArrayLike, dimensions: int | None = None, name: str = "X") -> Vectors:
    """Return `X` as an (n, d) array of finite numbers. A numeric array is never copied."""
    try:
        vectors = np.asarray(X)
        if vectors.dtype.kind == "O":
            vectors = vectors.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a table of numbers with rows of one length") from error
    if vectors.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not {vectors.dtype}")
    if vectors.size == 0:
        raise InputError(f"{name} is empty: its shape is {vectors.shape}")
    if vectors.ndim != 2:
        raise InputError(
            f"{name} must have 2 dimensions (samples, features), but its shape is {vectors.shape}"
        )
    if dimensions is not None and vectors.shape[1] != dimensions:
        raise InputError(
            f"{name} has {vectors.shape[1]} features, but the map has {dimensions} features"
        )
    for rows in chunks(*vectors.shape):
        chunk = vectors[rows]
        if not (float(chunk.min()) >= -LARGEST_VALUE and float(chunk.max()) <= LARGEST_VALUE):
            usable = (np.abs(chunk.astype(np.float64)) <= LARGEST_VALUE).all(axis=1)
            raise InputError(
                f"row {rows.start + usable.argmin()} of {name} holds NaN, infinity or a number "
                f"beyond {LARGEST_VALUE:g}"
            )
    return vectors


def check_choice(name: str, value: object, known: Collection[str]) -> None:
    if not isinstance(value, str) or value not in known:
        raise InputError(f"unknown {name} {value!r}; choose from {', '.join(known)}")


def check_count(name: str, value: object, least: int = 1) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")


def check_positive(name: str, value: object, most: float = math.inf) -> None:
    if not (isinstance(value, Real) and math.isfinite(value) and 0 < float(value) <= most):
        limit = f" and at most {most:g}" if most < math.inf else ""
        raise InputError(f"{name} must be a number above 0{limit}, not {value!r}")


def generator(seed: int | None, *stream: int) -> np.random.Generator:
    """Random numbers for `seed`; each `stream` is independent of the others."""
    if seed is not None:
        check_count("seed", seed, least=0)
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=stream))
