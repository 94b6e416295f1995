"""What comparing two pictures shows of them."""

from enum import IntFlag, auto
from typing import NamedTuple

import numpy as np

from imgsom.copies.frames import Placement


class Edit(IntFlag):
    NONE = 0
    CROPPED = auto()
    MARGINS = auto()
    SCREENSHOT = auto()
    """There is text or the like in its margins."""
    LETTERED = auto()
    STICKERED = auto()
    GREY = auto()
    FILTERED = auto()
    """It has lost colours or tones that the other still has."""
    SQUARED = auto()
    """Stretched to a square."""
    # Of these it cannot be told which picture has them.
    STRAIGHTENED = auto()
    STRETCHED = auto()
    TONED = auto()


class Verdict(NamedTuple):
    """Two pictures are the same."""

    placement: Placement
    """Of the second in the first."""
    marks: tuple[Edit, Edit]
    """What was done to each."""
    differences: Edit
    """What was done to either."""
    shares: tuple[float, float] = (1, 1)
    """How much of each is the photo, and no margin."""

    @property
    def is_overlaid(self) -> bool:
        return bool((self.marks[0] | self.marks[1]) & (Edit.LETTERED | Edit.STICKERED))

    def swapped(self) -> "Verdict":
        inverse = np.linalg.inv(self.placement)
        return Verdict(inverse, self.marks[::-1], self.differences, self.shares[::-1])
