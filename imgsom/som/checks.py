"""Array types, and the checks that every entry point applies to its arguments."""

import math
from collections.abc import Collection, Iterator
from contextlib import suppress
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from imgsom.errors import InputError
from imgsom.som.tables import column_names

Floats = NDArray[np.float32]
Ints = NDArray[np.intp]
Vectors = NDArray[Any]  # (n, d) real numbers of any width, perhaps memory-mapped

LARGEST_VALUE = 1e15  # squared distances must fit in float32
_CHUNK_VALUES = 1 << 18
_CONVERSION_ERRORS = (TypeError, ValueError, OverflowError)


def chunks(count: int, width: int, values: int = _CHUNK_VALUES) -> Iterator[slice]:
    """Cut `count` rows of `width` numbers into runs that stay in the processor's cache."""
    rows = max(1, values // width)
    return (slice(start, min(start + rows, count)) for start in range(0, count, rows))


class NotANumberError(InputError, TypeError):
    """A table holds some other object. scikit-learn expects a TypeError for that."""


def as_vectors(X: ArrayLike, dimensions: int | None = None, name: str = "X") -> Vectors:
    """Return `X` as an (n, d) array of finite numbers. A numeric array is never copied.

    The messages hold the phrases that scikit-learn's estimator checks look for.
    """
    if hasattr(X, "nnz"):
        raise InputError(f"{name} is sparse, which is not supported; pass {name}.toarray()")
    try:
        vectors = np.asarray(X)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a table of numbers with rows of one length") from error
    if vectors.dtype.kind not in "biufO":
        remark = ". Complex data not supported" if vectors.dtype.kind == "c" else ""
        raise InputError(f"{name} must hold real numbers, not {vectors.dtype}{remark}")
    _check_shape(vectors.shape, dimensions, name)
    if vectors.dtype.kind == "O":
        vectors = _from_objects(vectors, X, name)
    for rows in chunks(*vectors.shape):
        chunk = vectors[rows]
        if not (float(chunk.min()) >= -LARGEST_VALUE and float(chunk.max()) <= LARGEST_VALUE):
            row, column = np.argwhere(~(np.abs(chunk.astype(np.float64)) <= LARGEST_VALUE))[0]
            raise InputError(
                f"row {rows.start + row} of {name} holds NaN, infinity or a number beyond"
                f" {LARGEST_VALUE:g}, in {_column(X, column)}"
            )
    return vectors


def check_resolvable(X: Vectors) -> None:
    """Weights are float32, in which rows that are close together and far from 0 become one."""
    survey = X[:: 1 + len(X) // 1000]
    if np.can_cast(survey.dtype, np.float32):
        return
    low, high = survey.min(axis=0).astype(np.float64), survey.max(axis=0).astype(np.float64)
    spans, steps = high - low, np.spacing(np.maximum(-low, high).astype(np.float32))
    widest = spans.argmax()
    if 0 < spans[widest] < 10 * steps[widest]:
        raise InputError(
            "the rows of X differ too little for their distance from 0; subtract their mean"
        )


def _check_shape(shape: tuple[int, ...], dimensions: int | None, name: str) -> None:
    if 0 in shape:
        lacking = "feature(s)" if shape[0] else "sample(s)"
        raise InputError(
            f"{name} is empty: it has 0 {lacking} (shape={shape}) while a minimum of 1 is required."
        )
    if len(shape) != 2:
        raise InputError(
            f"{name} must have 2 dimensions (samples, features), but its shape is {shape}."
            " Reshape your data to one row a sample"
        )
    if dimensions is not None and shape[1] != dimensions:
        raise InputError(
            f"{name} has {shape[1]} features, but SOM is expecting {dimensions} features as input"
        )


def _from_objects(objects: Vectors, X: object, name: str) -> Vectors:
    """A data frame with columns of several types, or of nullable ones, arrives as objects."""
    with suppress(*_CONVERSION_ERRORS):
        return objects.astype(np.float64)
    numbers = np.empty(objects.shape)
    for (row, column), value in np.ndenumerate(objects):
        try:
            numbers[row, column] = float(value)
        except _CONVERSION_ERRORS as error:
            place = f"row {row} of {name} holds", f"in {_column(X, column)}"
            if is_missing(value):
                raise InputError("{} a missing value, {}".format(*place)) from None
            raise NotANumberError("{} no real number, {}: {}".format(*place, error)) from error
    return numbers


def _column(X: object, number: int) -> str:
    names = column_names(X)
    return f"column {number if names is None else repr(names[number])}"


def is_missing(value: Any) -> bool:
    """None, NaN, and pandas' NA and NaT."""
    if isinstance(value, float | np.floating):
        return math.isnan(value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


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
