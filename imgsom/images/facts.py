"""What one read of a file tells besides its picture. A library keeps every field."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Facts:
    width: int
    """Of the original, upright; likewise `height`."""
    height: int
    format: str
    taken: str | None = None
    """The camera's local time, `YYYY-MM-DDTHH:MM:SS`."""
    subsecond: float | None = None
    """The fraction of a second after `taken`, from 0 to under 1."""
    frames: int = 1
    """Or pages. Gain maps, depth maps, previews and appended videos do not count.

    A JPEG XL animation says 2, however many it has.
    """
    truncated: bool = False
    """The file ends before its picture does."""
    camera: str | None = None
    """Maker and model."""
    exposure_time: float | None = None
    """In seconds."""
    f_number: float | None = None
    iso: int | None = None
    exposure_bias: float | None = None
    """In stops."""
    has_position: bool = False
    has_caption: bool = False
