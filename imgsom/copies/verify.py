"""Decide whether one picture is an edited copy of another, and what was done to it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from imgsom.copies.edits import Edit, Verdict
from imgsom.copies.frames import WHOLE, Placement, area, distortion, of_box, overhang
from imgsom.copies.keypoints import Keypoints
from imgsom.copies.margins import is_wrapped, is_written_around
from imgsom.copies.matching import likely_placements
from imgsom.copies.overlay import FileFacts, lay_over
from imgsom.images import Picture

SMALLEST_CROP = 0.33
"""Of each side. Below it, a logo would be a copy of every photo that bears it."""

# How far off a placement from keypoints can be, in half widths and half heights.
_SLACK = 0.05
_MAX_TILT, _MIN_VISIBLE_TILT, _MAX_SKEW = np.radians([12, 0.4, 7])
_MAX_STRETCH, _MIN_VISIBLE_STRETCH = 3, 1.04
# Shares of an area.
_MIN_UNFRAMED, _MIN_UNZOOMED = 0.985, 0.95
_MAX_CORNERS = 0.2
# A photo takes little of a phone's tall screen, and its edges there may not show.
_MIN_SCREEN_ASPECT, _SCREEN_LENIENCE = 1.7, 0.55
_NO_FACTS = FileFacts()


class _Side(NamedTuple):
    picture: Picture
    size: NDArray[Any]
    box: Placement
    is_written_around: bool


def locate(pairs: Keypoints, turns: Any, smallest: float = SMALLEST_CROP) -> list[list[Placement]]:
    """For pairs (n, 2), where the second picture may lie in the first if they are copies.

    Most get no place at all, and their pictures need not be read.
    """
    found = likely_placements(pairs[:, 0], pairs[:, 1], turns)
    return [
        [guess for guess in guesses if any(_nestings(guess, sizes, boxes, smallest))]
        for guesses, sizes, boxes in zip(found, pairs["size"], of_box(pairs), strict=True)
    ]


def verify(
    pictures: tuple[Picture, Picture],
    keypoints: Keypoints,
    guesses: list[Placement],
    facts: FileFacts = _NO_FACTS,
    *,
    smallest: float = SMALLEST_CROP,
) -> Verdict | None:
    """Of two pictures, with their two records of `keypoints` and what `locate` gave for those."""
    is_written = list(map(is_written_around, pictures, keypoints["box"].tolist()))
    # What two pictures say around the same photo is part of them, as with two captions.
    is_whole = all(is_written) or facts.truncated is not None
    boxes = np.array([WHOLE, WHOLE]) if is_whole else of_box(keypoints)
    sides = list(map(_Side, pictures, keypoints["size"], boxes, is_written))
    overlaid = None
    for guess in guesses:
        for is_swapped, part, placement in _nestings(guess, keypoints["size"], boxes, smallest):
            outer, inner = sides[::-1] if is_swapped else sides
            verdict = lay_over(
                outer.picture,
                inner.picture,
                placement,
                part,
                facts.swapped() if is_swapped else facts,
                reframed=bool(area(placement) < _MIN_UNZOOMED * area(outer.box)),
            )
            if verdict is not None:
                verdict = _with_frames(verdict, outer, inner)
                verdict = verdict.swapped() if is_swapped else verdict
                # A band across the photo may be better explained as a margin.
                if not verdict.is_overlaid:
                    return verdict
                overlaid = overlaid or verdict
    return overlaid


def _nestings(
    guess: Placement, sizes: NDArray[Any], boxes: Placement, smallest: float
) -> Iterator[tuple[bool, Placement, Placement]]:
    """Whether the first is the inner picture, its part that may lie within the other, and where.

    No edit brings new scenery into view, so two frames that stick out of each other are two shots.
    """
    tilt, skew, stretch = distortion(guess, sizes[0], sizes[1])
    if tilt > _MAX_TILT or stretch > _MAX_STRETCH or skew > _MAX_SKEW + tilt * (stretch - 1):
        return
    placements, smaller = (np.linalg.inv(guess), guess), int(area(guess) <= 1)
    options = [(smaller, WHOLE)]
    options += [(one, boxes[one]) for one in (smaller, 1 - smaller) if area(boxes[one]) < 1]
    if tilt > _MIN_VISIBLE_TILT and abs(area(guess) - 1) < _MAX_CORNERS:
        options.append((1 - smaller, WHOLE))  # either may be the one with empty corners
    for inner, part in options:
        placement, (width, height) = placements[inner] @ part, sizes[1 - inner]
        if overhang(placement).max() < _SLACK + 2 * tilt:
            kept = np.linalg.norm(placement[:2, :2], axis=1) / boxes[1 - inner].diagonal()[:2]
            lenience = _SCREEN_LENIENCE if height > _MIN_SCREEN_ASPECT * width else 1
            if kept[0] > smallest and kept[1] > smallest * lenience:
                yield inner == 0, part, placement


def _with_frames(verdict: Verdict, outer: _Side, inner: _Side) -> Verdict:
    """With what the placement tells: straightening, stretching and margins."""
    placement, differences = verdict.placement, verdict.differences
    marks, shares = list(verdict.marks), list(verdict.shares)
    tilt, _, stretch = distortion(placement, outer.size, inner.size)
    if tilt > _MIN_VISIBLE_TILT:
        differences |= Edit.STRAIGHTENED
    if stretch > _MIN_VISIBLE_STRETCH:
        differences |= Edit.STRETCHED
        is_square = [side.size[0] == side.size[1] for side in (outer, inner)]
        if is_square[0] != is_square[1]:
            marks[is_square.index(True)] |= Edit.SQUARED
    if (covered := float(area(placement)) * shares[1]) < _MIN_UNFRAMED:
        shares[0] = float(area(outer.box))
        if covered < _MIN_UNZOOMED * shares[0] and is_wrapped(outer.picture, placement):
            shares[0] = covered
    for index, side in enumerate((outer, inner)):
        if shares[index] < _MIN_UNFRAMED:
            marks[index] |= Edit.SCREENSHOT if side.is_written_around else Edit.MARGINS
    return Verdict(placement, (marks[0], marks[1]), differences, (shares[0], shares[1]))
