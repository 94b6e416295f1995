"""The library's photos as a list, without a query picture."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query

from imgsom.library import ORDERS
from imgsom.server.cards import Card, cards
from imgsom.server.http.lanes import SEARCHES
from imgsom.server.http.limits import MAX_SELECTION
from imgsom.server.http.replies import Json
from imgsom.server.routes.parameters import ExtractorName, Limit, Offset, Version, Where
from imgsom.server.service import Served

router = APIRouter(prefix="/api", tags=["photos"])

Order = Annotated[
    str, Query(pattern=f"^-?({'|'.join(ORDERS)})$", description="A leading `-` reverses it.")
]


@dataclass(frozen=True)
class Page:
    total: int
    photos: list[Card]


@dataclass(frozen=True)
class IdPage:
    total: int
    ids: list[int]


@dataclass(frozen=True)
class Year:
    year: int
    photos: int


@router.get("/photos", response_model=Page)
@SEARCHES
def photos(
    service: Served,
    where: Where,
    order: Order = "path",
    offset: Offset = 0,
    limit: Limit = 100,
    extractor: ExtractorName = None,
    version: Version = None,
) -> Json:
    """A page of the photos that pass the filters. Identical files are each listed."""
    mosaic = service.mosaics.kept(extractor, version)
    ids = service.library.photo_ids(where, order=order)
    found = service.library.photos_by_id(ids[offset:][:limit].tolist())
    return Json(Page(len(ids), cards(found, mosaic)))


@router.get("/photos/ids", response_model=IdPage)
@SEARCHES
def photo_ids(
    service: Served,
    where: Where,
    order: Order = "path",
    offset: Offset = 0,
    limit: Annotated[int, Query(ge=1, le=MAX_SELECTION)] = MAX_SELECTION,
) -> Json:
    """The same list as ids alone."""
    ids = service.library.photo_ids(where, order=order)
    return Json(IdPage(len(ids), ids[offset:][:limit].tolist()))


@router.get("/years", response_model=list[Year])
@SEARCHES
def years(service: Served) -> Json:
    """How many photos were taken in each year. Those with no date taken are left out."""
    return Json([Year(*one) for one in sorted(service.library.years().items())])
