"""Distances that lean towards colour or towards structure."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial

import numpy as np

from imgsom.errors import InputError
from imgsom.features import Extractor, Floats, checked_extract, checked_project
from imgsom.library.maps.nearest import Nearest
from imgsom.library.maps.photo_map import Block
from imgsom.library.maps.probe import squared_distances
from imgsom.library.maps.scan_tables import Bytes, Table, columns_of, kept, lowest
from imgsom.library.search.query import Query
from imgsom.library.search.ranking import Scope
from imgsom.library.search.space import MapSpace, spread_of
from imgsom.library.storage.database import Ids, runs
from imgsom.library.storage.kinds import vectors_of

_TABLE = "balance-3"
_COLOUR_AXES = 32
_STRUCTURE_AXES = 64
_AXES_SAMPLE = 600
_SPARE = 100
_READ_AT_ONCE = 16_000
_ROWS_AT_ONCE = 1024
_FACTS = 4 * np.dtype(np.float32).itemsize


class BalancedSpace(MapSpace):
    """From colour alone at 0, through the map's own vectors at 0.5, to structure alone at 1.

    Squared distances are blended linearly in between. The map's cells say little about such
    neighbours, so every picture is scanned: at 8 bits for a shortlist or, with `exact`, in full.
    Until that table is made, a quick search reads the cells nearest to `origins`, which are
    vectors of the map.
    """

    def __init__(
        self, scope: Scope, structure: float, origins: Sequence[Floats] = (), *, exact: bool = False
    ) -> None:
        super().__init__(scope, exact=exact)
        lean = 2 * float(structure) - 1
        self._weights = np.array([max(-lean, 0), 1 - abs(lean), max(lean, 0)], np.float32)
        self._sizes = _COLOUR_AXES, self.photo_map.weights.shape[1], _STRUCTURE_AXES
        self._gains = np.sqrt(self._weights).repeat(self._sizes)
        self._origins = origins if scope.is_quick else ()
        if not has_parts(self.extractor):
            raise _no_parts(self.extractor)

    @property
    def table(self) -> Table:
        source = vectors_of(self.extractor)
        return Table(self.context, self.photo_map, _TABLE, source, self._quantised, _READ_AT_ONCE)

    def vector(self, query: Query) -> Floats:
        if self.cell_of(query) is not None:
            return self.vectors_of(np.array([query.content])).ravel()
        raw = checked_extract(self.extractor, query.picture(self.context))[None]
        own = checked_project(self.extractor, raw, self.photo_map.learned)
        return self._joined(raw, own).ravel() * self._gains

    def vectors_of(self, contents: Ids) -> Floats:
        parts = [
            self._joined(self._raw(run), self.photo_map.vectors_of(run))
            for run in runs(contents, _ROWS_AT_ONCE)
        ]
        return np.vstack(parts) * self._gains

    def nearest(self, vector: Floats, count: int) -> Nearest:
        if self.exact:
            contents = np.sort(self.photo_map.column("contents"))
            contents = contents if self.among is None else np.intersect1d(contents, self.among)
        else:
            contents = self.around(vector[None], [count])
        parts = [
            squared_distances(self.vectors_of(run), vector) for run in runs(contents, _ROWS_AT_ONCE)
        ]
        distances = np.sqrt(np.concatenate([np.empty(0, np.float32), *parts]))
        order = np.argsort(distances, kind="stable")[: count + _SPARE]
        return Nearest(contents[order], distances[order])

    def around(self, vectors: Floats, counts: Sequence[int]) -> Ids:
        if self.exact:
            return super().around(vectors, counts)
        first, last = np.flatnonzero(self._gains)[[0, -1]]
        used = slice(first, last + 1)
        towards = -2 * (vectors * self._gains)[:, used]

        def squares_less_a_constant(columns: Bytes) -> Floats:
            facts = columns_of(columns[-_FACTS:]).view(np.float32)
            products = towards @ columns[used].view(np.int8).astype(np.float32)
            return np.asarray(products * facts[:, 0] + facts[:, 1:] @ self._weights)

        guess = partial(self._likeliest, sum(counts)) if self._origins else None
        contents, self.passed_over = self.table.best(
            squares_less_a_constant, [count + _SPARE for count in counts], self.among, guess
        )
        return contents

    def _likeliest(self, count: int, contents: Ids) -> Ids:
        weights = self.photo_map.weights
        gaps = np.min([squared_distances(weights, origin) for origin in self._origins], axis=0)
        return contents[lowest(gaps[self.photo_map.cells_of(contents)], max(count, _READ_AT_ONCE))]

    def _quantised(self, block: Block, rows: slice) -> Bytes:
        """Signed bytes, then as float32 their step and the three parts' squared lengths."""
        vectors = self._joined(self._raw(block.contents[rows]), block.vectors[rows])
        steps = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12) / np.float32(127)
        lengths = np.add.reduceat(np.square(vectors), np.cumsum((0, *self._sizes[:2])), axis=1)
        codes = np.rint(vectors / steps).astype(np.int8)
        facts = np.hstack([steps, lengths], dtype=np.float32)
        return np.hstack([codes.view(np.uint8), facts.view(np.uint8)])

    def _raw(self, contents: Ids) -> Floats:
        return self.context.derived.vectors(self.extractor, contents)

    def _joined(self, raw: Floats, own: Floats) -> Floats:
        reduced = np.hstack(self._parts(raw)) @ self._reduction[:-1] + self._reduction[-1]
        colour, structure = np.hsplit(reduced, [_COLOUR_AXES])
        return np.hstack([colour, own, structure], dtype=np.float32)

    @cached_property
    def _reduction(self) -> Floats:
        base = self.photo_map.blocks[0]
        return np.asarray(kept(self.context, base, f"{_TABLE}-axes", 1, self._learn)[0])

    def _learn(self) -> Iterator[Floats]:
        """An affine map of the two parts to their principal axes, as spread out as the map is."""
        sample = self._sample(_AXES_SAMPLE)
        parts = self._parts(self._raw(sample))
        spread = spread_of(self.photo_map.vectors_of(sample))
        joined = np.hstack(parts)
        matrix = np.zeros((joined.shape[1], _COLOUR_AXES + _STRUCTURE_AXES), np.float32)
        corners = (
            matrix[: parts[0].shape[1], :_COLOUR_AXES],
            matrix[parts[0].shape[1] :, _COLOUR_AXES:],
        )
        for part, corner in zip(parts, corners, strict=True):
            axes = np.linalg.svd(part - part.mean(axis=0), full_matrices=False)[2][
                : corner.shape[1]
            ]
            # A part that hardly varies, such as the colour of black-and-white photos, is noise.
            own_spread = max(spread_of(part @ axes.T), 0.1 * spread_of(joined), 1e-9)
            corner[:, : len(axes)] = axes.T * (spread / own_spread)
        yield np.vstack([matrix, -joined.mean(axis=0) @ matrix], dtype=np.float32)

    def _parts(self, raw: Floats) -> tuple[Floats, Floats]:
        parts = self.extractor.colour_and_structure(raw, self.photo_map.learned)
        if parts is None:
            raise _no_parts(self.extractor)
        return parts


def _no_parts(extractor: Extractor) -> InputError:
    return InputError(
        f"the extractor {extractor.name!r} does not keep colour and structure apart;"
        " use fusion to balance them"
    )


def has_parts(extractor: Extractor) -> bool:
    return type(extractor).colour_and_structure is not Extractor.colour_and_structure
