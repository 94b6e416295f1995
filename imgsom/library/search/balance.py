"""Where distances are measured: in a map's own vectors, or with colour and structure reweighed."""

from collections.abc import Iterator

import numpy as np

from imgsom.errors import InputError
from imgsom.features import Extractor, Floats, checked_extract, checked_project
from imgsom.library.maps.nearest import nearest
from imgsom.library.maps.photo_map import PhotoMap
from imgsom.library.maps.scan_tables import Bytes, Table, kept
from imgsom.library.search.query import Query
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import Ids
from imgsom.library.storage.derived import raw_vectors, runs

_NAME = "balance-2"
_COLOUR_AXES = 32
_STRUCTURE_AXES = 64
_AXES_SAMPLE = 600
_SPREAD_SAMPLE = 64
_SPARE = 100
_FACTS = 4 * np.dtype(np.float32).itemsize


class MapSpace:
    """The vectors that `similar` ranks."""

    def __init__(
        self, context: Context, extractor: Extractor, photo_map: PhotoMap, *, exact: bool = False
    ) -> None:
        self.context = context
        self.extractor = extractor
        self.photo_map = photo_map
        self._exact = exact

    def vector(self, query: Query) -> Floats:
        return query.vector(self.context, self.extractor, self.photo_map)

    def vectors_of(self, contents: Ids) -> Floats:
        """(n, d) for one or more contents on the map."""
        return self.photo_map.vectors_of(contents)

    def near(self, vector: Floats, count: int, among: Ids | None) -> Ids:
        """The `count` nearest contents and perhaps some more, in no order."""
        return nearest(self.photo_map, vector, count, exact=self._exact, among=among).contents

    def spread(self) -> float:
        """The root mean square distance between two pictures."""
        return _spread(self.vectors_of(self._sample(_SPREAD_SAMPLE)))

    def _sample(self, most: int) -> Ids:
        """Contents from all over the map."""
        block = max(self.photo_map.blocks, key=len)
        rows = np.flatnonzero(block.is_live)
        return np.asarray(block.contents[rows[:: 1 + len(rows) // most]])


class BalancedSpace(MapSpace):
    """From colour alone at 0, through the map's own vectors at 0.5, to structure alone at 1.

    Squared distances are blended linearly in between. The map's cells say little about such
    neighbours, so every picture is scanned, at 8 bits.
    """

    def __init__(
        self, context: Context, extractor: Extractor, photo_map: PhotoMap, structure: float
    ) -> None:
        super().__init__(context, extractor, photo_map)
        if not isinstance(structure, int | float | np.floating) or not 0 <= structure <= 1:
            raise InputError(f"structure goes from 0, for colour alone, to 1; not {structure!r}")
        lean = 2 * float(structure) - 1
        self._weights = np.array([max(-lean, 0), 1 - abs(lean), max(lean, 0)], np.float32)
        self._sizes = _COLOUR_AXES, photo_map.weights.shape[1], _STRUCTURE_AXES
        self._gains = np.sqrt(self._weights).repeat(self._sizes)
        base = photo_map.blocks[0]
        self._reduction = kept(context, photo_map, base, f"{_NAME}-axes", 1, self._learn)[0]
        self.table = Table(context, photo_map, _NAME, self._quantised)

    def vector(self, query: Query) -> Floats:
        if query.content is not None and self.photo_map.cells_of(np.array([query.content]))[0] >= 0:
            return self.vectors_of(np.array([query.content])).ravel()
        raw = checked_extract(self.extractor, query.picture(self.context))[None]
        own = checked_project(self.extractor, raw, self.photo_map.learned)
        return self._joined(raw, own).ravel() * self._gains

    def vectors_of(self, contents: Ids) -> Floats:
        return np.vstack([self._stored(run) for run in runs(contents, 1024)]) * self._gains

    def near(self, vector: Floats, count: int, among: Ids | None) -> Ids:
        first, last = np.flatnonzero(self._gains)[[0, -1]]
        used = slice(first, last + 1)
        towards = -2 * (vector * self._gains)[used]

        def squares_less_a_constant(columns: Bytes) -> Floats:
            facts = np.ascontiguousarray(columns[-_FACTS:].T).view(np.float32)
            products = towards @ columns[used].view(np.int8).astype(np.float32)
            return np.asarray(products * facts[:, 0] + facts[:, 1:] @ self._weights)

        return self.table.best(squares_less_a_constant, count + _SPARE, among)

    def _quantised(self, contents: Ids) -> Bytes:
        """Signed bytes, then as float32 their step and the three parts' squared lengths."""
        vectors = self._stored(contents)
        steps = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12) / np.float32(127)
        lengths = np.add.reduceat(np.square(vectors), np.cumsum((0, *self._sizes[:2])), axis=1)
        codes = np.rint(vectors / steps).astype(np.int8)
        facts = np.hstack([steps, lengths], dtype=np.float32)
        return np.hstack([codes.view(np.uint8), facts.view(np.uint8)])

    def _stored(self, contents: Ids) -> Floats:
        raw = raw_vectors(self.context, self.extractor, contents)
        return self._joined(raw, self.photo_map.vectors_of(contents))

    def _joined(self, raw: Floats, own: Floats) -> Floats:
        reduced = np.hstack(self._parts(raw)) @ self._reduction[:-1] + self._reduction[-1]
        colour, structure = np.hsplit(reduced, [_COLOUR_AXES])
        return np.hstack([colour, own, structure], dtype=np.float32)

    def _learn(self) -> Iterator[Floats]:
        """An affine map of the two parts to their principal axes, as spread out as the map is."""
        sample = self._sample(_AXES_SAMPLE)
        parts = self._parts(raw_vectors(self.context, self.extractor, sample))
        spread = _spread(self.photo_map.vectors_of(sample))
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
            own_spread = max(_spread(part @ axes.T), 0.1 * _spread(joined), 1e-9)
            corner[:, : len(axes)] = axes.T * (spread / own_spread)
        yield np.vstack([matrix, -joined.mean(axis=0) @ matrix], dtype=np.float32)

    def _parts(self, raw: Floats) -> tuple[Floats, Floats]:
        parts = self.extractor.colour_and_structure(raw, self.photo_map.learned)
        if parts is None:
            raise InputError(
                f"the extractor {self.extractor.name!r} does not keep colour and structure apart;"
                " use fusion to balance them"
            )
        return parts


def has_parts(extractor: Extractor) -> bool:
    return type(extractor).colour_and_structure is not Extractor.colour_and_structure


def _spread(vectors: Floats) -> float:
    return float(np.sqrt(2 * vectors.var(axis=0).sum()))
