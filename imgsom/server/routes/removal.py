"""Taking things out of the library. The only files that are ever deleted are uploads."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from imgsom.errors import InputError, NotFoundError
from imgsom.library import Filter, Library, Photo, is_unchanged
from imgsom.server.http.lanes import DISKS, SEARCHES
from imgsom.server.http.replies import Json
from imgsom.server.http.waiting import Sender, check_connected, prefers_async
from imgsom.server.routes.parameters import FolderPath, IdList, PhotoId
from imgsom.server.routes.status import Started, started
from imgsom.server.samples import remove_sample_files, samples_folder
from imgsom.server.service import Served

router = APIRouter(prefix="/api", tags=["removal"])


@dataclass(frozen=True)
class Unwanted:
    folder: FolderPath | None = None
    """One of the library's folders, an offline folder below one, or a folder of uploads."""
    ids: IdList | None = None
    """Photos, of which only the uploads go."""
    dry_run: bool = False
    spare_only: bool = False
    """An upload goes only if an identical file that stays is on the disk at that moment."""


@dataclass(frozen=True)
class Cost:
    photos: int
    """Those that leave the library."""
    uploads: int = 0
    """Those of them that are deleted from the disk."""
    only_copies: int = 0
    """Those of the uploads that have no identical file that stays."""


@dataclass(frozen=True)
class _Plan:
    cost: Callable[[], Cost]
    carry_out: Callable[[], object]


@router.post("/remove", response_model=Started | Cost)
async def remove(request: Request, service: Served, unwanted: Unwanted) -> Json:
    """Remove a folder or delete uploads in the background; with `dry_run`, only count."""
    plan = await SEARCHES.run(_plan, service.library, unwanted)
    if unwanted.dry_run:
        return Json(await (DISKS if unwanted.spare_only else SEARCHES).run(plan.cost))
    await check_connected(request)
    return await run_in_threadpool(started, service, service.jobs.submit_removal(plan.carry_out))


@router.delete("/images/{id}", status_code=204, response_class=Response)
async def delete_upload(request: Request, service: Served, id: PhotoId) -> None:
    """Delete an upload for good. A photo in one of your folders is refused."""
    if not (await run_in_threadpool(service.library.photo, id)).uploaded:
        raise InputError("only uploads can be deleted; imgsom never touches a folder's originals")
    with Sender(request) as sender:
        job = service.jobs.submit_removal(partial(service.library.delete_upload, id))
        await sender.outcome_of(job.outcome)


@router.delete("/samples", response_model=Started)
async def remove_samples(request: Request, service: Served) -> Json:
    """Take the sample photos out of the library again."""
    library = service.library
    job = service.jobs.submit_removal(partial(_remove_root, library, samples_folder(library)))
    if not prefers_async(request):
        with Sender(request) as sender:
            await sender.outcome_of(job.outcome)
    return await run_in_threadpool(started, service, job)


@router.post("/prune", response_model=Started)
def prune(service: Served) -> Json:
    """Forget the missing files, in the background. Offline photos stay."""
    return started(service, service.jobs.submit_removal(service.library.prune))


@router.delete("/skipped", response_model=Started)
def clear_skipped(service: Served) -> Json:
    """Delete the unreadable uploads, and stop listing the other skipped files until they change."""
    library = service.library
    uploads = [path for path, _ in library.skipped() if Path(path).is_relative_to(library.uploads)]

    def clear() -> None:
        if files := {path for path, _ in library.skipped()}.intersection(uploads):
            library.delete_uploads(files)
        library.dismiss_skipped()

    return started(service, service.jobs.submit_removal(clear))


def _plan(library: Library, unwanted: Unwanted) -> _Plan:
    if unwanted.ids is not None and unwanted.folder is None:
        photos = library.photos_by_id(dict.fromkeys(unwanted.ids))
        uploads = [photo for photo in photos if photo.uploaded]
        return _deleting(library, uploads, [], spare_only=unwanted.spare_only)
    if unwanted.ids is not None or unwanted.folder is None:
        raise InputError("give either folder or ids")
    folder = Path(unwanted.folder)
    if folder in map(Path, library.roots()):
        carry_out = partial(_remove_root, library, folder)
        return _Plan(lambda: Cost(library.removal(folder).photos), carry_out)
    if (
        folder.is_relative_to(library.uploads)
        and ".." not in folder.parts
        and os.path.isdir(folder)
    ):
        photos = library.photos(Filter(folder=folder))
        uploads = [photo for photo in photos if Path(photo.path).is_relative_to(folder)]
        # What is there now: an upload that arrives while the job waits was never counted.
        files = [os.path.join(above, name) for above, _, names in os.walk(folder) for name in names]
        return _deleting(library, uploads, files, spare_only=unwanted.spare_only)
    for offline in library.offline_folders():
        if Path(offline.path) == folder:
            return _Plan(partial(Cost, offline.photos), partial(library.prune, offline=folder))
    raise NotFoundError(f"{folder} is not one of the library's folders")


def _deleting(
    library: Library, uploads: list[Photo], other_files: list[str], *, spare_only: bool
) -> _Plan:
    """`other_files` may be unreadable or not indexed yet, so they are never spare."""
    going = {photo.id for photo in uploads}
    paths = {photo.path for photo in uploads}

    def stays(twin: Photo) -> bool:
        # A link to an upload that goes would be left with nothing.
        return twin.id not in going and os.path.realpath(twin.path) not in paths

    def is_sound(twin: Photo) -> bool:
        return stays(twin) and library.is_in_reach(twin) and is_unchanged(twin)

    def spare() -> list[str]:
        return [photo.path for photo in uploads if any(map(is_sound, library.twins(photo)))]

    def cost() -> Cost:
        if spare_only:
            return Cost(count := len(spare()), count)
        only_copies = sum(not any(map(stays, library.twins(photo))) for photo in uploads)
        return Cost(len(uploads), len(uploads), only_copies)

    def delete() -> None:
        if files := spare() if spare_only else {*paths, *other_files}:
            library.delete_uploads(files)

    return _Plan(cost, delete)


def _remove_root(library: Library, folder: Path) -> None:
    library.remove(folder)
    if folder == samples_folder(library):
        remove_sample_files(folder)
