"""Reviewing groups of duplicates, and series. Nothing here touches a file."""

from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Path, Query, Request
from pydantic import Field
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from imgsom.errors import InputError, NotFoundError
from imgsom.library import (
    SAME_SCENE,
    Kind,
    Member,
    OutdatedError,
    Overlap,
    Review,
    Status,
    with_companions_now,
)
from imgsom.server.cards import Card, cards
from imgsom.server.http.lanes import DISKS, SEARCHES, WRITING
from imgsom.server.http.replies import LATER, Json
from imgsom.server.routes.parameters import LARGEST, FolderPath, Limit, Offset, Where
from imgsom.server.service import Served, Service

router = APIRouter(tags=["duplicates"])

_FILES_AT_ONCE = 24
_EXAMPLES = 20

Key = Annotated[str, Path(description="A group's `key`, which changes when its files do.")]
Order = Literal["kind", "gain", "decided"]


@dataclass(frozen=True)
class CompanionFile:
    name: str
    size: int


@dataclass(frozen=True)
class DuplicateFile:
    photo: Card
    size: int
    """In bytes, with the RAW files that a series gives up along with it."""
    is_link: bool
    has_other_names: bool
    in_reach: bool
    keep: bool
    """By the user's choice, or else as a suggestion."""
    spare: bool
    """The user gave it up, in this group or another, and nothing protects it."""
    locked: bool
    """Another group protects it."""
    stays: str | None
    """Why it is never listed."""
    companions: list[CompanionFile]
    twins: int
    """Further identical files that it stands for among edited copies or in a series."""
    edits: list[str]
    """How it differs from the suggested keeper."""
    has_position: bool
    has_caption: bool


@dataclass(frozen=True)
class DuplicateGroup:
    key: str
    seen: str
    """Names the files and companions that are shown."""
    kind: Kind
    status: Status
    gain: int
    """Bytes that removing the files that are not kept would free."""
    count: int
    files: list[DuplicateFile]
    """One page of them. Those to keep come first."""
    keep: list[int]
    reason: str
    decided: float | None
    is_bracket: bool
    """The series has frames at several exposures, which belong together."""


@dataclass(frozen=True)
class Tally:
    kind: Kind
    status: Status
    groups: int
    gain: int


@dataclass(frozen=True)
class DuplicateGroups:
    total: int
    offset: int
    groups: list[DuplicateGroup]
    tallies: list[Tally]
    """Of the whole library. Unless series are asked for, only those with a shot given up count."""


@dataclass(frozen=True)
class Decision:
    status: Status
    keep: int | list[int] | None = None
    """The ids of the photos to keep; by default the group's `keep`."""
    seen: str | None = None
    """The group's, as it was shown. Only with it are companions given up too."""
    release: list[int] | None = None
    """Photos that another group is to stop protecting."""


@dataclass(frozen=True)
class Decided:
    group: DuplicateGroup
    tallies: list[Tally]
    action: int
    """For undo."""


@dataclass(frozen=True)
class BulkDecision:
    status: Status | None = None
    keep_folder: FolderPath | None = None
    keep_edited: bool = False
    """Give up only the copies that add nothing, and keep crops, filters and the like."""
    plan: str | None = None
    """From the preview. Without it nothing is decided."""


@dataclass(frozen=True)
class Example:
    path: str
    kept: str


@dataclass(frozen=True)
class BulkOutcome:
    plan: str
    groups: int
    files: int
    size: int
    with_companions: int
    """Those of the files that are listed only if their keeper has the same companions."""
    examples: list[Example]
    action: int | None
    tallies: list[Tally]


@dataclass(frozen=True)
class Undo:
    action: Annotated[int, Field(ge=1, le=LARGEST)]


@dataclass(frozen=True)
class Undone:
    key: str | None
    """Of the first group that it was about."""
    tallies: list[Tally]


async def _suggested(
    request: Request,
    service: Served,
    kind: Annotated[Kind | None, Query(description="Series are there only if named.")] = None,
    looseness: Annotated[
        float, Query(ge=0, le=1, description="Of series: 0 is for bursts, 1 for whole scenes.")
    ] = SAME_SCENE,
) -> list[Review]:
    duplicates = await service.suggestions.duplicates(request)
    if kind == "series":
        return duplicates + await service.suggestions.series(request, looseness)
    return duplicates + await run_in_threadpool(service.library.thinned_series)


Suggested = Annotated[list[Review], Depends(_suggested)]


@router.get("/api/duplicates", response_model=DuplicateGroups, responses=LATER)
@DISKS
def groups(
    service: Served,
    suggested: Suggested,
    where: Where,
    kind: Kind | None = None,
    status: Status | None = None,
    order: Order = "kind",
    at: Annotated[str | None, Query(description="Start at the group with this key.")] = None,
    offset: Offset = 0,
    limit: Limit = 20,
) -> Json:
    """Identical files, then edited copies, each by the space to gain. The first call searches."""
    reviews = everything = service.library.reviews(suggested)
    passing = service.library.reviews(suggested, where=where) if where else everything
    keys = {review.key for review in _chosen(passing, kind, status)}
    if order == "gain":  # as suggested, so that deciding moves no group
        gains = {review.key: review.gain for review in suggested}
        reviews = sorted(reviews, key=lambda review: -gains[review.key])
    elif order == "decided":
        reviews = sorted(reviews, key=lambda review: -(review.decided or 0))
    ordered = [review.key for review in reviews]
    if at in ordered:
        offset = len(keys.intersection(ordered[: ordered.index(at)]))
    chosen = [review for review in reviews if review.key in keys]
    spare, keys_shown = _spare(everything), [one.key for one in chosen[offset : offset + limit]]
    shown = [_shown(one, spare) for one in _ready(service, suggested, keys_shown)]
    return Json(DuplicateGroups(len(chosen), offset, shown, _tallies(everything)))


@router.post("/api/duplicates/bulk", response_model=BulkOutcome, responses=LATER)
@WRITING
def decide_all(
    service: Served,
    suggested: Suggested,
    where: Where,
    decision: BulkDecision,
    kind: Kind | None = None,
    status: Status | None = None,
) -> Json:
    """Decide on all the groups that pass, or keep a folder's files. Without `plan`, a preview."""
    library = service.library
    if decision.status is not None and decision.keep_folder is None:
        chosen = _chosen(library.reviews(suggested, where=where), kind, status)
        plan = library.plan(chosen, decision.status, keep_edited=decision.keep_edited)
    elif decision.status is None and decision.keep_folder is not None:
        plan = library.plan_keeping(library.reviews(suggested), decision.keep_folder)
    else:
        raise InputError("give either status or keep_folder")
    if decision.plan not in (None, plan.key):
        raise HTTPException(409, "the groups have changed since the preview; look at it again")
    action = None if decision.plan is None else library.decide_all(plan)
    spare = plan.given_up
    return Json(
        BulkOutcome(
            plan=plan.key,
            groups=len(plan.choices),
            files=len(spare),
            size=sum(file.photo.size for file, _ in spare),
            with_companions=sum(bool(file.companions) for file, _ in spare),
            examples=[Example(one.photo.path, kept.photo.path) for one, kept in spare[:_EXAMPLES]],
            action=action,
            tallies=_tallies(library.reviews(suggested)),
        )
    )


@router.post("/api/duplicates/undo", response_model=Undone, responses=LATER)
@WRITING
def undo(service: Served, suggested: Suggested, undo: Undo) -> Json:
    """Restore what held before a decision."""
    try:
        kind, digest = service.library.undo(undo.action) or (None, None)
    except OutdatedError as error:
        raise HTTPException(409, str(error)) from error
    keys = (review.key for review in suggested if review.kind == kind and digest in review.digests)
    return Json(Undone(next(keys, None), _tallies(service.library.reviews(suggested))))


@router.get("/api/duplicates/{key}", response_model=DuplicateGroup, responses=LATER)
@DISKS
def group(
    service: Served,
    suggested: Suggested,
    key: Key,
    offset: Offset = 0,
    limit: Limit = _FILES_AT_ONCE,
) -> Json:
    """One group, with a page of its files."""
    spare = _spare(service.library.reviews(suggested))
    return Json(_shown(_named(service, suggested, key), spare, offset, limit))


@router.put("/api/duplicates/{key}", response_model=Decided, responses=LATER)
@DISKS
def decide(service: Served, suggested: Suggested, key: Key, decision: Decision) -> Json:
    """Confirm, dismiss or reopen a group. The same request again changes nothing."""
    library = service.library
    review = _named(service, suggested, key)
    if decision.seen is None:
        review = review.without_companions()
    elif decision.seen != review.seen:
        raise HTTPException(409, "this group has changed since it was shown; look at it again")
    action = library.decide(review, decision.status, keep=decision.keep, release=decision.release)
    reviews = library.reviews(suggested)
    shown = _shown(_named(service, suggested, key), _spare(reviews))
    return Json(Decided(shown, _tallies(reviews), action))


@router.get("/api/overlaps", response_model=list[Overlap])
@SEARCHES
def overlaps(service: Served) -> Json:
    """The pairs of folders that share the most bytes in identical files."""
    return Json(service.library.overlaps())


def _chosen(reviews: list[Review], kind: Kind | None, status: Status | None) -> list[Review]:
    kinds = [kind] if kind else ["identical", "copy"]
    return [one for one in reviews if one.kind in kinds and status in (None, one.status)]


def _ready(service: Service, suggested: list[Review], keys: list[str]) -> list[Review]:
    """The groups with these keys, to be shown. Only now are the shots of a series judged."""
    places = {key: place for place, key in enumerate(keys)}
    found = sorted((one for one in suggested if one.key in places), key=lambda one: places[one.key])
    return with_companions_now(service.library.reviews(service.library.ranked_series(found)))


def _named(service: Service, suggested: list[Review], key: str) -> Review:
    for review in _ready(service, suggested, [key]):
        return review
    raise NotFoundError("this group has changed or is gone; reload the page")


def _spare(reviews: list[Review]) -> set[int]:
    return {claim.file.id for review in reviews for claim in review.claims}


def _shown(
    review: Review, spare: set[int], offset: int = 0, limit: int = _FILES_AT_ONCE
) -> DuplicateGroup:
    members = review.members[offset : offset + limit]
    kept = [one.id for one in review.kept]

    def file(member: Member, card: Card) -> DuplicateFile:
        return DuplicateFile(
            photo=card,
            size=member.size,
            is_link=member.is_link,
            has_other_names=member.has_other_names,
            in_reach=member.in_reach,
            keep=member.id in kept,
            spare=member.id in spare,
            locked=member.id in review.locked,
            stays=member.stays,
            companions=[CompanionFile(one.name, one.size) for one in member.companions],
            twins=len(member.twins[1:]),
            edits=list(member.edits),
            has_position=member.has_position,
            has_caption=member.has_caption,
        )

    return DuplicateGroup(
        key=review.key,
        seen=review.seen,
        kind=review.kind,
        status=review.status,
        gain=review.gain,
        count=len(review.members),
        files=list(map(file, members, cards([member.photo for member in members]))),
        keep=kept,
        reason=review.reason,
        decided=review.decided,
        is_bracket=review.is_bracket,
    )


def _tallies(reviews: list[Review]) -> list[Tally]:
    gains: dict[tuple[Kind, Status], list[int]] = {}
    for review in reviews:
        gains.setdefault((review.kind, review.status), []).append(review.gain)
    return [Tally(*key, len(values), sum(values)) for key, values in gains.items()]
