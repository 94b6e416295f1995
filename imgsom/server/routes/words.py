"""Search by words, and the models that the user must agree to first."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from imgsom.errors import InputError
from imgsom.library import Matches, word_extractor
from imgsom.server.background.jobs import Stage
from imgsom.server.http.lanes import SEARCHES
from imgsom.server.http.multipart import described
from imgsom.server.http.replies import Json
from imgsom.server.routes.parameters import WHOLE_NUMBERS, numbers, text_query
from imgsom.server.routes.search import MATCHES, Scope, answer, with_file
from imgsom.server.service import Served, Service

router = APIRouter(prefix="/api", tags=["words"])

# Of one core, on a laptop's processor without VNNI.
_COARSE_SECONDS, _FINAL_SECONDS = 0.04, 0.15


@dataclass(frozen=True)
class Words:
    is_on: bool
    """Whether photos can be searched by words, as far as they are described."""
    photos: int
    coarse: int
    """Of the photos, those that can be found; `final` of them have their best description."""
    final: int
    download_size: int
    """The bytes of the model that are still to be fetched."""
    seconds_to_coarse: float
    """A rough estimate; likewise `seconds_to_final`."""
    seconds_to_final: float
    stage: Stage | None
    is_paused: bool
    error: str | None


@router.get("/words", response_model=Words)
def words(service: Served) -> Json:
    """How far search by words has come. Downloads nothing."""
    return Json(_words(service))


@router.post("/models/{name}", response_model=Words)
def agree(service: Served, name: str) -> Json:
    """Download an extractor's model in the background. For siglip, then describe the photos."""
    if (extractor := service.library.extractor(name)).model is None:
        raise InputError(f"{extractor.name} needs no model")
    service.describing.agree(extractor)
    return Json(_words(service))


@router.delete("/models", response_model=Words)
def pause(service: Served) -> Json:
    """Stop downloading and describing. Agreeing again goes on from there."""
    service.describing.pause()
    return Json(_words(service))


async def _finder(
    request: Request,
    service: Served,
    scope: Scope,
    words: Annotated[str, Query(description="What the photos show, in any language.")],
    more: Annotated[str | None, text_query("Ids to be more like.", WHOLE_NUMBERS)] = None,
    less: Annotated[str | None, text_query("Ids to be less like.", WHOLE_NUMBERS)] = None,
    refine: Annotated[
        bool, Query(description="Give the first ten their final descriptions now.")
    ] = False,
) -> Callable[..., Matches]:
    """A search that takes further pictures to be like."""
    if not await run_in_threadpool(service.library.is_describing):
        raise HTTPException(409, "no photo is described yet; start with POST /api/models/siglip")
    await service.need_map(request, scope["extractor"])
    find = partial(service.library.find_text, words, less=numbers(less), refine=refine, **scope)
    return lambda *pictures: find(more=[*numbers(more), *pictures])


Finder = Annotated[Callable[..., Matches], Depends(_finder)]


@router.get("/search/words", **MATCHES)
async def search(find: Finder) -> Json:
    """Photos that the words describe, among those that are described so far."""
    return answer(await SEARCHES.run(find))


@router.post("/search/words", **MATCHES, openapi_extra=described("file"))
async def steer(request: Request, service: Served, find: Finder) -> Json:
    """Photos like an outside picture, but as the words say."""
    return answer(await with_file(request, service, find))


def _words(service: Service) -> Words:
    library, model = service.library, word_extractor().model
    work = service.describing
    # First, so that the counts beside no stage are the last ones.
    stage = None if work.is_paused else work.stage
    counts, cores = library.described(), library.background_workers
    to_coarse = (counts.photos - counts.coarse) * _COARSE_SECONDS / cores
    return Words(
        library.is_describing(),
        **vars(counts),
        download_size=model.download_size if model else 0,
        seconds_to_coarse=to_coarse,
        seconds_to_final=to_coarse + (counts.photos - counts.final) * _FINAL_SECONDS / cores,
        stage=stage,
        is_paused=work.is_paused,
        error=work.error,
    )
