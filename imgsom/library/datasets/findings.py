"""What an audit returns."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Finding:
    kind: str
    """One of `FLAGS`."""
    id: int | None
    """The photo's; None for a file that could not be read."""
    path: str
    score: float
    """From 0 to 1. Among findings of one kind, a higher score is worse."""
    detail: str
    """The reason, in words."""
    suggestion: str | None = None
    """For a photo that is probably mislabelled, the likelier label."""
    other: str | None = None
    """For a duplicate, a leak or a conflict, the path of the file that it matches."""


@dataclass(frozen=True)
class ClassOverlap:
    """Two labels whose photos are often taken for each other."""

    first: str
    second: str
    photos: int
    """Those of either label that look more like the other."""
    share: float
    """Of all the photos of both."""


@dataclass(frozen=True)
class LabelSummary:
    labels: dict[str, int]
    """How many photos have each; likewise `splits`."""
    splits: dict[str, int]
    unlabelled: int
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Audit:
    photos: int
    extractor: str
    labelling: LabelSummary
    findings: list[Finding]
    """By kind, and within a kind the worst first."""
    overlaps: list[ClassOverlap]
    notes: list[str]
