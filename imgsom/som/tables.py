"""Data frames going in and out: their column names, and the container that `transform` returns.

Neither pandas nor Polars is imported until the user asks for its frames. The wording of the errors
is scikit-learn's, which its checks and its users' own code match.
"""

from collections.abc import Sequence
from importlib import import_module
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgsom.errors import InputError

Names = NDArray[np.object_]

OUTPUTS = ("default", "pandas", "polars")
_NAMES_LISTED = 5


def column_names(X: object) -> Names | None:
    """A data frame's column names as strings. Columns that are merely numbered have none."""
    columns = list(getattr(X, "columns", ()))
    if all(isinstance(column, Integral) for column in columns):
        return None
    return np.array([str(column) for column in columns], object)


def check_column_names(X: object, fitted: Names | None) -> None:
    """Where either side has no names, columns go by position."""
    names = column_names(X)
    if names is None or fitted is None or np.array_equal(names, fitted):
        return
    unseen, missing = sorted(set(names) - set(fitted)), sorted(set(fitted) - set(names))
    problem = (
        _listed("Feature names unseen at fit time:", unseen)
        + _listed("Feature names seen at fit time, yet now missing:", missing)
    ) or "Feature names must be in the same order as they were in fit.\n"
    raise InputError(
        f"The feature names should match those that were passed during fit.\n{problem}"
        "X[som.feature_names_in_] selects the map's columns in its order."
    )


def _listed(heading: str, names: Sequence[str]) -> str:
    shown = [*names[:_NAMES_LISTED], "..."] if len(names) > _NAMES_LISTED else names
    return "".join([f"{heading}\n", *(f"- {name}\n" for name in shown)]) if names else ""


def as_frame(values: NDArray[Any], columns: Names, source: object, package: str) -> Any:
    """`values` as a data frame of `package`. A pandas frame keeps the index of its `source`."""
    frames = import_module(package)
    if package == "polars":
        return frames.DataFrame(values, schema=columns.tolist(), orient="row")
    index = source.index if isinstance(source, frames.DataFrame) else None
    return frames.DataFrame(values, index=index, columns=columns, copy=False)
