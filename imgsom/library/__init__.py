"""The catalogue of a collection, its stored pictures and vectors, its maps, and search."""

from typing import TYPE_CHECKING

from imgsom.library.filters import Filter
from imgsom.library.results import (
    Cell,
    Forgettable,
    Group,
    IndexReport,
    Info,
    MapInfo,
    Match,
    Photo,
    Progress,
    Root,
)

if TYPE_CHECKING:
    from imgsom.library.library import Library

__all__ = [
    "Cell",
    "Filter",
    "Forgettable",
    "Group",
    "IndexReport",
    "Info",
    "Library",
    "MapInfo",
    "Match",
    "Photo",
    "Progress",
    "Root",
]


def __getattr__(name: str) -> object:
    # Every worker imports this package for one small module, and should not pay for the rest.
    if name != "Library":
        raise AttributeError(f"module 'imgsom.library' has no attribute {name!r}")
    from imgsom.library.library import Library

    return Library
