"""Tags. Changing them never waits for an index."""

from dataclasses import dataclass

from fastapi import APIRouter

from imgsom.server.http.lanes import WRITING
from imgsom.server.http.replies import Json
from imgsom.server.routes.parameters import IdList
from imgsom.server.routes.status import Status, status_of
from imgsom.server.service import Served, Service

router = APIRouter(prefix="/api/tags", tags=["tags"])


@dataclass(frozen=True)
class Tag:
    name: str
    photos: int


@dataclass(frozen=True)
class Tagging:
    name: str
    ids: IdList


@dataclass(frozen=True)
class Untagging:
    name: str
    ids: IdList | None
    """None takes the tag off every photo."""


@router.get("", response_model=list[Tag])
def tags(service: Served) -> Json:
    """Every tag, by name."""
    return Json([Tag(*one) for one in service.library.tags().items()])


@router.post("/add", response_model=Status)
@WRITING
def add(service: Served, tagging: Tagging) -> Json:
    """Give photos a tag. Unknown ids are passed over."""
    service.library.tag(known_ids(service, tagging.ids), tagging.name)
    return Json(status_of(service))


@router.post("/remove", response_model=Status)
@WRITING
def remove(service: Served, untagging: Untagging) -> Json:
    """Take a tag off photos."""
    ids = None if untagging.ids is None else known_ids(service, untagging.ids)
    service.library.untag(ids, untagging.name)
    return Json(status_of(service))


def known_ids(service: Service, ids: list[int]) -> list[int]:
    return [photo.id for photo in service.library.photos_by_id(ids)]
