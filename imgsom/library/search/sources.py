"""Where is this from? The extractor proposes, keypoints align, and pixels decide."""

import numpy as np

from imgsom import copies
from imgsom.copies.frames import Placement, area, overhang
from imgsom.images import Picture, pack, unpack
from imgsom.library.search.query import Query, Region
from imgsom.library.search.space import MapSpace
from imgsom.library.storage.database import Ids
from imgsom.library.storage.kinds import KEYPOINTS, PICTURES

_SHORTLIST = 600
# Keypoints are made when first needed, at a millisecond a picture. A search makes those of the
# nearest few, and of some more if that finds nothing. Of the rest, it reads what is stored.
_MADE_AT_ONCE = (24, 56)
_MOST_LOCATED, _MOST_COMPARED = 24, 10
_SMALLEST_PART = 0.05
_REGION_SLACK = 0.05
_SAME_AREA = 1.1


def find_sources(space: MapSpace, query: Query) -> list[int]:
    """The contents that show the query's picture, the one likeliest to be its original first."""
    if query.part_of is None:
        return list(_verified(space, query, copies.SMALLEST_CROP, _MADE_AT_ONCE))
    whole, region = query.part_of
    # A small part has too little to go by, but lies in the same place in a copy of the whole.
    with_part = [
        content
        for content, verdict in _verified(
            space, whole, copies.SMALLEST_CROP, _MADE_AT_ONCE[:1]
        ).items()
        if overhang(verdict.placement @ _placement(region)).max() < _REGION_SLACK
    ]
    return list(
        dict.fromkeys([*with_part, *_verified(space, query, _SMALLEST_PART, _MADE_AT_ONCE)])
    )


def _verified(
    space: MapSpace, query: Query, smallest: float, stages: tuple[int, ...]
) -> dict[int, copies.Verdict]:
    """With the query as the second picture of each verdict."""
    derived, picture = space.context.derived, query.picture(space.context)
    keypoints = copies.describe(picture)
    left, top, right, bottom = keypoints["box"].tolist()
    # An interface or a margin would lead the extractor to other screenshots.
    if (photo := picture[top:bottom, left:right]).shape != picture.shape:
        query = Query(packed=pack(np.ascontiguousarray(photo)))
    waiting = space.nearest(space.vector(query), _SHORTLIST).contents
    found: dict[int, copies.Verdict] = {}
    for most in stages:
        lacking = np.flatnonzero(np.isin(waiting, derived.store(KEYPOINTS).lacking(waiting)))
        now, waiting = np.delete(waiting, lacking[most:]), waiting[lacking[most:]]
        if not len(now) or (found := _compared(space, picture, keypoints, now, smallest)):
            break
    return dict(sorted(found.items(), key=lambda item: _distance_from_the_camera(item[1])))


def _compared(
    space: MapSpace, picture: Picture, keypoints: copies.Keypoints, contents: Ids, smallest: float
) -> dict[int, copies.Verdict]:
    """In the order of `contents`."""
    stored = space.context.derived.keypoints(contents)
    rows, turns = (one[:_MOST_LOCATED] for one in copies.propose_for(keypoints, stored))
    pairs = np.column_stack([stored[rows], np.repeat(keypoints, len(rows))])
    located = zip(rows, pairs, copies.locate(pairs, turns, smallest), strict=True)
    found = {}
    likeliest = [one for one in located if one[2]][:_MOST_COMPARED]
    for row, pair, guesses in sorted(likeliest, key=lambda one: one[0]):
        [packed] = space.context.derived.get(PICTURES, contents[[row]])
        if packed and (
            verdict := copies.verify((unpack(packed), picture), pair, guesses, smallest=smallest)
        ):
            found[int(contents[row])] = verdict
    return found


def _distance_from_the_camera(verdict: copies.Verdict) -> tuple[int, bool]:
    """The photo that shows the most comes first, and of those an unmarked one."""
    covered = float(area(verdict.placement)) * verdict.shares[1] / verdict.shares[0]
    return round(np.log(covered) / np.log(_SAME_AREA)), bool(verdict.marks[0])


def _placement(region: Region) -> Placement:
    left, top, right, bottom = region
    return np.array(
        [[right - left, 0, left + right - 1], [0, bottom - top, top + bottom - 1], [0, 0, 1]]
    )
