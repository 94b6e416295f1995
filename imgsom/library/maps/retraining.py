"""When a map is trained again, rather than given more pictures as it is.

A transform and a SOM that were learned from the first pictures suit the later ones less. So a
library that is filled piece by piece must end with about the map that one run would have given it,
without paying for a training with every piece.
"""

import json
from dataclasses import asdict, dataclass
from enum import Enum, auto
from typing import Any

import numpy as np

from imgsom.library.storage.arrays import Arrays

# A map no longer fits once this share of its pictures has come or gone,
_MOST_CHURN = 1 / 3
# or once some have, and the mean squared distance to the units has grown by this factor.
_LEAST_CHURN = 10
_MOST_ERROR_GROWTH = 1.3
# A filling ends with a training if the last one saw this share fewer pictures,
_MOST_UNSEEN = 0.03
# unless the trainings so far have covered the library this many times, plus a few seconds' worth.
_MOST_SPENT = 8
_FREELY_SPENT = 50_000


class Occasion(Enum):
    MIDWAY = auto()
    """More photos are on their way."""
    END = auto()
    """Of a run, or outside one."""
    NEW_FOLDER = auto()
    """The end of a run that added a folder of photos."""


@dataclass(frozen=True)
class Training:
    """How a map was trained and how well it fitted then."""

    chosen: dict[str, Any]
    """The SOM options that the user set. Retraining keeps them."""
    pictures: int
    squared_error: float
    """Mean squared distance from a picture to its unit."""
    churn: int = 0
    """Pictures added or removed by merges since."""
    is_provisional: bool = False
    """Made midway through a first filling, only to have something to show."""
    earlier: int = 0
    """The pictures of all the trainings that led to this one, provisional ones aside."""

    @property
    def spent(self) -> int:
        return 0 if self.is_provisional else self.earlier + self.pictures

    @property
    def is_worn_out(self) -> bool:
        return self.churn > _MOST_CHURN * self.pictures

    def misfits(self, squared_error: float) -> bool:
        has_grown = squared_error > _MOST_ERROR_GROWTH * self.squared_error
        return has_grown and self.churn >= _LEAST_CHURN

    def is_outgrown(self, pictures: int, occasion: Occasion) -> bool:
        """Whether a filling that has reached this many `pictures` is to end with a training.

        A library is being filled if it gets a new folder, or has outgrown a map before.
        """
        if occasion is Occasion.MIDWAY:
            return False
        is_filling = occasion is Occasion.NEW_FOLDER or self.earlier > 0
        is_behind = pictures - self.pictures >= max(_LEAST_CHURN, _MOST_UNSEEN * self.pictures)
        is_affordable = self.spent <= _MOST_SPENT * pictures + _FREELY_SPENT
        return self.is_provisional or (is_filling and is_behind and is_affordable)

    def save(self, arrays: Arrays) -> None:
        arrays.save({"training": np.frombuffer(json.dumps(asdict(self)).encode(), np.uint8)})

    @classmethod
    def load(cls, arrays: Arrays) -> "Training":
        return cls(**json.loads(arrays["training"].tobytes()))
