"""What a comparison finds."""

from dataclasses import dataclass, field
from typing import Literal

Interval = tuple[float, float]
Confusion = dict[str, dict[str, float]]
"""How many queries of a label had a first result of a label. Pairs with none are left out."""


@dataclass(frozen=True)
class Retrieval:
    """Means over the queries, each with its 95% bootstrap interval."""

    map: float
    p_at_1: float
    p_at_10: float
    map_interval: Interval
    p_at_1_interval: Interval
    p_at_10_interval: Interval


@dataclass(frozen=True)
class ClassScore:
    """Means over the queries of one label."""

    queries: int
    map: float
    p_at_1: float
    p_at_10: float


@dataclass(frozen=True)
class Score(Retrieval):
    """One extractor, under the default search."""

    extractor: str
    summary: str
    strict: Retrieval
    """Searching only the best-matching unit and its neighbours, as `rings=1` does."""
    quantization_error: float
    topographic_error: float
    purity: float | None
    """The share of labelled pictures that have their cell's commonest label."""
    dimensions: int
    milliseconds: float | None
    """To describe one decoded picture; None for vectors that were made elsewhere."""
    precision_at_recall: list[float]
    """Interpolated, at evenly spaced recalls from 0 to 1."""
    p_at_1_by_edit: dict[str, float]
    """Empty where labels were used."""
    by_class: dict[str, ClassScore]
    """Empty without labels, as `confusion` is."""
    confusion: Confusion


@dataclass(frozen=True)
class Shown:
    """A picture among the examples."""

    path: str
    label: str | None
    is_right: bool | None = None
    """None where the query or the answer has no label."""
    distance: float | None = None


@dataclass(frozen=True)
class Example:
    query: Shown
    edit: str | None
    answers: dict[str, list[Shown]]
    """By extractor, the nearest first."""


@dataclass(frozen=True)
class Pictures:
    """JPEGs for the report."""

    maps: dict[str, bytes] = field(default_factory=dict)
    """By extractor."""
    thumbnails: dict[tuple[str, str | None], bytes] = field(default_factory=dict)
    """By path and edit."""


@dataclass(frozen=True)
class Comparison:
    folder: str
    method: Literal["subfolders", "labels file", "edited copies"]
    photos: int
    labels: int
    queries: int
    summary: str
    """How it was scored, in a sentence."""
    leader: str | None
    """The extractor whose mAP is clearly above all the others', if there is one."""
    verdict: str
    notes: list[str]
    """What was left out, and why."""
    extractors: list[Score]
    query: Example | None
    """The answers to the picture that the caller gave."""
    examples: list[Example]
    pictures: Pictures = field(repr=False)
