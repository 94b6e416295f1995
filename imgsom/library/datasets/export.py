"""Handing a map to other tools: a table, vectors, and a folder for each region.

Every file and folder is created exclusively, so nothing is ever overwritten.
"""

import csv
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from imgsom.errors import InputError
from imgsom.library.maps.photo_map import PhotoMap
from imgsom.library.storage.arrays import write_header
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import Ids
from imgsom.library.storage.derived import runs
from imgsom.library.storage.schema import MISSING
from imgsom.som import regions

_VECTORS_AT_ONCE = 16384
_LONGEST_NUMBERED_STEM = 200  # bytes, which leaves room under the usual limit of 255


class Place(NamedTuple):
    """Where a photo lies. Identical files share a place."""

    path: str
    id: int
    cell: int
    region: int
    mosaic_row: int
    mosaic_column: int


@dataclass(frozen=True)
class Exported:
    places: list[Place]
    """Every photo, by path. The table and the vectors have this order."""
    skipped: list[tuple[str, str]]
    """Path and reason of each photo that could not be copied or linked."""


def find_places(context: Context, photo_map: PhotoMap, slots: Ids) -> tuple[list[Place], Ids]:
    """Every photo on the map by path, and the content of each."""
    catalogue = context.catalogue
    rows = catalogue.database.rows(
        "SELECT path, name, files.id, content FROM files JOIN folders ON folder = folders.id"
        f" WHERE state < {MISSING}"
    )
    files = sorted((os.fsdecode(catalogue.real_path(f, name)), id, c) for f, name, id, c in rows)
    contents = np.array([content for _, _, content in files], np.int64)
    cells = photo_map.cells_of(contents)
    slot_of = np.zeros(max(contents.max(initial=0), slots.max()) + 2, np.int64)
    slot_of[slots.ravel()] = np.arange(slots.size)  # the spare slots, -1, land on the last entry
    region_of = regions(photo_map.weights, photo_map.grid, photo_map.counts)
    table = np.stack([cells, region_of[cells], *np.divmod(slot_of[contents], slots.shape[1])], 1)
    places = [
        Place(path, id, *where)
        for (path, id, _), where in zip(files, table.tolist(), strict=True)
        if where[0] >= 0  # or else it was indexed a moment ago
    ]
    return places, contents[cells >= 0]


def write_csv(places: list[Place], file: IO[str]) -> None:
    # A spreadsheet cannot take an absolute path for a formula. Quoted and first in its row, it
    # also stays one cell where the spreadsheet splits at semicolons.
    csv.writer(file).writerow(Place._fields)
    csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(
        (os.fsencode(path).decode(errors="backslashreplace"), *numbers) for path, *numbers in places
    )


def write_json(places: list[Place], file: IO[str]) -> None:
    file.write("[")
    for row, place in enumerate(places):
        file.write(f"{',' if row else ''}\n  {json.dumps(place._asdict())}")
    file.write("\n]\n")


TABLE_WRITERS = {".csv": write_csv, ".json": write_json}


def check_targets(
    context: Context, table: Path | None, vectors: Path | None, folder: Path | None
) -> None:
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
    for target in filter(None, (table, vectors, folder)):
        if any(map(target.resolve().is_relative_to, context.storage.own_folders)):
            raise InputError(f"{target} lies among the library's own files; choose another place")


def save_table(places: list[Place], path: Path) -> None:
    with _new_file(path, "x", encoding="utf-8", newline="") as file:
        TABLE_WRITERS[path.suffix.lower()](places, file)


def save_vectors(photo_map: PhotoMap, contents: Ids, path: Path) -> None:
    shape = (len(contents), photo_map.weights.shape[1])
    with _new_file(path, "xb") as file:
        write_header(file, shape, np.float32)
        for run in runs(contents, _VECTORS_AT_ONCE):
            file.write(photo_map.vectors_of(run).tobytes())


def sort_into(
    context: Context, places: list[Place], folder: Path, *, link: bool
) -> list[tuple[str, str]]:
    """Copy or symlink each photo into its region's new folder. Returns what was out of reach."""
    homes = {region: folder / f"region-{region:02}" for region in {p.region for p in places}}
    for home in homes.values():
        home.mkdir(parents=True)
    skipped = []
    repeats: dict[Path, int] = {}
    for done, place in enumerate(places):
        context.progress("Linking photos" if link else "Copying photos", done, len(places))
        if not (os.path.isfile(place.path) and os.access(place.path, os.R_OK)):
            skipped.append((place.path, "the file is out of reach"))
            continue
        wanted = homes[place.region] / os.path.basename(place.path)
        while True:
            repeats[wanted] = number = repeats.get(wanted, 0) + 1
            # The file system knows best which names clash: some ignore letter case.
            with suppress(FileExistsError):
                (os.symlink if link else _copy)(place.path, _numbered(wanted, number))
                break
    return skipped


def _numbered(path: Path, number: int) -> Path:
    if number == 1:
        return path
    stem = path.stem
    while len(os.fsencode(stem)) > _LONGEST_NUMBERED_STEM:
        stem = stem[:-1]
    return path.with_name(f"{stem} ({number}){path.suffix}")


def _copy(source: str, target: Path) -> None:
    with open(source, "rb") as original, _new_file(target, "xb") as file:
        shutil.copyfileobj(original, file)
    with suppress(OSError):  # not every file system keeps times and permissions
        shutil.copystat(source, target)


@contextmanager
def _new_file(path: Path, mode: str, **options: Any) -> Iterator[IO[Any]]:
    """Half a file would pass for a whole one, so a failure removes it."""
    file = open(path, mode, **options)  # noqa: SIM115
    try:
        with file:
            yield file
    except BaseException:
        path.unlink()
        raise
