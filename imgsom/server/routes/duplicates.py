"""Reviewing groups of duplicates. Nothing here deletes a file."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Request
from starlette.responses import HTMLResponse

from imgsom.errors import NotFoundError
from imgsom.library import Kind, Review, Status
from imgsom.server.cards import Card, cards
from imgsom.server.http.lanes import SEARCHES, WRITING
from imgsom.server.http.replies import LATER, Json, page
from imgsom.server.routes.parameters import Limit, Offset
from imgsom.server.service import Served

router = APIRouter(tags=["duplicates"])

_FILES_AT_ONCE = 24

Key = Annotated[str, Path(description="A group's `key`, which changes when its pictures do.")]


@dataclass(frozen=True)
class DuplicateFile:
    photo: Card
    is_link: bool
    has_other_names: bool
    in_reach: bool


@dataclass(frozen=True)
class DuplicateGroup:
    key: str
    kind: Kind
    status: Status
    gain: int
    """Bytes that removing all but the first file would free."""
    count: int
    files: list[DuplicateFile]
    """One page of them. The first of all is the one to keep."""


@dataclass(frozen=True)
class Tally:
    kind: Kind
    status: Status
    groups: int
    gain: int


@dataclass(frozen=True)
class DuplicateGroups:
    total: int
    groups: list[DuplicateGroup]
    tallies: list[Tally]
    """Of the whole library."""


@dataclass(frozen=True)
class Decision:
    status: Status
    keep: int | None = None
    """The id of the photo to keep; by default the group's first."""


@dataclass(frozen=True)
class Decided:
    group: DuplicateGroup
    tallies: list[Tally]


@router.get("/duplicates", include_in_schema=False)
async def review_page() -> HTMLResponse:
    return page("duplicates")


async def _suggested(request: Request, service: Served) -> list[Review]:
    return await service.suggestions.latest(request)


Suggested = Annotated[list[Review], Depends(_suggested)]


@router.get("/api/duplicates", response_model=DuplicateGroups, responses=LATER)
@SEARCHES
def groups(
    service: Served,
    suggested: Suggested,
    kind: Kind | None = None,
    status: Status | None = None,
    offset: Offset = 0,
    limit: Limit = 20,
) -> Json:
    """Identical files, then edited copies, each by the space to gain. The first call searches."""
    reviews = service.library.reviews(suggested)
    chosen = [r for r in reviews if kind in (None, r.kind) and status in (None, r.status)]
    shown = [_shown(review) for review in chosen[offset : offset + limit]]
    return Json(DuplicateGroups(len(chosen), shown, _tallies(reviews)))


@router.get("/api/duplicates/{key}", response_model=DuplicateGroup, responses=LATER)
@SEARCHES
def group(
    service: Served,
    suggested: Suggested,
    key: Key,
    offset: Offset = 0,
    limit: Limit = _FILES_AT_ONCE,
) -> Json:
    """One group, with a page of its files."""
    return Json(_shown(_named(service.library.reviews(suggested), key), offset, limit))


@router.put("/api/duplicates/{key}", response_model=Decided, responses=LATER)
@WRITING
def decide(service: Served, suggested: Suggested, key: Key, decision: Decision) -> Json:
    """Confirm, dismiss or reopen a group. Confirmed copies join the list of redundant files."""
    library = service.library
    library.decide(_named(library.reviews(suggested), key), decision.status, keep=decision.keep)
    reviews = library.reviews(suggested)
    return Json(Decided(_shown(_named(reviews, key)), _tallies(reviews)))


def _named(reviews: list[Review], key: str) -> Review:
    for review in reviews:
        if review.key == key:
            return review
    raise NotFoundError("this group has changed or is gone; reload the page")


def _shown(review: Review, offset: int = 0, limit: int = _FILES_AT_ONCE) -> DuplicateGroup:
    members = review.members[offset : offset + limit]
    files = [
        DuplicateFile(card, member.is_link, member.has_other_names, member.in_reach)
        for member, card in zip(members, cards([m.photo for m in members]), strict=True)
    ]
    return DuplicateGroup(
        review.key, review.kind, review.status, review.gain, len(review.members), files
    )


def _tallies(reviews: list[Review]) -> list[Tally]:
    gains: dict[tuple[Kind, Status], list[int]] = {}
    for review in reviews:
        gains.setdefault((review.kind, review.status), []).append(review.gain)
    return [Tally(*key, len(values), sum(values)) for key, values in gains.items()]
