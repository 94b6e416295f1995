"""What a library's methods return."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

Relation = Literal["same", "neighbour", "far"]

SAME_SCENE = 0.5
"""The usual looseness of series: 0 is for bursts, and 1 for whatever may be the same scene."""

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
    same_picture: bool = False
    """Whether it was verified, pixel by pixel, to show the picture or the part asked for."""
    is_guess: bool = False
    """In a search by words: it is among the nearest, but the words do not seem to fit it."""


@dataclass(frozen=True)
class Described:
    """How many photos a search covers. Identical files count once."""

    photos: int
    coarse: int
    """Those that can be found, by a rough description such as a preview, or by their final one."""
    final: int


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
    camera: str | None
    exposure_time: float | None
    """In seconds."""
    f_number: float | None
    iso: int | None
    tags: tuple[str, ...]
    label: str | None
    split: str | None
    flags: tuple[str, ...]
    """The kinds of finding that the last audit had for it."""


@dataclass(frozen=True)
class Group:
    kind: Literal["identical", "copy", "series"]
    paths: list[str]
    reason: str = field(default="", compare=False)
    """Why the first file is the one to keep, or the best shot. Empty for a leak."""
    photos: list[Photo] = field(default_factory=list, compare=False, repr=False)
    """One for each of `paths`; likewise `edits`, the words for how it differs from the first."""
    edits: list[tuple[str, ...]] = field(default_factory=list, compare=False, repr=False)
    is_bracket: bool = field(default=False, compare=False)
    """The series has frames at several exposures, which belong together."""


@dataclass(frozen=True)
class Side:
    """One of two folders that overlap."""

    path: str
    photos: int
    shared: int
    """Those of the photos that have an identical file in the other folder."""
    size: int
    """Of the shared ones, in bytes."""


@dataclass(frozen=True)
class Overlap:
    first: Side
    second: Side


@dataclass
class Moved:
    """What `set_aside` or `put_back` did."""

    paths: list[str] = field(default_factory=list)
    """Of the photos, as they are when in their places; likewise of their `companions`."""
    companions: list[str] = field(default_factory=list)
    size: int = 0
    """Of both together, in bytes."""
    held_back: list[tuple[str, str]] = field(default_factory=list)
    """Path and reason of each file that was left where it was."""


@dataclass(frozen=True)
class Aside:
    """What has been set aside and can be put back."""

    files: int
    size: int
    folders: list[str]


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
    placeholders: int = 0
    """Files that are in the cloud and not on the disk, and so were not read."""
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
class Removal:
    """What removing some folders or uploads would cost."""

    photos: int
    uploads: int
    """Those of the photos that would be deleted from the disk."""
    sole_copies: int
    """Those of the uploads that have no identical file among the photos that stay."""


@dataclass(frozen=True)
class Received:
    """An upload that is safely on disk."""

    path: str
    is_new: bool
    """False if these bytes had been uploaded under this name before."""


@dataclass(frozen=True)
class OfflineFolder:
    path: str
    reason: str
    photos: int


@dataclass(frozen=True)
class Damage:
    """What `check` found wrong with one of the library's files."""

    path: str
    problem: str
    repaired: bool = False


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
