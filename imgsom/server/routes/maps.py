"""The map: its mosaic in tiles, its cells, and the names on both."""

import base64
import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Path, Query, Request, Response

from imgsom.errors import NotFoundError
from imgsom.library import Filter, Library, MapName, PhotoMap
from imgsom.server.background.mosaics import Mosaic
from imgsom.server.cards import Card, cards, url
from imgsom.server.http.lanes import DRAWING, ORIGINALS, SEARCHES, Lane
from imgsom.server.http.replies import JPEG, LATER, Json, jpeg
from imgsom.server.routes.parameters import ExtractorName, Offset, Version, Where
from imgsom.server.service import Served, Service
from imgsom.server.tiles import DEEPEST_ZOOM, FIRST_ZOOM_OF_ORIGINALS, Theme
from imgsom.som import regions, u_matrix

router = APIRouter(prefix="/api/map", tags=["map"])

_MOST_CELLS = 10_000
# One at a time, so that a second request finds the first one's names in the cache.
_NAMING = Lane("naming", 1)
Position = Annotated[int, Path(ge=0, le=1 << 30)]


@dataclass(frozen=True)
class MapState:
    extractor: str
    version: str | None
    """None until the first mosaic is arranged."""
    rows: int
    columns: int
    final: bool
    error: str | None
    rough: bool = False
    """It is in the plain order of the cells, and a finer one of the same photos is on its way."""


@dataclass(frozen=True)
class CellState:
    cell: int
    count: int
    passing: int
    """How many of them pass the filters."""
    region: int
    height: float
    """The U-matrix: the mean distance to the neighbouring cells."""
    typical: int | None
    thumbnail: str | None


@dataclass(frozen=True)
class Cells:
    version: str
    shape: list[int]
    topology: str
    total: int
    cells: list[CellState]


@dataclass(frozen=True)
class Mask:
    version: str
    rows: int
    columns: int
    mask: str
    """In base64: a bit for each slot in row order, the highest of a byte first; 1 passes."""


@dataclass(frozen=True)
class Names:
    version: str | None
    names: list[MapName]
    final: bool
    """False, with no names, while the mosaic is behind the map."""


@router.get("", response_model=MapState)
def state(service: Served, extractor: ExtractorName = None) -> Json:
    """The newest mosaic that is ready. Never waits long: ask again until it is `final`."""
    name = service.library.extractor(extractor).name
    busy = service.jobs.busy
    # A first index publishes its own map, once it has enough photos to be worth a look.
    if not len(service.library) or (busy and not service.library.mapped()):
        return Json(MapState(name, None, 0, 0, final=not busy, error=None))
    shown = service.mosaics.latest(name)
    version = shown.mosaic.version if shown.mosaic else None
    rows, columns = shown.mosaic.slots.shape if shown.mosaic else (0, 0)
    is_rough = bool(shown.mosaic and shown.mosaic.is_rough)
    return Json(MapState(name, version, rows, columns, shown.is_final, shown.error, is_rough))


@router.get("/tiles/{zoom}/{x}/{y}", response_class=Response, responses=JPEG)
async def tile(
    service: Served,
    zoom: Annotated[int, Path(ge=0, le=DEEPEST_ZOOM)],
    x: Position,
    y: Position,
    extractor: ExtractorName = None,
    version: Version = None,
    theme: Theme = "dark",
) -> Response:
    """A square of 256 CSS pixels, in which a photo is 2 to the power of `zoom` wide."""

    def draw() -> Response:
        mosaic = arranged(service, extractor, version)
        drawn = service.tiles.get(mosaic, zoom, x, y, theme)
        return jpeg(drawn.jpeg, lasting=drawn.is_best and mosaic.version == version)

    return await (ORIGINALS if zoom >= FIRST_ZOOM_OF_ORIGINALS else DRAWING).run(draw)


@router.get("/slots/{row}/{column}", response_model=Card | None)
def slot(
    service: Served,
    row: Position,
    column: Position,
    extractor: ExtractorName = None,
    version: Version = None,
) -> Json:
    """The photo at a place in the mosaic, or null, as also if that `version` is long gone."""
    mosaic = arranged(service, extractor, version)
    if version not in (None, mosaic.version):
        return Json(None)
    contents = mosaic.slots[row : row + 1, column : column + 1].ravel()
    return Json(next(iter(cards(service.library.photos_showing(contents), mosaic)), None))


@router.get("/mask", response_model=Mask)
@SEARCHES
def mask(
    service: Served, where: Where, extractor: ExtractorName = None, version: Version = None
) -> Json:
    """Which slots of the mosaic show a photo that passes the filters."""
    mosaic = arranged(service, extractor, version)
    bits = np.packbits(np.isin(mosaic.slots, service.library.contents(where)))
    rows, columns = mosaic.slots.shape
    return Json(Mask(mosaic.version, rows, columns, base64.b64encode(bits.tobytes()).decode()))


@router.get("/cells", response_model=Cells, responses=LATER)
async def cells(
    request: Request,
    service: Served,
    where: Where,
    extractor: ExtractorName = None,
    offset: Offset = 0,
    limit: Annotated[int, Query(ge=1, le=_MOST_CELLS)] = _MOST_CELLS,
) -> Json:
    """The SOM's cells in row order, each with its count and its most typical photo."""
    await service.need_map(request, extractor)
    return await DRAWING.run(_cells, service, extractor, where, slice(offset, offset + limit))


def _cells(service: Service, extractor: str | None, where: Filter, page: slice) -> Json:
    photo_map = service.library.map(extractor)
    passing = photo_map.counts
    if where:
        placed = photo_map.cells_of(service.library.contents(where))
        passing = np.bincount(placed[placed >= 0], minlength=photo_map.grid.size)
    typical, labels, heights = _columns(photo_map)
    wanted = range(photo_map.grid.size)[page]
    shown = service.library.photos_showing(np.array([typical[cell] for cell in wanted], np.int64))
    showing = {photo.content: photo for photo in shown}
    found = []
    for cell in wanted:
        counts = int(photo_map.counts[cell]), int(passing[cell])
        facts = cell, *counts, labels[cell], round(heights[cell], 5)
        if photo := showing.get(typical[cell]):
            found.append(CellState(*facts, photo.id, url(photo, "thumbnail")))
        else:
            found.append(CellState(*facts, None, None))
    grid = photo_map.grid
    return Json(Cells(photo_map.version, list(grid.shape), grid.topology, grid.size, found))


@router.get("/names", response_model=Names)
@_NAMING
def names(service: Served, extractor: ExtractorName = None) -> Json:
    """What the areas of the mosaic and the clusters show, as far as photos are described."""
    name = service.library.extractor(extractor).name
    described = service.library.described()
    if not described.coarse:
        return Json(Names(None, [], final=True))
    shown = service.mosaics.latest(name)
    if not shown.mosaic or shown.mosaic.version != service.library.map(name).version:
        return Json(Names(None, [], final=shown.error is not None))
    # Names are chosen again with about every fifth more photos, and with the last.
    coverage = tuple(
        math.inf if count >= described.photos else math.floor(4 * math.log2(count or 0.5))
        for count in (described.coarse, described.final)
    )
    return Json(_names(service.library, name, shown.mosaic.version, coverage))


@lru_cache(maxsize=4)
def _names(library: Library, extractor: str, version: str, coverage: tuple[float, ...]) -> Names:
    found = library.names(extractor)
    # Those of a newer map would lie over the wrong photos.
    is_current = library.map(extractor).version == version
    return Names(version, found, final=True) if is_current else Names(None, [], final=False)


def arranged(service: Service, extractor: str | None, version: str | None) -> Mosaic:
    name = service.library.extractor(extractor).name
    mosaic = service.mosaics.kept(name, version)
    if mosaic is None and len(service.library):
        mosaic = service.mosaics.latest(name).mosaic
    if mosaic is None:
        raise NotFoundError("the mosaic is not arranged yet; `/api/map` says when it is")
    return mosaic


@lru_cache(maxsize=1)
def _columns(photo_map: PhotoMap) -> tuple[list[int], list[int], list[float]]:
    """Each cell's most typical content, its region and its height."""
    weights, grid = np.asarray(photo_map.weights), photo_map.grid
    return (
        photo_map.most_typical().tolist(),
        regions(weights, grid, photo_map.counts).tolist(),
        u_matrix(weights, grid).ravel().tolist(),
    )
