"""The catalogue of a collection, its stored pictures and vectors, its maps, and search."""

from imgsom.library.filters import Filter
from imgsom.library.library import Library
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
