"""Posters of a map's cells, coloured by region or by label, with a photo in each and a legend."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from PIL import Image

from imgsom.cli import legend
from imgsom.cli.legend import Entry
from imgsom.errors import InputError
from imgsom.library import Ids, Library, PhotoMap
from imgsom.som import regions
from imgsom.som.cells import category_colours, commonest
from imgsom.som.painting import paint_cells, pixels_a_cell, span

_BACKGROUND = (24, 24, 27)
_OTHER, _UNLABELLED = (150, 150, 155), (70, 70, 76)
_PHOTO_SHARES = {"rect": 0.76, "hex": 0.64}  # of a cell's width
_LEAST_PHOTO = 12
_LARGEST_CELL = 320  # the stored pictures hold no more


def regions_poster(library: Library, photo_map: PhotoMap, size: int) -> Image.Image:
    """Regions have the numbers that `export` gives them."""
    found = regions(photo_map.weights, photo_map.grid, photo_map.counts)
    counts = np.bincount(found, photo_map.counts).astype(int)
    entries = _entries([(f"region {number}", count) for number, count in enumerate(counts)])
    typical = photo_map.most_typical()
    return _poster(library, photo_map, "Photos by region", entries, found, typical, size)


def labels_poster(library: Library, photo_map: PhotoMap, size: int) -> Image.Image:
    """A cell has the colour of its commonest label, and shows its most typical photo of that."""
    # Identical files under one label are one picture, as they are on the map.
    pairs = sorted({(photo.content, photo.label or "") for photo in library.photos()})
    cells = photo_map.cells_of(np.array([content for content, _ in pairs], np.int64))
    labelled = [(*pair, cell) for pair, cell in zip(pairs, cells, strict=True) if pair[1]]
    labelled = [one for one in labelled if one[2] >= 0]
    if not labelled:
        raise InputError("no photo on this map has a label; `imgsom audit FOLDER` reads them")
    ranked = sorted(Counter(label for _, label, _ in labelled).items(), key=lambda n: (-n[1], n[0]))
    numbers = {label: number for number, (label, _) in enumerate(ranked)}
    contents, labels, cells = np.array([(c, numbers[name], cell) for c, name, cell in labelled]).T
    winners, _ = commonest(cells, labels, photo_map.grid.size)

    shown = photo_map.most_typical()
    agreeing = set(contents[labels == winners[cells]].tolist())
    for cell in np.flatnonzero(winners >= 0).tolist():
        shown[cell] = next(one for one in photo_map.members(cell) if one in agreeing)

    room = max(legend.most_entries(_useful(size, photo_map)) - 2, 1)
    entries = _entries(ranked[:room])
    if rest := ranked[room:]:
        entries.append(Entry(_OTHER, f"{len(rest):,} more", sum(count for _, count in rest)))
    groups = np.where(winners < 0, len(entries), np.minimum(winners, room))
    if unlabelled := len(photo_map) - len(np.unique(contents)):
        entries.append(Entry(_UNLABELLED, "no label", unlabelled))
    groups[photo_map.counts == 0] = -1
    return _poster(library, photo_map, "Photos by label", entries, groups, shown, size)


def _entries(counted: Sequence[tuple[str, int]]) -> list[Entry]:
    colours = category_colours(len(counted)).tolist()
    return [Entry(tuple(colour), *one) for colour, one in zip(colours, counted, strict=True)]


def _useful(size: int, photo_map: PhotoMap) -> int:
    """A small map gets a small poster."""
    return min(size, round(max(span(photo_map.grid), 3) * _LARGEST_CELL / (1 - legend.SHARE)))


def _poster(
    library: Library,
    photo_map: PhotoMap,
    heading: str,
    entries: list[Entry],
    groups: Ids,
    shown: Ids,
    size: int,
) -> Image.Image:
    """For each cell, `groups` has its place in `entries` and `shown` its content; -1 for none."""
    scale = min(pixels_a_cell(size, span(photo_map.grid), 1 - legend.SHARE), _LARGEST_CELL)
    colours = np.array([*(entry.colour for entry in entries), _BACKGROUND])[groups]
    picture, centres = paint_cells(photo_map.grid, colours, scale, _BACKGROUND)
    if (side := int(scale * _PHOTO_SHARES[photo_map.grid.topology])) >= _LEAST_PHOTO:
        squares = library.draw(shown[shown >= 0, None], side).reshape(-1, side, side, 3)
        corners = (centres[shown >= 0] - side / 2).round().astype(int).tolist()
        for square, corner in zip(squares, corners, strict=True):
            picture.paste(Image.fromarray(square), corner)
    return legend.with_legend(picture, heading, entries, _useful(size, photo_map), _BACKGROUND)
