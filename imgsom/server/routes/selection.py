"""Sets of photos: looking through them, and taking them away."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Depends, Query
from starlette.responses import StreamingResponse

from imgsom.errors import InputError, NotFoundError
from imgsom.library import EMPTY, Ids, Photo, extractor_named
from imgsom.server.archive import zipped
from imgsom.server.background.mosaics import Mosaic
from imgsom.server.cards import Card, cards
from imgsom.server.http.limits import MAX_SELECTION
from imgsom.server.http.replies import Json
from imgsom.server.routes.maps import arranged
from imgsom.server.routes.parameters import (
    WHOLE_NUMBERS,
    ExtractorName,
    Limit,
    Offset,
    Version,
    numbers,
)
from imgsom.server.service import Served

router = APIRouter(prefix="/api/selection", tags=["selection"])


@dataclass(frozen=True)
class Selection:
    members: Ids
    photos_of: Callable[[Ids], list[Photo]]
    mosaic: Mosaic | None

    def photos(self) -> list[Photo]:
        if len(self.members) > MAX_SELECTION:
            raise InputError(
                f"{len(self.members):,} photos are over the limit of {MAX_SELECTION:,};"
                " select fewer, or use `imgsom export`"
            )
        return self.photos_of(self.members)


@dataclass(frozen=True)
class Page:
    total: int
    photos: list[Card]


def _selection(
    service: Served,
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
    extractor: ExtractorName = None,
    version: Version = None,
) -> Selection:
    library = service.library
    if [ids, cell, area].count(None) != 2:
        raise InputError("give one of ids, cell and area")
    mosaic = service.mosaics.kept(extractor_named(extractor).name, version)
    if area is not None:
        mosaic = arranged(service, extractor, version)
        if version not in (None, mosaic.version):
            raise NotFoundError("the map has changed since; select the area again")
        top, left, bottom, right = numbers(area)
        slots = mosaic.slots[top:bottom, left:right]
        return Selection(slots[slots != EMPTY], library.photos_showing, mosaic)
    if cell is not None:
        photo_map = library.map(extractor)
        if cell >= photo_map.grid.size:
            raise NotFoundError(f"the map has no cell {cell}")
        return Selection(photo_map.members(cell), library.photos_showing, mosaic)
    return Selection(np.unique(numbers(ids)), library.photos_by_id, mosaic)


Selected = Annotated[Selection, Depends(_selection)]


@router.get("", response_model=Page)
def photos(selection: Selected, offset: Offset = 0, limit: Limit = 100) -> Json:
    """A page of the photos. In a cell or an area, identical files count once."""
    found = selection.photos_of(selection.members[offset:][:limit])
    return Json(Page(len(selection.members), cards(found, selection.mosaic)))


@router.get("/paths", response_model=list[str])
def paths(selection: Selected) -> Json:
    """The paths of all of them."""
    return Json([photo.path for photo in selection.photos()])


@router.get(
    "/zip", response_class=StreamingResponse, responses={200: {"content": {"application/zip": {}}}}
)
def archive(selection: Selected) -> StreamingResponse:
    """The originals as a ZIP, streamed. Any that are out of reach are listed inside it."""
    return StreamingResponse(
        zipped(selection.photos()),
        media_type="application/zip",
        headers={"Content-Disposition": 'attachment; filename="photos.zip"'},
    )
