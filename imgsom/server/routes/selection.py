"""Sets of photos: looking through them, and taking them away."""

import secrets
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Depends, Query, Request
from starlette.responses import StreamingResponse

from imgsom.errors import InputError, NotFoundError
from imgsom.library import Filter, Ids, Library, Photo
from imgsom.server.archive import zipped
from imgsom.server.cards import cards
from imgsom.server.http.lanes import DISKS, SEARCHES
from imgsom.server.http.limits import MAX_SELECTION
from imgsom.server.http.replies import LATER, Json
from imgsom.server.routes.browse import IdPage, Page
from imgsom.server.routes.maps import arranged
from imgsom.server.routes.parameters import (
    WHOLE_NUMBERS,
    Chosen,
    ExtractorName,
    Limit,
    Offset,
    Version,
    Where,
    numbers,
)
from imgsom.server.service import Served, Service

router = APIRouter(prefix="/api/selection", tags=["selection"])


@dataclass(frozen=True)
class Download:
    key: str
    """For `/api/selection/zip`."""
    photos: int
    """Those that can be delivered; likewise `size`, in bytes."""
    size: int
    stand_ins: int
    """Files that an identical one replaces."""
    out_of_reach: list[str]


@dataclass(frozen=True)
class Paths:
    paths: list[str]
    stand_ins: int
    out_of_reach: int


@dataclass(frozen=True)
class Selection:
    library: Library
    ids: Ids

    def photos(self) -> list[Photo]:
        if len(self.ids) > MAX_SELECTION:
            raise InputError(
                f"{len(self.ids):,} photos are over the limit of {MAX_SELECTION:,};"
                " select fewer, or use `imgsom export`"
            )
        return self.library.photos_by_id(self.ids)


async def _selection(
    request: Request,
    service: Served,
    where: Where,
    ids: Annotated[
        str | None, Query(pattern=WHOLE_NUMBERS, description="Photos' ids, separated by commas.")
    ] = None,
    cell: Annotated[int | None, Query(ge=0, description="A cell; most typical first.")] = None,
    area: Annotated[
        str | None,
        Query(
            pattern=r"^\d{1,9}(,\d{1,9}){3}$",
            description="Slots of the mosaic: top,left,bottom,right, the last two not included.",
        ),
    ] = None,
    key: Annotated[str | None, Query(description="From `POST /api/selection`.")] = None,
    extractor: ExtractorName = None,
    version: Version = None,
) -> Selection:
    if [ids, cell, area, key].count(None) != 3:
        raise InputError("give one of ids, cell, area and key")
    if cell is not None:
        await service.need_map(request, extractor)
        return await SEARCHES.run(_in_cell, service, where, cell, extractor)
    if area is not None:
        return await SEARCHES.run(_in_area, service, where, numbers(area), extractor, version)
    chosen = np.unique(numbers(ids)) if key is None else service.downloads.get(key)
    if chosen is None:
        raise NotFoundError("this download has expired; ask for it again")
    return await SEARCHES.run(_by_id, service, where, chosen)


Selected = Annotated[Selection, Depends(_selection)]


@router.get("", response_model=Page, responses=LATER)
def photos(
    service: Served,
    selection: Selected,
    offset: Offset = 0,
    limit: Limit = 100,
    extractor: ExtractorName = None,
    version: Version = None,
) -> Json:
    """A page of the photos. In a cell or an area, identical files count once."""
    found = service.library.photos_by_id(selection.ids[offset:][:limit])
    mosaic = service.mosaics.kept(extractor, version)
    return Json(Page(len(selection.ids), cards(found, mosaic)))


@router.get("/ids", response_model=IdPage, responses=LATER)
def photo_ids(selection: Selected) -> Json:
    """The ids of the first 100,000. They mean the same photos whatever becomes of the map."""
    return Json(IdPage(len(selection.ids), selection.ids[:MAX_SELECTION].tolist()))


@router.post("/ids", response_model=IdPage)
@SEARCHES
def remaining(service: Served, chosen: Chosen) -> Json:
    """Those of these ids that are still photos of the library."""
    ids = [photo.id for photo in service.library.photos_by_id(chosen.ids)]
    return Json(IdPage(len(ids), ids))


@router.get("/paths", response_model=list[str], responses=LATER)
@DISKS
def paths(service: Served, selection: Selected) -> Json:
    """The paths of all of them. An identical file stands in for one that is out of reach."""
    return Json(_paths(_with_sources(service, selection.photos())).paths)


@router.post("/paths", response_model=Paths)
@DISKS
def paths_of_ids(service: Served, chosen: Chosen) -> Json:
    """A path for each of these photos, in order, and how many are out of reach now."""
    return Json(_paths(_with_sources(service, service.library.photos_by_id(chosen.ids))))


@router.post("", response_model=Download)
@DISKS
def announce(service: Served, chosen: Chosen) -> Json:
    """What a ZIP of these photos would hold now, and the key to fetch it with."""
    ids = list(dict.fromkeys(chosen.ids))
    pairs = _with_sources(service, service.library.photos_by_id(ids))
    key = secrets.token_urlsafe(12)
    service.downloads.keep(key, np.array(ids, np.int64))
    sizes = [photo.size for photo, source in pairs if source]
    out_of_reach = [photo.path for photo, source in pairs if not source]
    return Json(Download(key, len(sizes), sum(sizes), _paths(pairs).stand_ins, out_of_reach))


@router.get(
    "/zip",
    response_class=StreamingResponse,
    responses={200: {"content": {"application/zip": {}}}} | LATER,
)
@SEARCHES
def archive(service: Served, selection: Selected) -> StreamingResponse:
    """The originals as a ZIP, streamed. Any that are out of reach are listed inside it."""
    return StreamingResponse(
        DISKS.stream(zipped(service.library, selection.photos())),
        media_type="application/zip",
        headers={"Content-Disposition": 'attachment; filename="photos.zip"'},
    )


def _in_cell(service: Service, where: Filter, cell: int, extractor: str | None) -> Selection:
    photo_map = service.library.map(extractor)
    if cell >= photo_map.grid.size:
        raise NotFoundError(f"the map has no cell {cell}")
    return _showing(service, where, photo_map.members(cell))


def _in_area(
    service: Service, where: Filter, area: list[int], extractor: str | None, version: str | None
) -> Selection:
    mosaic = arranged(service, extractor, version)
    if version not in (None, mosaic.version):
        raise NotFoundError("the map has changed since; select the area again")
    top, left, bottom, right = area
    return _showing(service, where, mosaic.slots[top:bottom, left:right].ravel())


def _showing(service: Service, where: Filter, contents: Ids) -> Selection:
    return Selection(service.library, service.library.ids_showing(contents, where))


def _by_id(service: Service, where: Filter, ids: Ids) -> Selection:
    library = service.library
    known = library.photo_ids(where) if where else [one.id for one in library.photos_by_id(ids)]
    return Selection(library, ids[np.isin(ids, known)])


def _with_sources(service: Service, photos: list[Photo]) -> list[tuple[Photo, Photo | None]]:
    return [(photo, service.library.reachable(photo)) for photo in photos]


def _paths(pairs: list[tuple[Photo, Photo | None]]) -> Paths:
    return Paths(
        [(source or photo).path for photo, source in pairs],
        stand_ins=sum(source not in (photo, None) for photo, source in pairs),
        out_of_reach=sum(source is None for _, source in pairs),
    )
