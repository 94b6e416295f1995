"""Search by colour palette or sketch.

A rough score of every picture makes a shortlist, and the full distance ranks that.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from imgsom.features import Floats
from imgsom.features.palette import (
    PALETTE_COLOURS,
    Wanted,
    palette_distances,
    rough_palette_distances,
)
from imgsom.features.sketch import Sketch, rough_layouts
from imgsom.library.maps.photo_map import Block
from imgsom.library.maps.scan_tables import Bytes, Table
from imgsom.library.search.ranking import Candidates, Scope, shortlist
from imgsom.library.storage.database import Ids, runs
from imgsom.library.storage.kinds import COLOURS

_RANKED_AT_ONCE = 256


@dataclass(frozen=True)
class Part:
    """The palette, or the layout, among the bytes that are stored of a picture's colours."""

    name: str
    columns: slice
    condense: Callable[[Bytes], Bytes]
    """From rows of those bytes to the rows that the rough score reads."""

    @property
    def table_name(self) -> str:
        return f"{COLOURS.name}-{self.name}"

    def table(self, scope: Scope) -> Table:
        def rows_of(block: Block, rows: slice) -> Bytes:
            return self.condense(self.rows(scope, block.contents[rows]))

        return Table(scope.context, scope.photo_map, self.table_name, COLOURS, rows_of)

    def rows(self, scope: Scope, contents: Ids) -> Bytes:
        return scope.context.derived.table(COLOURS, contents)[:, self.columns]


PALETTE = Part("palette", slice(4 * PALETTE_COLOURS), lambda rows: rows)
LAYOUT = Part("layout", slice(4 * PALETTE_COLOURS, None), rough_layouts)


@dataclass(frozen=True)
class ByColours:
    part: Part
    rough: Callable[[Bytes], Floats]
    full: Callable[[Bytes], Floats]
    own: frozenset[int] = frozenset()

    @classmethod
    def palette(cls, wanted: Wanted) -> "ByColours":
        rough, full = partial(rough_palette_distances, wanted), partial(palette_distances, wanted)
        return cls(PALETTE, rough, full)

    @classmethod
    def sketch(cls, canvas: NDArray[np.uint8]) -> "ByColours":
        painted = Sketch(canvas)
        return cls(LAYOUT, painted.rough_distances, painted.distances)

    def candidates(self, scope: Scope, count: int) -> Candidates:
        contents = np.sort(self.part.table(scope).best(self.rough, shortlist(count), scope.among))
        parts = [self.full(self.part.rows(scope, run)) for run in runs(contents, _RANKED_AT_ONCE)]
        return Candidates(contents, np.concatenate([np.empty(0, np.float32), *parts]), None)
