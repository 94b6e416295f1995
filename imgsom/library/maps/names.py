"""Names on a map: a sample of its photos votes, with the vectors that they have so far."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from imgsom.features import Floats, TextExtractor, get_extractor
from imgsom.library.maps.mosaic import EMPTY, mosaic_of
from imgsom.library.maps.name_areas import named_areas
from imgsom.library.maps.name_scales import scale_ranges
from imgsom.library.maps.name_votes import Votes, name_vectors, votes_of
from imgsom.library.maps.photo_map import PhotoMap
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import Ids

View = Literal["mosaic", "clusters"]

_MOST_SAMPLED = 16_000
_TRIES = 12  # slots of a block that are asked for a vector
_FEWEST_PHOTOS = 20


@dataclass(frozen=True)
class MapName:
    """The name of a square area of slots in the mosaic, or of cells in the clusters."""

    text: str
    view: View
    row: int
    column: int
    """Of the middle. Cells lie in rows as long as the grid's last side; a line, in a square."""
    side: int
    share: float
    """Of the area's sampled photos, those that the name fits."""
    min_scale: float
    max_scale: float | None
    """In pixels a slot or cell. Names that are shown at one scale do not overlap."""

    def is_shown(self, scale: float) -> bool:
        return self.min_scale <= scale < (self.max_scale or math.inf)


def map_names(context: Context, photo_map: PhotoMap) -> list[MapName]:
    """Those of each view, the broadest first. Describes no photo and downloads nothing."""
    extractor = get_extractor("siglip")
    assert isinstance(extractor, TextExtractor)
    if extractor.model and not extractor.model.ready:
        return []
    slots = mosaic_of(context, photo_map)
    block = math.ceil(math.sqrt(slots.size / _MOST_SAMPLED))
    places, vectors = _sample(context, extractor, slots, block)
    if len(places) < _FEWEST_PHOTOS:
        return []
    votes = votes_of(vectors @ name_vectors(extractor).T)
    grid = photo_map.grid
    columns = grid.shape[-1] if len(grid.shape) > 1 else math.ceil(math.sqrt(grid.size))
    shape = math.ceil(grid.size / columns), columns
    cells = photo_map.cells_of(slots[places[:, 0], places[:, 1]])
    return [
        *names_in("mosaic", slots.shape, places, votes, block),
        *names_in("clusters", shape, np.column_stack(np.divmod(cells, columns)), votes),
    ]


def names_in(
    view: View, shape: tuple[int, ...], places: Ids, votes: Votes, block: int = 1
) -> list[MapName]:
    """For photos at (n, 2) `places` in a view of `shape`, pooled in squares of `block`."""
    # A name lies across several slots, but within its cell.
    clearance = 5 if view == "mosaic" else 1
    areas = named_areas(places // block, votes, np.array(shape) // block, clearance)
    texts = [area.text for area in areas]
    middles = np.array([(area.row, area.column) for area in areas]) * block + block // 2
    sides = [area.side * block for area in areas]
    ranges = scale_ranges(texts, middles, sides, shape[1], zooms=view == "mosaic")
    return [
        MapName(text, view, row, column, side, round(area.share, 2), *scales)
        for text, (row, column), side, area, scales in zip(
            texts, middles.tolist(), sides, areas, ranges, strict=True
        )
        if scales
    ]


def _sample(
    context: Context, extractor: TextExtractor, slots: Ids, block: int
) -> tuple[Ids, Floats]:
    """The places (n, 2) and vectors of one described photo in each square of `block` slots."""
    corners = np.indices(np.array(slots.shape) // block).reshape(2, -1).T * block
    offsets = np.indices((block, block)).reshape(2, -1).T
    # The middle first, since that is where a name is drawn.
    offsets = offsets[np.argsort(((offsets - block // 2) ** 2).sum(axis=1), kind="stable")]
    places, vectors = [], []
    for offset in offsets[:_TRIES]:
        contents = slots[tuple((corners + offset).T)]
        taken = np.flatnonzero(contents != EMPTY)
        stored = context.derived.vectors_so_far(extractor, contents[taken])
        found = taken[np.array([vector is not None for _, vector in stored], bool)]
        places.append(corners[found] + offset)
        vectors += [vector for _, vector in stored if vector is not None]
        corners = np.delete(corners, found, axis=0)
    return np.concatenate(places), np.array(vectors, np.float32)
