"""Search by a picture: the plainest way to ask."""

from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from imgsom.errors import InputError
from imgsom.features import DEFAULT_EXTRACTOR
from imgsom.library.maps.probe import squared_distances
from imgsom.library.search.balance import BalancedSpace
from imgsom.library.search.query import Query
from imgsom.library.search.ranking import Candidates, Scope
from imgsom.library.search.sources import find_sources
from imgsom.library.search.space import MapSpace


@dataclass(frozen=True)
class Measure:
    """How distances to a picture are taken. `Library.find` explains the fields."""

    structure: float | None = None
    rings: int | None = None
    exact: bool = False

    def __post_init__(self) -> None:
        rings, structure = self.rings, self.structure
        if rings is not None and (not isinstance(rings, Integral) or rings < 0):
            raise InputError(f"rings must be a whole number from 0 up, not {rings!r}")
        if rings is not None and self.exact:
            raise InputError("rings keeps to a few cells and exact scans them all: choose one")
        if structure is not None and not (isinstance(structure, Real) and 0 <= structure <= 1):
            raise InputError(f"structure goes from 0, for colour alone, to 1; not {structure!r}")

    def space(self, scope: Scope, centre: list[Query]) -> tuple[MapSpace, int]:
        """The space to search, and the best-matching unit of the mean of `centre`."""
        space = MapSpace(scope, exact=self.exact)
        unit = space.cell_of(centre[0]) if len(centre) == 1 else None
        origins = [space.vector(one) for one in centre]
        if unit is None:
            unit = scope.photo_map.best_unit(np.mean(origins, axis=0))
        if self.structure is not None:
            space = BalancedSpace(scope, self.structure, origins, exact=self.exact)
        if self.rings is not None:
            around = scope.photo_map.around(unit, self.rings)
            space.among = around if scope.among is None else np.intersect1d(around, scope.among)
        return space, unit


@dataclass(frozen=True)
class ByPicture:
    query: Query
    measure: Measure

    @property
    def own(self) -> frozenset[int]:
        return self.query.own

    def candidates(self, scope: Scope, count: int) -> Candidates:
        space, unit = self.measure.space(scope, [self.query])
        # The same bytes come first, even where other pictures have the same vector.
        same = [] if self.query.content is None else [self.query.content]
        apart = [np.zeros(len(same), np.float32)]
        if self._is_aided(scope) and (sources := self._sources(space)):
            same += sources
            vectors = space.vectors_of(np.array(sources))
            apart.append(np.sqrt(squared_distances(vectors, space.vector(self.query))))
        contents, distances = space.nearest_to(self.query, count)
        is_other = ~np.isin(contents, same)
        return Candidates(
            np.concatenate([np.array(same, np.int64), contents[is_other]]),
            np.concatenate([*apart, distances[is_other]]),
            unit,
            len(same),
            described=scope.described(space.passed_over),
        )

    def _is_aided(self, scope: Scope) -> bool:
        """Any choice of how to measure asks for what the extractor sees alone."""
        is_outside = self.query.content is None or not self.own
        return (
            is_outside and self.measure == Measure() and scope.extractor.name == DEFAULT_EXTRACTOR
        )

    def _sources(self, space: MapSpace) -> list[int]:
        return [one for one in find_sources(space, self.query) if one != self.query.content]
