"""scikit-learn's estimator protocol, for a class that cannot inherit it from there."""

import inspect
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from imgsom.errors import InputError
from imgsom.som.checks import check_choice
from imgsom.som.tables import OUTPUTS, Names, as_frame


class Estimator(ABC):
    """Parameters, feature names and output containers. `fit` sets `n_features_in_`."""

    n_features_in_: int
    feature_names_in_: Names

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        for name in params:
            check_choice("parameter", name, self.get_params())
        vars(self).update(params)
        return self

    def set_output(self, *, transform: str | None = None) -> Self:
        """Make `transform` return "pandas" or "polars" data frames, or "default" arrays."""
        if transform is not None:
            check_choice("output", transform, OUTPUTS)
            self._sklearn_output_config = {"transform": transform}  # `clone` copies this name
        return self

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> Names:
        """The names of `transform`'s columns: som0, som1 and so on, by flat unit id."""
        self._check_fitted()
        if input_features is not None:
            if self._names is not None and not np.array_equal(input_features, self._names):
                raise InputError("input_features is not equal to feature_names_in_")
            if len(input_features) != self.n_features_in_:
                raise InputError(
                    "input_features should have length equal to the number of features,"
                    f" {self.n_features_in_}, not {len(input_features)}"
                )
        prefix = type(self).__name__.lower()
        return np.array([f"{prefix}{column}" for column in range(self._n_features_out)], object)

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        changed = (
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(defaults[name].default)
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_features_in_")

    def __sklearn_tags__(self) -> Any:
        from imgsom.som.scikit import tags

        return tags()

    @property
    @abstractmethod
    def _n_features_out(self) -> int:
        """How many columns `transform` returns."""

    @property
    def _names(self) -> Names | None:
        return getattr(self, "feature_names_in_", None)

    def _keep_names(self, names: Names | None) -> None:
        # The attribute's absence is how scikit-learn says that there are no names.
        vars(self).pop("feature_names_in_", None)
        if names is not None:
            self.feature_names_in_ = names

    def _check_fitted(self) -> None:
        if self.__sklearn_is_fitted__():
            return
        message = f"this {type(self).__name__} is not fitted yet; call fit first"
        if not _is_sklearn_loaded():
            raise InputError(message)
        from imgsom.som.scikit import NotFittedError

        raise NotFittedError(message)

    def _as_output(self, values: NDArray[Any], source: object) -> Any:
        """`values`, which were made from `source`, in the container that the user asked for."""
        output = getattr(self, "_sklearn_output_config", {}).get("transform")
        if output is None and _is_sklearn_loaded():
            from imgsom.som.scikit import configured_output

            output = configured_output()
        if output in (None, "default"):
            return values
        check_choice("output", output, OUTPUTS)
        return as_frame(values, self.get_feature_names_out(), source, output)


def _is_sklearn_loaded() -> bool:
    return sys.modules.get("sklearn") is not None
