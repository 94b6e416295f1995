"""Single photos: their facts and their pictures, by id only."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from imgsom.errors import InputError, NotFoundError
from imgsom.images import LONGEST_SIDE
from imgsom.library import is_unchanged
from imgsom.server.cards import Card, cards, stamp
from imgsom.server.http.lanes import ORIGINALS
from imgsom.server.http.limits import MAX_PAGE
from imgsom.server.http.replies import JPEG, Json, jpeg
from imgsom.server.routes.parameters import WHOLE_NUMBERS, ExtractorName, PhotoId, Version, numbers
from imgsom.server.service import Served

router = APIRouter(prefix="/api/images", tags=["photos"])

LARGE_SIDE = 2048
_LONGEST_JPEG = 65_500
Stamp = Annotated[str | None, Query(description="From a photo's URLs; lets a browser keep it.")]


@router.get("", response_model=list[Card])
def photos(
    service: Served,
    ids: Annotated[str, Query(pattern=WHOLE_NUMBERS, description="Separated by commas.")],
    extractor: ExtractorName = None,
    version: Version = None,
) -> Json:
    """Several photos, by ascending id, with their places. Unknown ids are left out."""
    wanted = numbers(ids)
    if len(wanted) > MAX_PAGE:
        raise InputError(f"ask for at most {MAX_PAGE:,} photos at once")
    mosaic = service.mosaics.kept(extractor, version)
    return Json(cards(service.library.photos_by_id(sorted(set(wanted))), mosaic))


@router.get("/{id}", response_model=Card)
def photo(service: Served, id: PhotoId, extractor: ExtractorName = None) -> Json:
    """A photo's path, size, date and place."""
    mosaic = service.mosaics.kept(extractor)
    return Json(cards([service.library.photo(id)], mosaic)[0])


@router.get("/{id}/thumbnail", response_class=Response, responses=JPEG)
def thumbnail(service: Served, id: PhotoId, v: Stamp = None) -> Response:
    """The stored picture, at most 256 pixels a side."""
    found = service.library.photo(id)
    return jpeg(service.library.thumbnail(found), lasting=v == stamp(found))


@router.get("/{id}/large", response_class=Response, responses=JPEG)
@ORIGINALS
def large(service: Served, id: PhotoId, v: Stamp = None) -> Response:
    """Any format as a JPEG of at most 2,048 pixels a side; the stored picture if it is offline."""
    found = service.library.photo(id)
    stored = service.library.thumbnail(found)  # first: it may be deleted while the original is read
    view = (
        service.view(found, LARGE_SIDE) if max(found.width, found.height) > LONGEST_SIDE else None
    )
    return jpeg(view or stored, lasting=bool(view) and v == stamp(found))


@router.get("/{id}/full", response_class=Response, responses=JPEG)
@ORIGINALS
def full(service: Served, id: PhotoId, v: Stamp = None) -> Response:
    """Any format as a JPEG with all of the original's pixels."""
    found = service.library.photo(id)
    view = service.library.view(found, min(max(found.width, found.height), _LONGEST_JPEG))
    if view is None:
        raise NotFoundError(f"the original is out of reach or can no longer be read: {found.path}")
    return jpeg(view, lasting=v == stamp(found) and is_unchanged(found))
