"""Labels, their corrections, and audits. Correcting never waits for an index."""

from collections import defaultdict
from dataclasses import dataclass

from fastapi import APIRouter

from imgsom.errors import NotFoundError
from imgsom.library import Filter, Finding, IndexReport
from imgsom.server.http.lanes import SEARCHES, WRITING
from imgsom.server.http.replies import Json
from imgsom.server.routes.parameters import Chosen, FolderPath, IdList, PhotoId
from imgsom.server.routes.status import Started, Status, started, status_of
from imgsom.server.routes.tags import Tag, known_ids
from imgsom.server.service import Served

router = APIRouter(prefix="/api", tags=["labels"])


@dataclass(frozen=True)
class Facets:
    labels: list[Tag]
    splits: list[Tag]
    flags: list[Tag]


@dataclass(frozen=True)
class Correction:
    name: str | None
    """None leaves the photos without a label."""
    ids: IdList


@dataclass(frozen=True)
class Accepted:
    photos: int


@dataclass(frozen=True)
class Auditing:
    folder: FolderPath | None = None
    """One of the library's roots; by default all photos."""
    labels: bool = False
    """Take the labels from its subfolders first."""


@router.get("/labels", response_model=Facets)
@SEARCHES
def labels(service: Served) -> Json:
    """How many photos have each label, each split and each flag."""
    counts = service.library.labels(), service.library.splits(), service.library.flags()
    return Json(Facets(*([Tag(*one) for one in found.items()] for found in counts)))


@router.post("/labels/correct", response_model=Status)
@WRITING
def correct(service: Served, correction: Correction) -> Json:
    """Give photos a label that no audit overwrites. Unknown ids are passed over."""
    service.library.correct_labels(known_ids(service, correction.ids), correction.name)
    return Json(status_of(service))


@router.post("/labels/accept", response_model=Accepted)
@WRITING
def accept(service: Served, chosen: Chosen) -> Json:
    """Give each of these photos the likelier label that the last audit named, if it named one."""
    library, ids = service.library, defaultdict(list)
    for photo in library.photos_by_id(dict.fromkeys(chosen.ids)):
        for finding in library.findings(photo) if "mislabelled" in photo.flags else ():
            if finding.suggestion:
                ids[finding.suggestion].append(photo.id)
    for label, some in ids.items():
        library.correct_labels(some, label)
    return Json(Accepted(sum(map(len, ids.values()))))


@router.post("/labels/restore", response_model=Status)
@WRITING
def restore(service: Served, chosen: Chosen) -> Json:
    """Take back the corrections of these photos."""
    service.library.restore_labels(known_ids(service, chosen.ids))
    return Json(status_of(service))


@router.get("/images/{id}/findings", response_model=list[Finding])
@SEARCHES
def findings(service: Served, id: PhotoId) -> Json:
    """What the last audit found of a photo."""
    return Json(service.library.findings(id))


@router.post("/audit", response_model=Started)
def audit(service: Served, auditing: Auditing) -> Json:
    """Audit in the background. The findings become flags."""
    library, folder = service.library, auditing.folder
    if folder is not None and folder not in library.roots():
        raise NotFoundError(f"{folder} is not one of the library's folders")

    def run() -> IndexReport:
        if folder and auditing.labels:
            library.set_labels(folder, replace=False)
        library.audit(Filter(folder))
        return IndexReport()

    return started(service, service.jobs.submit(auditing, run))
