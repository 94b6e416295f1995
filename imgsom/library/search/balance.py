"""Distances that lean towards colour or towards structure."""

from collections.abc import Iterator

import numpy as np

from imgsom.errors import InputError
from imgsom.features import Extractor, Floats, checked_extract, checked_project
from imgsom.library.maps.nearest import Nearest
from imgsom.library.maps.photo_map import Block
from imgsom.library.maps.scan_tables import Bytes, Table, kept
from imgsom.library.search.query import Query
from imgsom.library.search.ranking import Scope
from imgsom.library.search.space import MapSpace, spread_of
from imgsom.library.storage.database import Ids, runs
from imgsom.library.storage.kinds import vectors_of

TABLE = "balance-3"
_COLOUR_AXES = 32
_STRUCTURE_AXES = 64
_AXES_SAMPLE = 600
_SPARE = 100
_ROWS_AT_ONCE = 1024
_FACTS = 4 * np.dtype(np.float32).itemsize


class BalancedSpace(MapSpace):
    """From colour alone at 0, through the map's own vectors at 0.5, to structure alone at 1.

    Squared distances are blended linearly in between. The map's cells say little about such
    neighbours, so every picture is scanned: at 8 bits for a shortlist or, with `exact`, in full.
    """

    def __init__(self, scope: Scope, structure: float, *, exact: bool = False) -> None:
        super().__init__(scope, exact=exact)
        lean = 2 * float(structure) - 1
        self._weights = np.array([max(-lean, 0), 1 - abs(lean), max(lean, 0)], np.float32)
        self._sizes = _COLOUR_AXES, self.photo_map.weights.shape[1], _STRUCTURE_AXES
        self._gains = np.sqrt(self._weights).repeat(self._sizes)
        self._reduction()  # first, as it refuses an extractor that has no such parts
        self.table = Table(
            self.context,
            self.photo_map,
            TABLE,
            vectors_of(self.extractor),
            self._quantised,
        )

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
            contents = self.photo_map.column("contents")
            contents = contents if self.among is None else np.intersect1d(contents, self.among)
        else:
            contents = self._shortlist(vector, count + _SPARE)
        contents, distances = np.sort(contents), [np.empty(0, np.float32)]
        for run in runs(contents, _ROWS_AT_ONCE):
            distances.append(np.linalg.norm(self.vectors_of(run) - vector, axis=1))
        order = np.argsort(joined := np.concatenate(distances), kind="stable")[: count + _SPARE]
        return Nearest(contents[order], joined[order])

    def _shortlist(self, vector: Floats, count: int) -> Ids:
        first, last = np.flatnonzero(self._gains)[[0, -1]]
        used = slice(first, last + 1)
        towards = -2 * (vector * self._gains)[used]

        def squares_less_a_constant(columns: Bytes) -> Floats:
            facts = np.ascontiguousarray(columns[-_FACTS:].T).view(np.float32)
            products = towards @ columns[used].view(np.int8).astype(np.float32)
            return np.asarray(products * facts[:, 0] + facts[:, 1:] @ self._weights)

        return self.table.best(squares_less_a_constant, count, self.among)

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
        reduction = self._reduction()
        reduced = np.hstack(self._parts(raw)) @ reduction[:-1] + reduction[-1]
        colour, structure = np.hsplit(reduced, [_COLOUR_AXES])
        return np.hstack([colour, own, structure], dtype=np.float32)

    def _reduction(self) -> Floats:
        base = self.photo_map.blocks[0]
        return np.asarray(kept(self.context, base, f"{TABLE}-axes", 1, self._learn)[0])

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
            raise InputError(
                f"the extractor {self.extractor.name!r} does not keep colour and structure apart;"
                " use fusion to balance them"
            )
        return parts


def has_parts(extractor: Extractor) -> bool:
    return type(extractor).colour_and_structure is not Extractor.colour_and_structure
