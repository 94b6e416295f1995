"""Handing a map to other tools: a table, vectors, and a folder for each region.

Every file and folder is created exclusively, so nothing is ever overwritten.
"""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from imgsom.errors import InputError
from imgsom.library.datasets import tables
from imgsom.library.datasets.copying import checked_target, deliver, new_file
from imgsom.library.datasets.repeats import copies_in
from imgsom.library.duplicates.components import linked
from imgsom.library.filters import Filter
from imgsom.library.maps.mosaic import mosaic_of
from imgsom.library.maps.photo_map import PhotoMap
from imgsom.library.results import Photo
from imgsom.library.storage.arrays import write_header
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import Ids, runs
from imgsom.som import regions

_ROWS_AT_ONCE = 16384

Target = str | os.PathLike[str] | None


class Place(NamedTuple):
    """Where a photo lies, and what is known of it. Identical files share a place."""

    path: str
    id: int
    cell: int
    region: int
    mosaic_row: int
    mosaic_column: int
    label: str | None
    split: str | None
    tags: tuple[str, ...]
    width: int
    height: int
    size: int
    date: str | None
    """When it was taken."""
    flags: tuple[str, ...]
    duplicate_group: int | None
    """Shared by the files in the table that show one picture; None for a picture shown once."""


@dataclass(frozen=True)
class Exported:
    places: list[Place]
    """Every photo, by path. The table and the vectors have this order."""
    skipped: list[tuple[str, str]]
    """Path and reason of each photo that could not be copied or linked."""


def export(
    context: Context,
    photo_map: Callable[[], PhotoMap],
    where: Filter | None,
    table: Target,
    vectors: Target,
    copy_to: Target,
    link_to: Target,
    *,
    copies: bool,
) -> Exported:
    """See `Library.export`. The map is asked for only once the targets have passed."""
    if copy_to is not None and link_to is not None:
        raise InputError("either copy the photos or link to them, not both")
    table_file, vector_file, folder = (
        None if target is None else checked_target(context, target)
        for target in (table, vectors, link_to if copy_to is None else copy_to)
    )
    _check_targets(table_file, vector_file, folder)
    shown = photo_map()
    places, contents = _find_places(context, shown, where, copies_in(context) if copies else [])
    if table_file:
        _save_table(places, table_file)
    if vector_file:
        _save_vectors(shown, contents, vector_file)
    return Exported(places, _sort_into(context, places, folder, link=not copy_to) if folder else [])


def _find_places(
    context: Context, photo_map: PhotoMap, where: Filter | None, copies: list[list[int]]
) -> tuple[list[Place], Ids]:
    """Every photo on the map that passes, by path, and the content of each."""
    slots = mosaic_of(context, photo_map)
    slot_of = np.zeros(slots.max() + 2, np.int64)
    slot_of[slots.ravel()] = np.arange(slots.size)  # the spare slots, -1, land on the last entry
    region_of = regions(photo_map.weights, photo_map.grid, photo_map.counts).tolist()
    places, shown = [], []
    for run in runs(context.query.ids(where, "path"), _ROWS_AT_ONCE):
        photos = context.catalogue.photos(run)
        cells = photo_map.cells_of(np.array([photo.content for photo in photos], np.int64))
        for one, cell in zip(photos, cells.tolist(), strict=True):
            if cell >= 0:  # or else it has no vector, or was indexed a moment ago
                slot = divmod(int(slot_of[one.content]), slots.shape[1])
                places.append(_place(one, cell, region_of[cell], slot))
                shown.append(one.content)
    contents = np.array(shown, np.int64)
    groups = linked(contents, copies)
    numbers: dict[int, int] = {}
    for row in np.flatnonzero(np.bincount(groups)[groups] > 1):
        number = numbers.setdefault(groups[row], len(numbers) + 1)
        places[row] = places[row]._replace(duplicate_group=number)
    return places, contents


def _place(one: Photo, cell: int, region: int, slot: tuple[int, int]) -> Place:
    where = one.path, one.id, cell, region, slot[0], slot[1]
    facts = one.label, one.split, one.tags, one.width, one.height, one.size, one.taken, one.flags
    return Place._make((*where, *facts, None))


def write_csv(places: list[Place], file: IO[str]) -> None:
    tables.write_csv(places, file, Place._fields)


def write_json(places: list[Place], file: IO[str]) -> None:
    file.write("[")
    for row, place in enumerate(places):
        file.write(f"{',' if row else ''}\n  {json.dumps(place._asdict())}")
    file.write("\n]\n")


TABLE_WRITERS = {".csv": write_csv, ".json": write_json}


def _check_targets(table: Path | None, vectors: Path | None, folder: Path | None) -> None:
    """Refuse before anything is computed or written."""
    if table and table.suffix.lower() not in TABLE_WRITERS:
        raise InputError(f"the table's name must end in .csv or .json, which {table} does not")
    if vectors and vectors.suffix.lower() != ".npy":
        raise InputError(f"the vectors' name must end in .npy, which {vectors} does not")
    for file in filter(None, (table, vectors)):
        if os.path.lexists(file):
            raise InputError(f"{file} exists already, and imgsom overwrites nothing")
        if not file.parent.is_dir():
            raise InputError(f"there is no folder {file.parent}")
    if folder and os.path.lexists(folder):
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder")
        if earlier := sorted(folder.glob("region-[0-9]*")):
            raise InputError(f"{earlier[0]} exists already; choose another folder")


def _save_table(places: list[Place], path: Path) -> None:
    # Without a byte-order mark, Excel reads a CSV file in the system's own code page.
    encoding = "utf-8-sig" if path.suffix.lower() == ".csv" else "utf-8"
    with new_file(path, "x", encoding=encoding, newline="") as file:
        TABLE_WRITERS[path.suffix.lower()](places, file)


def _save_vectors(photo_map: PhotoMap, contents: Ids, path: Path) -> None:
    shape = (len(contents), photo_map.weights.shape[1])
    with new_file(path, "xb") as file:
        write_header(file, shape, np.float32)
        for run in runs(contents, _ROWS_AT_ONCE):
            file.write(photo_map.vectors_of(run).tobytes())


def _sort_into(
    context: Context, places: list[Place], folder: Path, *, link: bool
) -> list[tuple[str, str]]:
    """Copy or symlink each photo into its region's new folder. Returns what was out of reach."""
    homes = {region: folder / f"region-{region:02}" for region in {p.region for p in places}}
    for home in homes.values():
        home.mkdir(parents=True)
    try:
        return deliver(context, [(place.id, homes[place.region]) for place in places], link=link)
    except OSError:
        # As where links are not allowed. Empty region folders would make the next try fail too.
        for home in homes.values():
            with suppress(OSError):
                home.rmdir()
        raise
