"""Search by colour palette or sketch.

A rough score of every picture makes a shortlist, and the full distance ranks that. Until the
pictures are described, a quick search takes its rough scores from the previews that the map shows.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from imgsom.features import Floats
from imgsom.features.palette import (
    PALETTE_COLOURS,
    RoughPaletteDistance,
    Wanted,
    guess_palettes,
    palette_distances,
)
from imgsom.features.sketch import Sketch, guess_rough_layouts, rough_layouts
from imgsom.library.maps.photo_map import Block
from imgsom.library.maps.scan_tables import Bytes, Table, columns_of, lowest
from imgsom.library.search.ranking import Candidates, Scope, shortlist
from imgsom.library.storage.database import Ids, runs
from imgsom.library.storage.kinds import COLOURS, PREVIEW_SIDE, PREVIEWS
from imgsom.som import map_in_threads

_RANKED_AT_ONCE = 256
_SHORTLISTED_SHARE = 0.0015
_DESCRIBED_AT_ONCE = 1500
_IDS_A_TASK = 1 << 13
_SCORED_AT_ONCE = 1024
_PREVIEW = PREVIEW_SIDE, PREVIEW_SIDE, 3


@dataclass(frozen=True)
class Part:
    """The palette, or the layout, among the bytes that are stored of a picture's colours."""

    name: str
    columns: slice
    condense: Callable[[Bytes], Bytes]
    """From rows of those bytes to the rows that the rough score reads."""
    guess: Callable[[Bytes], Bytes]
    """From previews to rows like those."""
    widening: int = 1

    def table(self, scope: Scope) -> Table:
        def rows_of(block: Block, rows: slice) -> Bytes:
            return self.condense(self.rows(scope, block.contents[rows]))

        name = f"{COLOURS.name}-{self.name}"
        return Table(
            scope.context,
            scope.photo_map,
            name,
            COLOURS,
            rows_of,
            _DESCRIBED_AT_ONCE,
            self.widening,
        )

    def rows(self, scope: Scope, contents: Ids) -> Bytes:
        return scope.context.derived.table(COLOURS, contents)[:, self.columns]


PALETTE = Part("palette", slice(4 * PALETTE_COLOURS), lambda rows: rows, guess_palettes, widening=4)
LAYOUT = Part("layout", slice(4 * PALETTE_COLOURS, None), rough_layouts, guess_rough_layouts)


@dataclass(frozen=True)
class ByColours:
    part: Part
    rough: Callable[[Bytes], Floats]
    full: Callable[[Bytes], Floats]
    own: frozenset[int] = frozenset()

    @classmethod
    def palette(cls, wanted: Wanted) -> "ByColours":
        return cls(PALETTE, RoughPaletteDistance(wanted), partial(palette_distances, wanted))

    @classmethod
    def sketch(cls, canvas: NDArray[np.uint8]) -> "ByColours":
        painted = Sketch(canvas)
        return cls(LAYOUT, painted.rough_distances, painted.distances)

    def candidates(self, scope: Scope, count: int) -> Candidates:
        count = max(shortlist(count), int(_SHORTLISTED_SHARE * len(scope.photo_map)))
        guess = partial(self._likeliest, scope, count) if scope.is_quick else None
        contents, passed_over = self.part.table(scope).best(self.rough, [count], scope.among, guess)
        parts = [self.full(self.part.rows(scope, run)) for run in runs(contents, _RANKED_AT_ONCE)]
        distances = np.concatenate([np.empty(0, np.float32), *parts])
        return Candidates(contents, distances, None, described=scope.described(passed_over))

    def _likeliest(self, scope: Scope, count: int, contents: Ids) -> Ids:
        """Of ascending `contents`, those whose previews score best. Any that lack one come last."""
        store = scope.context.derived.store(PREVIEWS)
        scores = np.full(len(contents), np.inf, np.float32)

        def score(places: Ids) -> None:
            wanted = contents[places]
            ids, joined = store.glance(int(wanted[0]), int(wanted[-1]), math.prod(_PREVIEW))
            previews = np.frombuffer(joined, np.uint8).reshape(-1, *_PREVIEW)
            for run in runs(np.flatnonzero(np.isin(ids, wanted)), _SCORED_AT_ONCE):
                columns = columns_of(self.part.guess(previews[run]))
                scores[places[wanted.searchsorted(ids[run])]] = self.rough(columns)

        breaks = np.flatnonzero(np.diff(contents // _IDS_A_TASK)) + 1
        list(map_in_threads(score, np.split(np.arange(len(contents)), breaks)))
        return contents[lowest(scores, max(count, _DESCRIBED_AT_ONCE))]
