"""What the library holds, and bringing it up to date."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fastapi import APIRouter

from imgsom.errors import ExtractorError
from imgsom.features import DEFAULT_EXTRACTOR
from imgsom.library import IndexReport, Info, Library, OfflineFolder, folded
from imgsom.server.http.replies import Json
from imgsom.server.routes.parameters import Limit, Offset
from imgsom.server.routes.status import Started, started
from imgsom.server.samples import samples_folder, write_samples
from imgsom.server.service import Served

router = APIRouter(prefix="/api", tags=["library"])

_QUICKLY_MAPPED = 3000


@dataclass(frozen=True)
class UploadFolder:
    name: str
    path: str
    photos: int


@dataclass(frozen=True)
class Summary(Info):
    samples: bool
    uploads_folder: str
    upload_folders: list[UploadFolder]
    """The top level of the uploads."""
    offline_folders: list[OfflineFolder]


@dataclass(frozen=True)
class Skip:
    path: str
    reason: str
    uploaded: bool


@dataclass(frozen=True)
class Skipped:
    total: int
    uploads: int
    files: list[Skip]


@dataclass(frozen=True)
class MissingFile:
    path: str


@dataclass(frozen=True)
class Missing:
    total: int
    files: list[MissingFile]


@dataclass(frozen=True)
class ExtractorState:
    name: str
    summary: str
    default: bool
    available: bool
    built: bool
    quick: bool
    """Whether its map would take only seconds to build, and no download."""
    download_size: int
    """The bytes of its model that are still to be fetched."""
    balances: bool


@router.get("/library", response_model=Summary)
def summary(service: Served) -> Json:
    """Folders, counts and maps."""
    library = service.library
    info = library.info()
    return Json(
        Summary(
            **vars(info),
            samples=any(Path(root.path) == samples_folder(library) for root in info.roots),
            uploads_folder=str(library.uploads),
            upload_folders=_upload_folders(library),
            offline_folders=library.offline_folders(),
        )
    )


@router.get("/skipped", response_model=Skipped)
def skipped(
    service: Served, offset: Offset = 0, limit: Limit = 1000, uploads: bool = False
) -> Json:
    """The pictures that could not be indexed, or with `uploads` only the uploaded ones."""
    below = os.path.join(service.library.uploads, "")
    found = [Skip(path, why, path.startswith(below)) for path, why in service.library.skipped()]
    uploaded = [skip for skip in found if skip.uploaded]
    found = uploaded if uploads else found
    return Json(Skipped(len(found), len(uploaded), found[offset:][:limit]))


@router.get("/missing", response_model=Missing)
def missing(service: Served, offset: Offset = 0, limit: Limit = 1000) -> Json:
    """The files that are gone from folders that are present, and not yet forgotten."""
    paths = service.library.missing()
    return Json(Missing(len(paths), [MissingFile(path) for path in paths[offset:][:limit]]))


@router.get("/extractors", response_model=list[ExtractorState])
def extractors(service: Served) -> Json:
    """The ways to compare photos, and which have a map. Builds nothing."""
    built = service.library.mapped()
    is_small = len(service.library) <= _QUICKLY_MAPPED
    states = []
    for name in service.library.extractors():
        with suppress(ExtractorError):  # a broken plug-in says why when it is asked for
            one = service.library.extractor(name)
            state = ExtractorState(
                name,
                one.summary,
                default=name == DEFAULT_EXTRACTOR,
                available=one.available,
                built=name in built,
                quick=is_small and not one.batched,
                download_size=one.model.download_size if one.model else 0,
                balances=one.available and service.library.can_balance(name),
            )
            states.append(state)
    return Json(states)


@router.post("/rescan", response_model=Started)
def rescan(service: Served) -> Json:
    """Look for changes in the known folders, in the background."""
    return started(service, service.jobs.submit("rescan", service.library.index))


@router.post("/samples", response_model=Started)
def add_samples(service: Served) -> Json:
    """Make the sample photos and index them, in the background."""
    folder = samples_folder(service.library)

    def index() -> IndexReport:
        write_samples(folder, service.jobs.progress)
        return service.library.index(folder)

    return started(service, service.jobs.submit("samples", index))


def _upload_folders(library: Library) -> list[UploadFolder]:
    with os.scandir(library.uploads) as entries:
        folders = sorted((one for one in entries if one.is_dir()), key=lambda one: folded(one.name))
    return [UploadFolder(one.name, one.path, library.removal(one.path).photos) for one in folders]
