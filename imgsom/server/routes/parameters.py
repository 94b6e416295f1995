"""Parameters that several routes share."""

from typing import Annotated

from fastapi import Path, Query

from imgsom.errors import InputError
from imgsom.server.http.limits import MAX_PAGE

LARGEST = 2**53 - 1
WHOLE_NUMBERS = r"^\d{1,15}(,\d{1,15})*$"

PhotoId = Annotated[int, Path(description="A photo's id, as in a match.")]
ExtractorName = Annotated[
    str | None,
    Query(max_length=200, description="What counts as alike. Its map is built on first use."),
]
Version = Annotated[str | None, Query(description="The mosaic's version, from `/api/map`.")]
Offset = Annotated[int, Query(ge=0, le=LARGEST)]
Limit = Annotated[int, Query(ge=1, le=MAX_PAGE)]


def numbers(text: str | None) -> list[int]:
    """Of a parameter with the pattern WHOLE_NUMBERS."""
    return [int(piece) for piece in text.split(",")] if text else []


def corners(text: str) -> tuple[float, float, float, float]:
    try:
        left, top, right, bottom = map(float, text.split(","))
    except ValueError:
        raise InputError("a region is four numbers from 0 to 1: left,top,right,bottom") from None
    return left, top, right, bottom
