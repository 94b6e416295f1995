"""What a library's methods return."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

Relation = Literal["same", "neighbour", "far"]

Progress = Callable[[str, int, int | None], None]
"""Called with a stage's name, the steps done, and their total if known. Raise to stop the work."""


def no_progress(stage: str, done: int, total: int | None) -> None:
    """The `Progress` of a caller who is not watching."""


@dataclass(frozen=True)
class Match:
    id: int
    """The file's id, which a move or rename keeps."""
    path: str
    distance: float
    cell: int
    """The flat id of the unit that the photo belongs to."""
    relation: Relation
    """Of `cell` to the query's best-matching unit."""
    copies: int
    """Further files with the same bytes, which are not listed; 0 for most photos."""


@dataclass(frozen=True)
class Photo:
    id: int
    path: str
    content: int
    """Shared by files with the same bytes. Pictures, vectors and maps go by this id."""
    width: int
    height: int
    format: str
    size: int
    """In bytes."""
    taken: str | None
    """The camera's local time, `YYYY-MM-DDTHH:MM:SS`."""
    modified: float
    """Seconds since 1970."""
    offline: bool
    uploaded: bool


@dataclass(frozen=True)
class Cell:
    cell: int
    count: int
    """Distinct pictures: identical files count once."""
    typical: Photo | None
    """The photo nearest to the unit's weights."""


@dataclass(frozen=True)
class Group:
    kind: Literal["identical", "copy"]
    paths: list[str]


@dataclass
class IndexReport:
    added: int = 0
    updated: int = 0
    moved: int = 0
    unchanged: int = 0
    missing: int = 0
    """Gone from a folder that is present, now or earlier, and not yet pruned."""
    offline: int = 0
    """Out of reach, and still searchable."""
    videos: int = 0
    sidecars: int = 0
    skipped: list[tuple[str, str]] = field(default_factory=list)
    """Path and reason."""
    offline_folders: list[tuple[str, str]] = field(default_factory=list)
    """Path and reason."""


@dataclass(frozen=True)
class Forgettable:
    """What `prune` would forget."""

    missing: int
    """Files gone from folders that are present."""
    pictures: int
    """Stored pictures that no remaining file shows."""


@dataclass(frozen=True)
class Root:
    path: str
    photos: int
    offline: bool
    exclude: list[str]
    follow_links: bool


@dataclass(frozen=True)
class MapInfo:
    extractor: str
    shape: tuple[int, ...]
    topology: str
    dimensions: int
    pictures: int


@dataclass(frozen=True)
class Info:
    folder: str
    photos: int
    uploads: int
    offline: int
    missing: int
    skipped: int
    roots: list[Root]
    maps: list[MapInfo]
