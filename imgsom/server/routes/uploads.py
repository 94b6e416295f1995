"""Taking photos in."""

from contextlib import aclosing
from dataclasses import dataclass, field

from fastapi import APIRouter, Request
from starlette.concurrency import run_in_threadpool

from imgsom.errors import InputError
from imgsom.images import MAX_FILE_BYTES
from imgsom.server.http.limits import too_large
from imgsom.server.http.multipart import Part, described, file_parts
from imgsom.server.http.replies import Json
from imgsom.server.service import Served, Service

router = APIRouter(prefix="/api", tags=["uploads"])


@dataclass(frozen=True)
class Saved:
    name: str
    path: str


@dataclass(frozen=True)
class Refused:
    name: str
    reason: str


@dataclass(frozen=True)
class Receipt:
    saved: list[Saved] = field(default_factory=list)
    skipped: list[Refused] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    """Videos, sidecars, hidden files and others that are no photos."""


@router.post("/uploads", response_model=Receipt, openapi_extra=described("files", several=True))
async def upload(request: Request, service: Served) -> Json:
    """Keep files under their relative names and index them in the background.

    What is `saved` is on disk. One that proves unreadable appears in `/api/skipped`.
    """
    receipt = Receipt()
    largest = 0
    service.jobs.arriving += 1
    try:
        async with aclosing(file_parts(request, "files", service.scratch)) as parts:
            async for part in parts:
                largest = max(largest, part.size)
                await run_in_threadpool(_take, service, part, receipt)
    finally:
        if receipt.saved:
            service.jobs.submit("uploads", service.library.index_uploads)
        service.jobs.arriving -= 1
    if largest > MAX_FILE_BYTES and not receipt.saved:
        raise too_large("file", MAX_FILE_BYTES)
    return Json(receipt)


def _take(service: Service, part: Part, receipt: Receipt) -> None:
    try:
        if part.size > MAX_FILE_BYTES:
            raise InputError(too_large("file", MAX_FILE_BYTES).detail)
        path = service.library.save_upload(part.name, part.file)
    except InputError as error:
        receipt.skipped.append(Refused(part.name, str(error)))
    else:
        if path is None:
            receipt.ignored.append(part.name)
        else:
            receipt.saved.append(Saved(part.name, path))
