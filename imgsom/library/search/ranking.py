"""The one path from a way to ask to its matches.

A way to ask is one class that proposes candidates with their distances. Filters, the query's own
files, identical files and relations are handled here, once for them all.
"""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from imgsom.errors import InputError
from imgsom.features import Extractor, Floats
from imgsom.library.filters import Filter
from imgsom.library.maps.photo_map import PhotoMap
from imgsom.library.results import Described, Match, Relation
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import Ids, runs

_RELATIONS: tuple[Relation, ...] = ("same", "neighbour", "far")
_SHORTLIST = 500


@dataclass(frozen=True)
class Scope:
    """Where to look."""

    context: Context
    extractor: Extractor
    photo_map: PhotoMap
    among: Ids | None = None
    """The only contents that may match, ascending; None for all."""
    is_quick: bool = False
    """Whether to answer from a guess at the likeliest pictures, rather than wait for a table."""

    def described(self, passed_over: int = 0) -> Described:
        """What an answer covers that left so many pictures out on a guess."""
        count = len(self.photo_map)
        return Described(count, count, count - passed_over)


class Candidates(NamedTuple):
    contents: Ids
    """In any order; of equal `distances`, the earlier wins."""
    distances: Floats
    unit: int | None
    """The cell that relations refer to; None for that of the best candidate."""
    verified: int = 0
    """This many at the start show the very picture. They come first, whatever their distances."""
    is_guess: NDArray[np.bool_] | None = None
    """For each, whether it is merely among the nearest, and does not fit."""
    described: Described | None = None
    """None if every picture had its final description."""


class Ask(Protocol):
    @property
    def own(self) -> frozenset[int]:
        """The ids of the files that it was asked with, which are no matches."""

    def candidates(self, scope: Scope, count: int) -> Candidates:
        """The `count` best or more; fewer only if there are no more."""


def check_k(k: int) -> None:
    if not isinstance(k, Integral) or k < 1:
        raise InputError(f"k must be a whole number from 1 up, not {k!r}")


def shortlist(count: int) -> int:
    """How many a rough score must propose, for the full distance to find the `count` best."""
    return max(_SHORTLIST, 2 * count)


def rank(scope: Scope, ask: Ask, k: int, where: Filter | None) -> tuple[list[Match], Described]:
    """The `k` best matches, the verified ones and then the nearest, and what they cover."""
    context, photo_map, own = scope.context, scope.photo_map, ask.own
    passing = context.query.passing(where) if where else None
    if passing is not None:
        scope = replace(scope, among=passing.contents)
    wanted = int(min(k, len(photo_map))) + len(own)
    while True:
        contents, distances, unit, verified, is_guess, described = ask.candidates(scope, wanted)
        described = described or scope.described()
        is_guess = np.zeros(len(contents), bool) if is_guess is None else is_guess
        matches: list[Match] = []
        order = np.r_[:verified, verified + np.argsort(distances[verified:], kind="stable")]
        for best in runs(order, wanted):
            cells = photo_map.cells_of(contents[best])
            unit = int(cells[0]) if unit is None else unit
            cells[cells < 0] = unit  # the query's own bytes may be newer than the map
            rings = np.minimum(photo_map.grid.rings_from(unit)[cells], len(_RELATIONS) - 1)
            files = context.catalogue.files_showing(contents[best])
            columns = contents[best], distances[best], cells, rings, best < verified, is_guess[best]
            for content, distance, cell, ring, *flags in zip(
                *(column.tolist() for column in columns), strict=True
            ):
                shown = [
                    (id, path)
                    for id, path in files.get(content, ())
                    if id not in own and (passing is None or passing.has(id))
                ]
                if shown:
                    matches.append(
                        Match(*shown[0], distance, cell, _RELATIONS[ring], len(shown) - 1, *flags)
                    )
            if len(matches) >= k:
                return matches[:k], described
        # Files can leave the catalogue a moment before they leave the map.
        if len(contents) < wanted or wanted >= len(photo_map):
            return matches, described
        wanted *= 2
