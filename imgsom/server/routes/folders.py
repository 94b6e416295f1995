"""Choosing a folder, and adding it where it lies."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter

from imgsom.library import IndexReport
from imgsom.server.http.lanes import DISKS
from imgsom.server.http.replies import Json
from imgsom.server.picker import Place
from imgsom.server.routes.parameters import FolderPath, text_query
from imgsom.server.routes.status import Started, started
from imgsom.server.service import Served

router = APIRouter(prefix="/api", tags=["folders"])


@dataclass(frozen=True)
class Listing:
    path: str | None
    parent: str | None
    """None at the edge of what the app may reach."""
    photos: int
    """Picture files directly in it, by their extensions."""
    known: bool
    """Whether it is one of the library's folders, or lies below one."""
    folders: list[Place]


@dataclass(frozen=True)
class NewRoot:
    path: FolderPath


@router.get("/folders", response_model=Listing)
@DISKS
def folders(
    service: Served,
    path: Annotated[str, text_query("A folder; without it, the places to start from.")] = "",
) -> Json:
    """A folder's subfolders. The cookie is not enough for this."""
    picker = service.picker
    if not path.strip():
        return Json(Listing(None, None, 0, False, picker.starting_places()))
    folder = picker.folder(path)
    subfolders, pictures = picker.look_into(folder)
    has_parent = folder != folder.parent and picker.allows(folder.parent)
    is_known = any(folder.is_relative_to(root) for root in service.library.roots())
    parent = str(folder.parent) if has_parent else None
    return Json(Listing(str(folder), parent, pictures, is_known, subfolders))


@router.post("/roots", response_model=Started)
@DISKS
def add(service: Served, root: NewRoot) -> Json:
    """Index a folder in the background, and keep it among the library's folders."""
    folder = service.picker.folder(root.path)
    service.library.check_folders([folder])

    def index() -> IndexReport:
        # Once more: a link may have taken the folder's place while the job waited.
        return service.library.index(service.picker.folder(str(folder)))

    return started(service, service.jobs.submit(folder, index))
