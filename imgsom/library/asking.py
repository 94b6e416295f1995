"""The methods of `Library` for further ways to ask: by region, colour, sketch and feedback."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from imgsom.errors import InputError
from imgsom.features import Floats
from imgsom.features.palette import palette_distances, rough_palette_distances
from imgsom.features.sketch import Sketch
from imgsom.library.core import LibraryCore, extractor_named
from imgsom.library.filters import Filter
from imgsom.library.maps.nearest import Nearest, best_unit
from imgsom.library.maps.photo_map import PhotoMap
from imgsom.library.maps.scan_tables import Bytes
from imgsom.library.results import Match
from imgsom.library.search import inputs as wishes
from imgsom.library.search import query as queries
from imgsom.library.search.balance import BalancedSpace, MapSpace, has_parts
from imgsom.library.search.colour_sketch import LAYOUT, PALETTE, Aspect
from imgsom.library.search.feedback import Taste
from imgsom.library.search.inputs import Canvas, Colour, Region
from imgsom.library.search.query import Query, Source
from imgsom.library.storage.database import Ids

MOST_MARKED = 200
_SHORTLIST = 500


class Asking(LibraryCore):
    """See `Library`."""

    def find(
        self,
        source: Source | None = None,
        k: int = 10,
        *,
        region: Region | None = None,
        more: Iterable[Source] = (),
        less: Iterable[Source] = (),
        structure: float | None = None,
        extractor: str | None = None,
        rings: int | None = None,
        exact: bool = False,
        where: Filter | None = None,
    ) -> list[Match]:
        """`similar`, with options that all combine.

        region: left, top, right and bottom of a part of `source`, as fractions from 0 to 1.
        more, less: pictures to come closer to and to keep away from. They are left out of the
            results, and with `more` no `source` is needed.
        structure: from 0, for colour alone, through the usual ranking at 0.5, to 1, for structure
            alone; see `can_balance`.
        """
        queries.check_request(k, rings, exact)
        chosen = extractor_named(extractor)
        liked, disliked = self._marked(more, less)
        if source is None and (region is not None or not liked):
            raise InputError("give a picture to start from")
        query = None
        if source is not None and region is not None:
            query = wishes.read_region(self.context, source, region)
        elif source is not None:
            query = self.query(source)
        photo_map = self._atlas.get(chosen)
        if photo_map is None:
            return []
        space = MapSpace(self.context, chosen, photo_map, exact=exact)
        centre = np.mean([space.vector(one) for one in ([query] if query else liked)], axis=0)
        if query and structure is None and not liked and not disliked:
            return queries.find_matches(
                self.context, photo_map, centre, query, k, rings=rings, exact=exact, where=where
            )
        unit = best_unit(photo_map, centre)
        if structure is not None:
            space = BalancedSpace(self.context, chosen, photo_map, structure)
        among = self._among(photo_map, where, unit, rings)
        if query and not liked and not disliked:
            found = _by_distance(space, query, k, among)
        else:
            found = _by_taste(space, query, liked, disliked, k, among)
        own = frozenset[int]().union(*(one.own for one in [query, *liked, *disliked] if one))
        return self._matches(photo_map, *found, k, unit=unit, own=own, where=where)

    def find_colours(
        self,
        colours: str | Iterable[Colour],
        k: int = 10,
        *,
        extractor: str | None = None,
        where: Filter | None = None,
    ) -> list[Match]:
        """The photos made of one to five colours, such as `["#d22:60", "teal"]`.

        A share is a percentage of the picture. What the shares leave is split among the colours
        without one, or else may be any colour. `extractor` only picks the map of `cell`.
        """
        wanted = wishes.read_colours(colours)
        rough, full = partial(rough_palette_distances, wanted), partial(palette_distances, wanted)
        return self._at_a_glance(PALETTE, rough, full, k, extractor, where)

    def find_sketch(
        self,
        sketch: Canvas,
        k: int = 10,
        *,
        extractor: str | None = None,
        where: Filter | None = None,
    ) -> list[Match]:
        """The photos laid out like a rough painting, whose transparent parts may be anything.

        The canvas stands for the whole frame. `extractor` only picks the map of `cell`.
        """
        painted = Sketch(wishes.read_canvas(self.context, sketch))
        rough, full = painted.rough_distances, painted.distances
        return self._at_a_glance(LAYOUT, rough, full, k, extractor, where)

    def can_balance(self, extractor: str | None = None) -> bool:
        """Whether `find` takes `structure` with this extractor."""
        return has_parts(extractor_named(extractor))

    def prepare_asking(self, extractor: str | None = None) -> None:
        """Do now what the first search by colour, sketch or balance would have to."""
        chosen = extractor_named(extractor)
        if (photo_map := self._atlas.get(chosen)) is not None:
            PALETTE.table(self.context, photo_map).open()
            LAYOUT.table(self.context, photo_map).open()
            if has_parts(chosen):
                BalancedSpace(self.context, chosen, photo_map, 0.5).table.open()

    def _marked(
        self, more: Iterable[Source], less: Iterable[Source]
    ) -> tuple[list[Query], list[Query]]:
        liked, disliked = (
            [marks] if isinstance(marks, str) else list(marks) for marks in (more, less)
        )
        if (count := len(liked) + len(disliked)) > MOST_MARKED:
            raise InputError(f"mark at most {MOST_MARKED} pictures, not {count:,}")
        return list(map(self.query, liked)), list(map(self.query, disliked))

    def _among(
        self, photo_map: PhotoMap, where: Filter | None, unit: int = 0, rings: int | None = None
    ) -> Ids | None:
        among = self.context.catalogue.live_contents(where) if where else None
        if rings is None:
            return among
        cells = photo_map.grid.within(unit, rings).tolist()
        members = np.concatenate([photo_map.members(cell) for cell in cells])
        return np.sort(members) if among is None else np.intersect1d(members, among)

    def _at_a_glance(
        self,
        aspect: Aspect,
        rough: Callable[[Bytes], Floats],
        full: Callable[[Bytes], Floats],
        k: int,
        extractor: str | None,
        where: Filter | None,
    ) -> list[Match]:
        queries.check_request(k, None, False)
        photo_map = self._atlas.get(extractor_named(extractor))
        if photo_map is None:
            return []
        table = aspect.table(self.context, photo_map)
        contents = np.sort(table.best(rough, _shortlist(k), self._among(photo_map, where)))
        distances = aspect.distances(self.context, full, contents)
        return self._matches(photo_map, contents, distances, k, where=where)

    def _matches(
        self,
        photo_map: PhotoMap,
        contents: Ids,
        distances: Floats,
        k: int,
        *,
        unit: int | None = None,
        own: frozenset[int] = frozenset(),
        where: Filter | None = None,
    ) -> list[Match]:
        """The best `k` candidates. Without a `unit`, relations are to the best one's cell."""
        order = np.argsort(distances, kind="stable")
        matches: list[Match] = []
        while len(order) and len(matches) < k:
            best, order = order[: k + len(own)], order[k + len(own) :]
            cells = photo_map.cells_of(contents[best])
            unit = int(cells[0]) if unit is None else unit
            found = Nearest(contents[best], distances[best], cells, unit)
            matches += queries.to_matches(self.context, photo_map, found, own=own, where=where)
        return matches[:k]


def _shortlist(k: int) -> int:
    return max(_SHORTLIST, 2 * int(k))


def _by_distance(space: MapSpace, query: Query, k: int, among: Ids | None) -> tuple[Ids, Floats]:
    vector = space.vector(query)
    contents = np.sort(space.near(vector, int(k) + 1, among))
    if not len(contents):
        return contents, np.empty(0, np.float32)
    # The same bytes go first, so that they win a tie.
    contents = contents[np.argsort(contents != query.content, kind="stable")]
    distances = np.linalg.norm(space.vectors_of(contents) - vector, axis=1)
    distances[contents == query.content] = 0
    return contents, distances


def _by_taste(
    space: MapSpace,
    query: Query | None,
    liked: list[Query],
    disliked: list[Query],
    k: int,
    among: Ids | None,
) -> tuple[Ids, Floats]:
    wanted = [query, *liked] if query else liked
    vectors = np.array([space.vector(one) for one in wanted + disliked])
    taste = Taste(vectors[: len(wanted)], vectors[len(wanted) :], space.spread())
    moved, *others = taste.leads()
    count = _shortlist(k) + len(vectors)
    found = [space.near(moved, count, among)]
    found += [space.near(lead, count // len(others) // 2 + 1, among) for lead in others]
    marked = [one.content for one in liked + disliked if one.content is not None]
    contents = np.setdiff1d(np.concatenate(found), np.array(marked, np.int64))
    if not len(contents):
        return contents, np.empty(0, np.float32)
    return contents, taste.distances(space.vectors_of(contents))
