"""The mosaic: a slot of its own for every vector."""

import math

import numpy as np
from numpy.typing import ArrayLike

from imgsom.som.checks import Ints, as_vectors, check_positive
from imgsom.som.estimator import SOM


def mosaic(X: ArrayLike, som: SOM | None = None, aspect: float = 1.0, seed: int = 0) -> Ints:
    """(rows, cols) holding each row number of `X` once, and -1 in the last slots."""
    vectors = as_vectors(X)
    check_positive("aspect", aspect)
    som = som or SOM(seed=seed).fit(vectors)
    count = len(vectors)
    cols = min(count, math.ceil(math.sqrt(count * aspect)))
    places = som.grid_.fractions[som.predict(vectors)]
    order = np.argsort(places[:, 0], kind="stable")
    slots = np.full(math.ceil(count / cols) * cols, -1)
    slots[:count] = order[np.lexsort((places[order, -1], np.arange(count) // cols))]
    return slots.reshape(-1, cols)
