"""Where distances are measured: in a map's own vectors, or with colour and structure reweighed."""

import numpy as np

from imgsom.errors import InputError
from imgsom.features import Extractor, Floats, checked_extract
from imgsom.library.context import Context
from imgsom.library.database import Ids
from imgsom.library.maps import PhotoMap
from imgsom.library.queries import Query
from imgsom.library.search import nearest
from imgsom.library.tables import Bytes, Table
from imgsom.library.vectors import raw_vectors, runs

_SPARE = 100
_FACTS = 3 * np.dtype(np.float32).itemsize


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


class BalancedSpace(MapSpace):
    """`structure` of the squared distance comes from structure, and the rest from colour.

    The map's cells say little about such neighbours, so every picture is scanned, at 8 bits.
    """

    def __init__(
        self, context: Context, extractor: Extractor, photo_map: PhotoMap, structure: float
    ) -> None:
        super().__init__(context, extractor, photo_map)
        if not isinstance(structure, int | float | np.floating) or not 0 <= structure <= 1:
            raise InputError(f"structure goes from 0, for colour alone, to 1; not {structure!r}")
        self._weights = np.array([1 - structure, structure], np.float32)
        self._sizes = [part.shape[1] for part in self._parts(self._any_raw())]
        self._gains = np.sqrt(self._weights).repeat(self._sizes)
        self.table = Table(context, photo_map, "balance-1", self._quantised)

    def vector(self, query: Query) -> Floats:
        if query.content is not None and self.photo_map.cells_of(np.array([query.content]))[0] >= 0:
            return self.vectors_of(np.array([query.content])).ravel()
        raw = checked_extract(self.extractor, query.picture(self.context))
        return np.hstack(self._parts(raw[None])).ravel() * self._gains

    def vectors_of(self, contents: Ids) -> Floats:
        return np.vstack([self._joined(run) for run in runs(contents, 1024)]) * self._gains

    def near(self, vector: Floats, count: int, among: Ids | None) -> Ids:
        towards = -2 * vector * self._gains

        def squares_less_a_constant(columns: Bytes) -> Floats:
            facts = np.ascontiguousarray(columns[-_FACTS:].T).view(np.float32)
            products = towards @ columns[:-_FACTS].view(np.int8).astype(np.float32)
            return np.asarray(products * facts[:, 0] + facts[:, 1:] @ self._weights)

        return self.table.best(squares_less_a_constant, count + max(count, _SPARE), among)

    def _quantised(self, contents: Ids) -> Bytes:
        """Signed bytes, then as float32 their step and the two parts' squared lengths."""
        vectors = self._joined(contents)
        steps = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12) / np.float32(127)
        lengths = np.add.reduceat(np.square(vectors), [0, self._sizes[0]], axis=1)
        codes = np.rint(vectors / steps).astype(np.int8)
        facts = np.hstack([steps, lengths], dtype=np.float32)
        return np.hstack([codes.view(np.uint8), facts.view(np.uint8)])

    def _joined(self, contents: Ids) -> Floats:
        raw = raw_vectors(self.context, self.extractor, contents)
        return np.hstack(self._parts(raw), dtype=np.float32)

    def _any_raw(self) -> Floats:
        block = max(self.photo_map.blocks, key=len)
        return raw_vectors(self.context, self.extractor, block.contents[[block.is_live.argmax()]])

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
