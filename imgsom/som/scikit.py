"""The parts of scikit-learn's protocol that need its own classes.

It is slow to import and no dependency, so this module loads only once the user has loaded it.
"""

from typing import Any

from sklearn import exceptions, get_config
from sklearn.utils import Tags, TargetTags, TransformerTags

from imgsom.errors import InputError


class NotFittedError(InputError, exceptions.NotFittedError):  # type: ignore[misc]
    """Caught by code that expects either package's error."""


def tags() -> Any:
    return Tags(
        estimator_type="clusterer",
        target_tags=TargetTags(required=False),
        transformer_tags=TransformerTags(preserves_dtype=["float32"]),
    )


def configured_output() -> str:
    """What `sklearn.set_config(transform_output=...)` asks of every transformer."""
    return str(get_config()["transform_output"])
