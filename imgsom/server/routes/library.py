"""The state of the library, and looking after it."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fastapi import APIRouter

from imgsom.errors import ExtractorError
from imgsom.features import DEFAULT_EXTRACTOR, extractor_names, get_extractor
from imgsom.library import IndexReport, Info
from imgsom.server.background.jobs import Stage
from imgsom.server.http.replies import Json
from imgsom.server.routes.parameters import Limit, Offset
from imgsom.server.samples import remove_sample_files, write_samples
from imgsom.server.service import Served, Service

router = APIRouter(prefix="/api", tags=["library"])

_QUICKLY_MAPPED = 3000


@dataclass(frozen=True)
class Health:
    status: str = "ok"


@dataclass(frozen=True)
class Status:
    photos: int
    busy: bool
    revision: int
    stage: Stage | None
    error: str | None


@dataclass(frozen=True)
class Summary(Info):
    samples: bool


@dataclass(frozen=True)
class Skip:
    path: str
    reason: str


@dataclass(frozen=True)
class Skipped:
    total: int
    files: list[Skip]


@dataclass(frozen=True)
class ExtractorState:
    name: str
    summary: str
    default: bool
    available: bool
    built: bool
    quick: bool
    """Whether its map would take only seconds to build, and no download."""
    balances: bool


@router.get("/health", response_model=Health, openapi_extra={"security": []})
async def health() -> Json:
    """Answers without a token."""
    return Json(Health())


@router.get("/status", response_model=Status)
def status(service: Served) -> Json:
    """`busy` holds while photos are indexed. `revision` rises whenever they change."""
    return Json(_status(service))


@router.get("/library", response_model=Summary)
def summary(service: Served) -> Json:
    """Folders, counts and maps."""
    info = service.library.info()
    has_samples = any(Path(root.path) == _samples(service) for root in info.roots)
    return Json(Summary(**vars(info), samples=has_samples))


@router.get("/skipped", response_model=Skipped)
def skipped(
    service: Served, offset: Offset = 0, limit: Limit = 1000, uploads: bool = False
) -> Json:
    """The pictures that could not be indexed, or with `uploads` only the uploaded ones."""
    found = service.library.skipped()
    if uploads:
        folder = service.library.uploads
        found = [skip for skip in found if Path(skip[0]).is_relative_to(folder)]
    return Json(Skipped(len(found), [Skip(*skip) for skip in found[offset:][:limit]]))


@router.get("/extractors", response_model=list[ExtractorState])
def extractors(service: Served) -> Json:
    """The ways to compare photos, and which have a map. Builds nothing."""
    built = service.library.mapped()
    is_small = len(service.library) <= _QUICKLY_MAPPED
    states = []
    for name in extractor_names():
        with suppress(ExtractorError):  # a broken plug-in says why when it is asked for
            one = get_extractor(name)
            state = ExtractorState(
                name,
                one.summary,
                default=name == DEFAULT_EXTRACTOR,
                available=one.available,
                built=name in built,
                quick=is_small and not one.batched,
                balances=one.available and service.library.can_balance(name),
            )
            states.append(state)
    return Json(states)


@router.post("/rescan", response_model=Status)
def rescan(service: Served) -> Json:
    """Look for changes in the known folders, in the background."""
    service.jobs.submit("rescan", service.library.index)
    return Json(_status(service))


@router.post("/samples", response_model=Status)
def add_samples(service: Served) -> Json:
    """Make the sample photos and index them, in the background."""

    def job() -> IndexReport:
        write_samples(_samples(service), service.jobs.progress)
        return service.library.index(_samples(service))

    service.jobs.submit("samples", job)
    return Json(_status(service))


@router.delete("/samples", response_model=Status)
def remove_samples(service: Served) -> Json:
    """Take the sample photos out of the library again."""
    service.library.remove(_samples(service))
    remove_sample_files(_samples(service))
    return Json(_status(service))


def _samples(service: Service) -> Path:
    return service.library.folder / "imgsom-samples"


def _status(service: Service) -> Status:
    busy = service.jobs.busy  # first, so that a count beside `busy: false` is the final one
    revision, photos = service.library.revision(), len(service.library)
    return Status(photos, busy, revision, service.jobs.stage, service.jobs.error)
