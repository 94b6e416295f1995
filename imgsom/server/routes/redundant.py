"""The list of redundant files, setting them aside, and putting them back."""

import os
from dataclasses import dataclass
from functools import partial
from typing import Literal

from fastapi import APIRouter
from starlette.responses import PlainTextResponse

from imgsom.library import Aside
from imgsom.server.http.lanes import DISKS
from imgsom.server.http.replies import Json
from imgsom.server.routes.parameters import Limit, Offset
from imgsom.server.routes.status import Started, started
from imgsom.server.service import Served

router = APIRouter(prefix="/api", tags=["duplicates"])


@dataclass(frozen=True)
class SpareFile:
    path: str
    size: int
    kept: str


@dataclass(frozen=True)
class HeldBack:
    path: str
    reason: str


@dataclass(frozen=True)
class RedundantList:
    key: str
    is_current: bool
    total: int
    size: int
    files: list[SpareFile]
    """One page of them; likewise `held_back`, of which there are `held`."""
    held: int
    held_back: list[HeldBack]


@dataclass(frozen=True)
class LastMove:
    action: Literal["set-aside", "put-back"]
    files: int
    size: int
    held: int
    held_back: list[HeldBack]


@dataclass(frozen=True)
class Cleanup:
    list: RedundantList | None
    aside: Aside
    last: LastMove | None


@dataclass(frozen=True)
class ShownList:
    key: str


@router.post("/redundant", response_model=Started)
def check(service: Served) -> Json:
    """Make the list in the background, reading each given-up file and its keepers."""
    return started(service, service.jobs.submit_removal(service.cleaning.check))


@router.get("/redundant", response_model=Cleanup)
@DISKS
def cleanup(service: Served, offset: Offset = 0, limit: Limit = 100) -> Json:
    """The list as it was last made, what is set aside, and how the last move went."""
    cleaning, page = service.cleaning, slice(offset, offset + limit)

    def held(reasons: list[tuple[str, str]]) -> tuple[int, list[HeldBack]]:
        return len(reasons), [HeldBack(*one) for one in reasons[page]]

    listed = last = None
    if checked := cleaning.checked:
        found, is_current = checked.redundant, cleaning.is_current(checked)
        files = [SpareFile(photo.path, photo.size, kept) for photo, kept in found.files[page]]
        total = len(found.paths)
        listed = RedundantList(
            checked.key, is_current, total, found.size, files, *held(found.held_back)
        )
    if cleaning.last:
        action, moved = cleaning.last
        last = LastMove(
            action, len(moved.paths + moved.companions), moved.size, *held(moved.held_back)
        )
    return Json(Cleanup(listed, service.library.aside(), last))


@router.get("/redundant/paths", response_class=PlainTextResponse)
def paths(service: Served, key: str) -> PlainTextResponse:
    """One path a line. A path with a line break is left out, as its halves may name other files."""
    lines = [path for path in service.cleaning.shown(key).paths if path.splitlines() == [path]]
    return PlainTextResponse(
        b"".join(os.fsencode(line) + b"\n" for line in lines),
        headers={"Content-Disposition": 'attachment; filename="redundant.txt"'},
    )


@router.post("/set-aside", response_model=Started)
def set_aside(service: Served, shown: ShownList) -> Json:
    """Move the files of that list into `imgsom-set-aside` folders, in the background."""
    work = partial(service.cleaning.set_aside, service.cleaning.shown(shown.key))
    return started(service, service.jobs.submit_removal(work))


@router.post("/put-back", response_model=Started)
def put_back(service: Served) -> Json:
    """Undo the last set aside, in the background."""
    return started(service, service.jobs.submit_removal(service.cleaning.put_back))
