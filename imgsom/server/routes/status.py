"""What the server is doing."""

from dataclasses import dataclass

from fastapi import APIRouter

from imgsom.errors import NotFoundError
from imgsom.server.background.jobs import Job, Stage
from imgsom.server.http.lanes import STATUS
from imgsom.server.http.replies import Json
from imgsom.server.service import Served, Service

router = APIRouter(prefix="/api", tags=["status"])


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
    library: str
    """The same at every start, and another for any other library."""
    tags: int
    """Rises whenever tags change; likewise `decisions`, on duplicates."""
    decisions: int
    maps: str
    """Changes whenever a map does."""


@dataclass(frozen=True)
class Started(Status):
    job: int


@dataclass(frozen=True)
class JobState:
    done: bool
    error: str | None


@router.get("/health", response_model=Health, openapi_extra={"security": []})
async def health() -> Json:
    """Answers without a token."""
    return Json(Health())


@router.get("/status", response_model=Status)
@STATUS
def status(service: Served) -> Json:
    """`busy` holds while photos are indexed or removed. `revision` rises whenever they change."""
    return Json(status_of(service))


@router.get("/jobs/{job}", response_model=JobState)
async def job_state(service: Served, job: int) -> Json:
    """Whether the work that a request started is done, and why it failed if it did."""
    found = service.jobs.find(job)
    if found is None:
        raise NotFoundError(f"no job {job} is known; imgsom may have been started again")
    return Json(JobState(found.outcome.done(), found.error))


def status_of(service: Service) -> Status:
    library, jobs = service.library, service.jobs
    busy = jobs.busy  # first, so that a count beside `busy: false` is the final one
    revision, photos = library.revision(), len(library)
    revisions = library.tag_revision(), library.decision_revision(), library.map_revision()
    return Status(photos, busy, revision, jobs.stage, jobs.error, library.identity, *revisions)


def started(service: Service, job: Job) -> Json:
    return Json(Started(**vars(status_of(service)), job=job.id))
