"""Telling separate exposures apart by what the camera recorded."""

from typing import NamedTuple

# Programs round these when they write them again.
_SUBSECOND_SLACK = 0.0095
_BIAS_SLACK = 0.1
_RELATIVE_SLACK = 0.06


class Shot(NamedTuple):
    """The fields of `images.Facts`. None is unknown, and agrees with anything."""

    taken: str | None = None
    subsecond: float | None = None
    camera: str | None = None
    exposure_time: float | None = None
    f_number: float | None = None
    iso: float | None = None
    exposure_bias: float | None = None
    truncated: bool = False

    def differs_from(self, other: "Shot") -> bool:
        settings = zip(self[3:6], other[3:6], strict=True)
        return (
            len({self.taken, other.taken} - {None}) > 1
            or _are_other_cameras(self.camera, other.camera)
            or _are_apart(self.subsecond, other.subsecond, _SUBSECOND_SLACK)
            or _are_apart(self.exposure_bias, other.exposure_bias, _BIAS_SLACK)
            or any(_are_apart(a, b, _RELATIVE_SLACK * max(a or 0, b or 0)) for a, b in settings)
        )


def _are_apart(a: float | None, b: float | None, slack: float) -> bool:
    return a is not None and b is not None and abs(a - b) > slack


def _are_other_cameras(a: str | None, b: str | None) -> bool:
    """An export may keep the maker or the model alone."""
    first, second = (set((name or "").lower().split()) for name in (a, b))
    return not (first <= second or second <= first)
