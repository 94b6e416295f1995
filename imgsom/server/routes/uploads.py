"""Taking photos in."""

from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request

from imgsom.errors import InputError
from imgsom.images import MAX_FILE_BYTES
from imgsom.server.http.lanes import SEARCHES, WRITING
from imgsom.server.http.limits import too_large
from imgsom.server.http.multipart import Part, described, file_parts
from imgsom.server.http.replies import Json
from imgsom.server.http.waiting import Sender
from imgsom.server.receipts import Refused, Report, Upload
from imgsom.server.service import Served, Service

router = APIRouter(prefix="/api", tags=["uploads"])

_UPLOAD_ID = r"^[a-z0-9-]{1,40}$"


@dataclass(frozen=True)
class Saved:
    name: str
    path: str


@dataclass(frozen=True)
class Receipt:
    saved: list[Saved] = field(default_factory=list)
    skipped: list[Refused] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    """Videos, sidecars, hidden files and others that are no photos."""


@router.post("/uploads", response_model=Receipt, openapi_extra=described("files", several=True))
async def receive(
    request: Request,
    service: Served,
    upload: Annotated[
        str | None, Query(pattern=_UPLOAD_ID, description="Your id for a report on its requests.")
    ] = None,
) -> Json:
    """Keep files under their relative names and index them in the background.

    What is `saved` is on disk. One that proves unreadable appears in `/api/skipped`.
    """
    receipt = Receipt()
    whole = service.uploads.keep(upload, Upload()) if upload else Upload()
    largest = 0
    service.jobs.arriving += 1
    whole.receiving += 1
    try:
        with Sender(request) as sender:
            parts = file_parts(sender.request, "files", service.library.incoming)
            async with aclosing(parts):
                async for part in parts:
                    sender.check()
                    largest = max(largest, part.size)
                    await WRITING.run(_take, service, part, receipt, whole)
    finally:
        service.jobs.arriving -= 1
        if receipt.saved:
            whole.job = service.jobs.submit_uploads()
        whole.receiving -= 1
    if largest > MAX_FILE_BYTES and not receipt.saved:
        raise too_large("file", MAX_FILE_BYTES)
    return Json(receipt)


@router.get("/uploads/{upload}", response_model=Report)
@SEARCHES
def report(service: Served, upload: Annotated[str, Path(pattern=_UPLOAD_ID)]) -> Json:
    """What became of each file that was sent under this id. An unknown id has none."""
    return Json((service.uploads.get(upload) or Upload()).report(service.library))


def _take(service: Service, part: Part, receipt: Receipt, whole: Upload) -> None:
    try:
        if part.size > MAX_FILE_BYTES:
            raise InputError(too_large("file", MAX_FILE_BYTES).detail)
        received = service.library.receive_upload(part.name, part.file)
    except InputError as error:
        receipt.skipped.append(Refused(part.name, str(error)))
        whole.refused[part.name] = str(error)
        return
    if received is None:
        receipt.ignored.append(part.name)
        whole.ignored[part.name] = None
    else:
        receipt.saved.append(Saved(part.name, received.path))
        whole.note(part.name, received)
