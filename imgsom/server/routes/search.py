"""The ways to ask. Each answers with a list of matches, the nearest first."""

import io
from collections.abc import Callable
from contextlib import aclosing
from functools import partial
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, Query, Request, Response

from imgsom.library import Match, Matches
from imgsom.server.http.lanes import ORIGINALS, OUTSIDE, SEARCHES
from imgsom.server.http.limits import MAX_K
from imgsom.server.http.multipart import Part, described, file_parts
from imgsom.server.http.replies import JPEG, LATER, Json, jpeg
from imgsom.server.routes.parameters import (
    LARGEST,
    WHOLE_NUMBERS,
    ExtractorName,
    PhotoId,
    Where,
    corners,
    numbers,
    text_query,
)
from imgsom.server.routes.photos import LARGE_SIDE
from imgsom.server.service import Served, Service

router = APIRouter(prefix="/api", tags=["search"])

Answer = TypeVar("Answer")
Options = dict[str, Any]
_COVERAGE = "Imgsom-Described"
_TOLD = {
    "description": "What the answer covers, such as `photos=9000, coarse=9000, final=1500`.",
    "schema": {"type": "string"},
}
MATCHES: Options = {
    "response_model": list[Match],
    "responses": {200: {"headers": {_COVERAGE: _TOLD}}} | LATER,
}
Quick = Annotated[
    bool, Query(description="Wait for no table, but compare the likeliest photos only.")
]


def answer(matches: Matches) -> Json:
    counts = ", ".join(f"{name}={count}" for name, count in vars(matches.described).items())
    return Json(matches, headers={_COVERAGE: counts})


async def _scope(
    where: Where,
    k: Annotated[int, Query(ge=1, le=MAX_K, description="How many matches.")] = 10,
    extractor: ExtractorName = None,
) -> Options:
    return {"k": k, "extractor": extractor, "where": where}


async def _ranking(
    rings: Annotated[
        int | None, Query(ge=0, le=LARGEST, description="Keep to this many rings of cells.")
    ] = None,
    exact: Annotated[bool, Query(description="Compare with every photo.")] = False,
    more: Annotated[str | None, text_query("Ids to be more like.", WHOLE_NUMBERS)] = None,
    less: Annotated[str | None, text_query("Ids to be less like.", WHOLE_NUMBERS)] = None,
    structure: Annotated[
        float | None, Query(ge=0, le=1, description="0 is colour only, 1 structure only.")
    ] = None,
    quick: Quick = False,
) -> Options:
    marks = {"more": numbers(more), "less": numbers(less)}
    return {"rings": rings, "exact": exact, "structure": structure, "quick": quick, **marks}


Scope = Annotated[Options, Depends(_scope)]
Ranking = Annotated[Options, Depends(_ranking)]
Region = Annotated[str | None, text_query("A part of it: left,top,right,bottom from 0 to 1.")]


@router.get("/images/{id}/similar", **MATCHES)
async def similar(
    request: Request,
    service: Served,
    id: PhotoId,
    scope: Scope,
    ranking: Ranking,
    region: Region = None,
) -> Json:
    """Photos like one of the library's."""
    box = corners(region) if region else None
    await _prepare(request, service, scope, ranking)
    lane = ORIGINALS if box else SEARCHES
    return answer(await lane.run(service.library.find, id, region=box, **scope, **ranking))


@router.post("/search", **MATCHES, openapi_extra=described("file"))
async def search(
    request: Request, service: Served, scope: Scope, ranking: Ranking, region: Region = None
) -> Json:
    """Photos like an outside picture, which is not added."""
    box = corners(region) if region else None
    await _prepare(request, service, scope, ranking)
    ask = partial(service.library.find, region=box, **scope, **ranking)
    return answer(await with_file(request, service, ask))


@router.get("/search/feedback", **MATCHES)
async def feedback(request: Request, service: Served, scope: Scope, ranking: Ranking) -> Json:
    """Photos like those in `more` and unlike those in `less`."""
    await _prepare(request, service, scope, ranking)
    return answer(await SEARCHES.run(service.library.find, None, **scope, **ranking))


@router.get("/search/colours", **MATCHES)
async def colours(
    request: Request,
    service: Served,
    scope: Scope,
    colour: Annotated[
        list[str], Query(description="One to five, like `teal` or `#d22:60` (60% of the picture).")
    ],
    quick: Quick = False,
) -> Json:
    """Photos with these colours."""
    await service.need_map(request, scope["extractor"], asking=False if quick else "colours")
    return answer(await SEARCHES.run(service.library.find_colours, colour, quick=quick, **scope))


@router.post("/search/sketch", **MATCHES, openapi_extra=described("file"))
async def sketch(request: Request, service: Served, scope: Scope, quick: Quick = False) -> Json:
    """Photos like a rough painting. Transparent parts may be anything."""
    await service.need_map(request, scope["extractor"], asking=False if quick else "colours")
    ask = partial(service.library.find_sketch, quick=quick, **scope)
    return answer(await with_file(request, service, ask))


@router.post("/preview", response_class=Response, responses=JPEG, openapi_extra=described("file"))
async def preview(request: Request, service: Served) -> Response:
    """An outside picture of any format as a JPEG that a browser can show. Nothing is kept."""

    def shown(file: _Named) -> bytes:
        return service.library.preview(file.getvalue(), file.name, LARGE_SIDE)

    return jpeg(await with_file(request, service, shown))


class _Named(io.BytesIO):
    """The name tells the decoder of a RAW file that its first bytes do not give away."""

    def __init__(self, part: Part) -> None:
        super().__init__(part.file.read())
        self.name = part.name


async def _prepare(request: Request, service: Service, scope: Options, ranking: Options) -> None:
    is_scanned = ranking["structure"] is not None and not (ranking["quick"] or ranking["exact"])
    await service.need_map(request, scope["extractor"], asking="balance" if is_scanned else False)


async def with_file(request: Request, service: Service, use: Callable[[_Named], Answer]) -> Answer:
    async with aclosing(file_parts(request, "file", service.library.incoming)) as parts:
        part = await anext(parts)
        return await OUTSIDE.run(lambda: use(_Named(part)))
