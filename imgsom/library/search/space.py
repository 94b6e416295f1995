"""Distances between a map's own vectors."""

from collections.abc import Sequence

import numpy as np

from imgsom.features import Floats
from imgsom.library.maps.nearest import Nearest, nearest
from imgsom.library.search.query import Query
from imgsom.library.search.ranking import Scope
from imgsom.library.storage.database import Ids, distinct

_SPREAD_SAMPLE = 64
# Probing for one more picture may cost as much as scanning this many.
_SCANNED_PER_PROBED = 500


class MapSpace:
    """For one search."""

    def __init__(self, scope: Scope, *, exact: bool = False) -> None:
        self.context, self.extractor = scope.context, scope.extractor
        self.photo_map, self.among = scope.photo_map, scope.among
        self.exact = exact
        self.passed_over = 0
        """Pictures that the last look-up left out on a guess."""
        self._vectors: dict[Query, Floats] = {}
        self._found: dict[Query, tuple[int, Nearest]] = {}

    def vector(self, query: Query) -> Floats:
        if query not in self._vectors:
            self._vectors[query] = query.vector(self.context, self.extractor, self.photo_map)
        return self._vectors[query]

    def nearest_to(self, query: Query, count: int) -> Nearest:
        """`nearest`, which is not looked up again for the same query and no larger a count."""
        if self._found.get(query, (0,))[0] < count:
            self._found[query] = count, self.nearest(self.vector(query), count)
        return self._found[query][1]

    def cell_of(self, query: Query) -> int | None:
        """None unless its very bytes are on the map."""
        cell = (
            -1 if query.content is None else self.photo_map.cells_of(np.array([query.content]))[0]
        )
        return None if cell < 0 else int(cell)

    def vectors_of(self, contents: Ids) -> Floats:
        """(n, d) for one or more contents on the map."""
        return self.photo_map.vectors_of(contents)

    def nearest(self, vector: Floats, count: int) -> Nearest:
        """The `count` nearest of those `among`, and perhaps some more."""
        photo_map, among = self.photo_map, self.among
        if among is not None and len(among) and not self.exact:
            # Where many pass a filter, enough of them are likely to be among the nearest of all.
            wider = 3 * count * len(photo_map) // len(among)
            if wider * _SCANNED_PER_PROBED < len(among):
                contents, distances = nearest(photo_map, vector, wider)
                passes = among.take(among.searchsorted(contents), mode="clip") == contents
                if passes.sum() >= count:
                    return Nearest(contents[passes], distances[passes])
        return nearest(photo_map, vector, count, exact=self.exact, among=among)

    def around(self, vectors: Floats, counts: Sequence[int]) -> Ids:
        """Likewise for several vectors, each with its count: all their contents, ascending."""
        return distinct(
            np.concatenate([one.contents for one in map(self.nearest, vectors, counts)])
        )

    def spread(self) -> float:
        """The root mean square distance between two pictures."""
        return spread_of(self.vectors_of(self._sample(_SPREAD_SAMPLE)))

    def _sample(self, most: int) -> Ids:
        """Contents from all over the map."""
        block = max(self.photo_map.blocks, key=len)
        rows = np.flatnonzero(block.is_live)
        return np.asarray(block.contents[rows[:: 1 + len(rows) // most]])


def spread_of(vectors: Floats) -> float:
    return float(np.sqrt(2 * vectors.var(axis=0).sum()))
