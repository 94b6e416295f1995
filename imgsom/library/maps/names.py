"""Names on a map: a sample of its photos votes, with the vectors that they have so far."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from imgsom.features import Floats, TextExtractor, get_extractor
from imgsom.library.maps.mosaic import EMPTY, mosaic_of
from imgsom.library.maps.name_areas import named_areas
from imgsom.library.maps.name_scales import scale_ranges
from imgsom.library.maps.photo_map import PhotoMap
from imgsom.library.maps.vocabulary import DECOYS, NAMES, NARROWER
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import Ids

View = Literal["mosaic", "clusters"]

_MOST_SAMPLED = 16_000
_TRIES = 12  # slots of a block that are asked for a vector
_FEWEST_PHOTOS = 20
_LEAST_SIMILARITY = 0.06
_MARGIN = 0.015  # a photo fits every name that is this close to its best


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
    fits = fitting(vectors @ name_vectors(extractor).T)
    grid = photo_map.grid
    columns = grid.shape[-1] if len(grid.shape) > 1 else math.ceil(math.sqrt(grid.size))
    cells = photo_map.cells_of(slots[places[:, 0], places[:, 1]])
    return [
        *names_in("mosaic", places // block, fits, block),
        *names_in("clusters", np.column_stack(np.divmod(cells, columns)), fits),
    ]


def name_vectors(extractor: TextExtractor) -> Floats:
    """A row for each of NAMES, then of DECOYS."""
    return extractor.extract_vocabulary([f"a photo of {text}." for text in NAMES + DECOYS])


def fitting(similarities: Floats) -> NDArray[np.bool_]:
    """(photos, NAMES), from the photos' dot products with `name_vectors`."""
    best = similarities.max(axis=1, keepdims=True)
    close = similarities[:, : len(NAMES)] >= np.maximum(best - _MARGIN, _LEAST_SIMILARITY)
    # Only the best name speaks for its headings, or those with many kinds would fit by chance.
    implied = close & (similarities[:, : len(NAMES)] == best)
    for broad, narrow in reversed(NARROWER.items()):
        implied[:, NAMES.index(broad)] |= implied[:, list(map(NAMES.index, narrow))].any(axis=1)
    return np.asarray(close | implied)


def names_in(view: View, places: Ids, fits: NDArray[np.bool_], block: int = 1) -> list[MapName]:
    """For photos at (n, 2) `places` of a lattice whose points are `block` slots or cells apart."""
    areas = named_areas(places, fits)
    texts = [NAMES[area.name] for area in areas]
    middles = np.array([(area.row, area.column) for area in areas]) * block + block // 2
    sides = [area.side * block for area in areas]
    ranges = scale_ranges(texts, middles, sides)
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
