"""The map coloured by what the catalogue knows, with a legend."""

import base64
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from fastapi import APIRouter, Request

from imgsom.library import Ids, Library
from imgsom.server.http.lanes import SEARCHES
from imgsom.server.http.replies import LATER, Json
from imgsom.server.routes.maps import arranged
from imgsom.server.routes.parameters import ExtractorName, Version, text_query
from imgsom.server.service import Served, Service
from imgsom.som.cells import category_colours, commonest

router = APIRouter(prefix="/api/map", tags=["map"])

By = Literal["label", "split", "folder", "year", "tag"]
_MOST_COLOURS, _MOST_YEARS = 20, 60
_REST = "#8a8f98"
_OLD_TO_NEW = np.array(
    [(70, 50, 170), (30, 150, 200), (70, 190, 90), (245, 215, 50), (230, 70, 50)]
)


@dataclass(frozen=True)
class Entry:
    name: str
    photos: int
    colour: str
    filters: dict[str, str] | None
    """What lists its photos; None for the entry that stands for all the smaller groups."""


@dataclass(frozen=True)
class Colours:
    legend: list[Entry]
    places: str
    """In base64, a byte for each slot or cell in row order: 0 for none, or its entry from 1."""


@router.get("/colours", response_model=Colours, responses=LATER)
async def colours(
    request: Request,
    service: Served,
    by: By,
    of: Literal["slots", "cells"] = "slots",
    folder: Annotated[str | None, text_query("Only the photos of this folder.")] = None,
    extractor: ExtractorName = None,
    version: Version = None,
) -> Json:
    """A colour for each slot of the mosaic, or for each cell that of most of its pictures."""
    if of == "cells":
        await service.need_map(request, extractor)
    return await SEARCHES.run(_colours, service, by, of, folder, extractor, version)


def _colours(
    service: Service,
    by: By,
    of: str,
    folder: str | None,
    extractor: str | None,
    version: str | None,
) -> Json:
    legend, entries = _legend(service.library, by, folder)
    if of == "slots":
        places = entries.take(arranged(service, extractor, version).slots.ravel(), mode="clip")
    else:
        photo_map, contents = service.library.map(extractor), np.flatnonzero(entries)
        cells = photo_map.cells_of(contents)
        winners, _ = commonest(
            cells[cells >= 0], entries[contents[cells >= 0]], photo_map.grid.size
        )
        places = winners.clip(0)
    return Json(Colours(legend, base64.b64encode(places.astype(np.uint8).tobytes()).decode()))


def _legend(library: Library, by: By, folder: str | None) -> tuple[list[Entry], Ids]:
    """With the entry of each content id. Ids beyond either end of that array have none."""
    found = library.categories(by, folder)
    most = _MOST_YEARS if by == "year" else _MOST_COLOURS
    shown, rest = found[:most], found[most:]
    tints = category_colours(max(len(shown), 1))
    if by == "year":
        shown.sort(key=lambda one: int(one.name))
        steps = np.linspace(0, len(_OLD_TO_NEW) - 1, len(shown))
        ramps = [np.interp(steps, range(len(_OLD_TO_NEW)), channel) for channel in _OLD_TO_NEW.T]
        tints = np.stack(ramps, axis=1).astype(np.uint8)
    legend = [
        Entry(
            one.name,
            len(one.contents),
            f"#{tint.tobytes().hex()}",
            {key: str(value) for key, value in vars(one.where).items() if value},
        )
        for one, tint in zip(shown, tints, strict=False)
    ]
    entries = np.zeros(max((one.contents.max() for one in found), default=0) + 2, np.int64)
    if rest:
        contents = np.concatenate([one.contents for one in rest])
        legend.append(Entry(f"{len(rest):,} more", len(contents), _REST, None))
        entries[contents] = len(legend)
    # A picture in several groups shows the smallest, which would otherwise be hidden.
    for number, one in enumerate(shown, 1):
        entries[one.contents] = number
    return legend, entries
