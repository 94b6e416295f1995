"""The vectors by which outliers and wrong labels are found."""

from collections.abc import Callable

import numpy as np

from imgsom.features import Extractor, Floats
from imgsom.library.maps.photo_map import PhotoMap
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import Ids

View = Callable[[Ids], Floats]
"""From row numbers to their vectors."""
_LEAST_SPREAD = 0.2


def views_of(
    context: Context, extractor: Extractor, photo_map: PhotoMap, contents: Ids
) -> list[View]:
    """The vectors on the map and, if those were transformed, the raw descriptors.

    The transform that makes search accurate scales away how far from the rest a picture lies.
    """
    views: list[View] = [lambda rows: photo_map.vectors_of(contents[rows])]
    if photo_map.learned:
        views.append(lambda rows: context.derived.vectors(extractor, contents[rows]))
    return views


def shuffled(context: Context, contents: Ids) -> Ids:
    """Their row numbers, in an order that owes nothing to names or to when they were indexed."""
    known = context.catalogue.in_hash_order(np.unique(contents))
    places = np.zeros(contents.max(initial=0) + 1, np.int64)
    places[known] = np.arange(len(known))
    return np.argsort(places[contents], kind="stable")


class Landmarks:
    """A few rows that stand for a set, so that each row meets a bounded number of others."""

    def __init__(self, view: View, rows: Ids, *, standardise: bool = False) -> None:
        """standardise: give the dimensions nearly equal weight."""
        self._view = view
        vectors = view(rows)
        # Centred and scaled, so that float32 will do whatever units the vectors came in.
        self._mean: Floats = vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
        spreads = vectors.std(axis=0, dtype=np.float64)
        units = spreads + (_LEAST_SPREAD * spreads.mean() or 1) if standardise else 1
        self._scale = np.float32(units * (np.sqrt(2 * np.square(spreads / units).sum()) or 1))
        scaled = self._scaled(vectors)
        self._doubled, self._squares = -2 * scaled.T, np.square(scaled).sum(axis=1)

    def squared_distances(self, rows: Ids) -> Floats:
        """(rows, landmarks). That between two landmarks is 1 on average."""
        vectors = self._scaled(self._view(rows))
        squares = vectors @ self._doubled
        squares += self._squares
        squares += np.einsum("ij,ij->i", vectors, vectors)[:, None]
        return np.asarray(np.maximum(squares, 0, out=squares))

    def _scaled(self, vectors: Floats) -> Floats:
        scaled = vectors - self._mean
        scaled /= self._scale
        return scaled
