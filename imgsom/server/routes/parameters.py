"""Parameters that several routes share."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any

from fastapi import Depends, Path, Query
from pydantic import AfterValidator, Field

from imgsom.errors import InputError
from imgsom.library import Filter
from imgsom.server.http.limits import MAX_PAGE, MAX_SELECTION

LARGEST = 2**53 - 1
_LONGEST_TEXT = 4096
WHOLE_NUMBERS = r"^\d{1,15}(,\d{1,15})*$"

PhotoId = Annotated[int, Path(description="A photo's id, as in a match.")]
ExtractorName = Annotated[
    str | None,
    Query(max_length=200, description="What counts as alike. Its map is built on first use."),
]
Version = Annotated[str | None, Query(description="The mosaic's version, from `/api/map`.")]
Offset = Annotated[int, Query(ge=0, le=LARGEST)]
Limit = Annotated[int, Query(ge=1, le=MAX_PAGE)]
IdList = Annotated[list[Annotated[int, Field(ge=0, le=LARGEST)]], Field(max_length=MAX_SELECTION)]


def _path_sized(text: str) -> str:
    # Not by `max_length`, with which pydantic refuses a name that is not UTF-8.
    if not 0 < len(text) <= _LONGEST_TEXT:
        raise ValueError(f"a path has 1 to {_LONGEST_TEXT:,} characters")
    return text


FolderPath = Annotated[str, AfterValidator(_path_sized)]


@dataclass(frozen=True)
class Chosen:
    ids: IdList


def text_query(description: str, pattern: str | None = None) -> Any:
    return Query(max_length=_LONGEST_TEXT, pattern=pattern, description=description)


async def _where(
    folder: Annotated[str | None, text_query("A folder's path, or a piece of it.")] = None,
    name: Annotated[str | None, text_query("A piece of the name, or a pattern with * ?")] = None,
    taken_from: date | None = None,
    taken_to: date | None = None,
    not_in: Annotated[str | None, text_query("A folder that has no identical file.")] = None,
    tag: Annotated[str | None, text_query("A tag that the photo has.")] = None,
    text: Annotated[str | None, text_query("Words, each in the name, folder or a tag.")] = None,
    label: Annotated[str | None, text_query("The photo's label.")] = None,
    flag: Annotated[str | None, text_query("A kind of finding of the last audit.")] = None,
    split: Annotated[str | None, text_query("The photo's split, such as train.")] = None,
) -> Filter:
    return Filter(folder, name, taken_from, taken_to, not_in, tag, text, label, flag, split)


Where = Annotated[Filter, Depends(_where)]


def numbers(text: str | None) -> list[int]:
    """Of a parameter with the pattern WHOLE_NUMBERS."""
    return [int(piece) for piece in text.split(",")] if text else []


def corners(text: str) -> tuple[float, float, float, float]:
    try:
        left, top, right, bottom = map(float, text.split(","))
    except ValueError:
        raise InputError("a region is four numbers from 0 to 1: left,top,right,bottom") from None
    return left, top, right, bottom
