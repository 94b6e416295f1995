"""Where is this from? The extractor proposes, keypoints align, and pixels decide."""

from functools import partial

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
    nearest = space.nearest_to(query, _SHORTLIST).contents
    lacking = nearest[np.isin(nearest, derived.store(KEYPOINTS).lacking(nearest))]
    found: dict[int, copies.Verdict] = {}
    for most in stages:
        now = nearest[~np.isin(nearest, lacking[most:])]
        nearest = lacking = lacking[most:]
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
    likeliest = sorted([one for one in located if one[2]][:_MOST_COMPARED], key=lambda one: one[0])
    chosen = contents[[row for row, *_ in likeliest]]
    pictures = space.context.derived.get(PICTURES, chosen)
    trials = [(packed, *one[1:]) for packed, one in zip(pictures, likeliest, strict=True)]
    verdicts = space.context.pools.share_query(partial(_verdict, picture, smallest), trials)
    found = zip(chosen.tolist(), verdicts, strict=True)
    return {content: one for content, one in found if isinstance(one, copies.Verdict)}


def _verdict(
    picture: Picture, smallest: float, trial: tuple[bytes | None, copies.Keypoints, list[Placement]]
) -> copies.Verdict | None:
    packed, pair, guesses = trial
    if packed is None:
        return None
    return copies.verify((unpack(packed), picture), pair, guesses, smallest=smallest)


def _distance_from_the_camera(verdict: copies.Verdict) -> tuple[int, bool]:
    """The photo that shows the most comes first, and of those an unmarked one."""
    covered = float(area(verdict.placement)) * verdict.shares[1] / verdict.shares[0]
    return round(np.log(covered) / np.log(_SAME_AREA)), bool(verdict.marks[0])


def _placement(region: Region) -> Placement:
    left, top, right, bottom = region
    return np.array(
        [[right - left, 0, left + right - 1], [0, bottom - top, top + bottom - 1], [0, 0, 1]]
    )
