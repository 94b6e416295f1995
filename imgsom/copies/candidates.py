"""Propose pairs that may be copies: those that have several descriptors in common."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from imgsom.copies.frames import TURNS, turn_of
from imgsom.copies.keypoints import MOST, Bits, Keypoints, turned
from imgsom.copies.matching import distances
from imgsom.copies.neighbours import Ints, Mapper, find_neighbours
from imgsom.copies.newcomers import Newcomers

_MAX_DISTANCE, _SORTS = 33, 14
_MAX_WHOLE_DISTANCE, _WHOLE_SORTS = 24, 16
# A pair of descriptors is a vote, worth this less their distance. One vote is never enough.
_FULL_VOTE = 40
_MIN_SCORE = 29
_WHOLE_WEIGHT = 2
_MOST_PARTNERS, _CROWD = 8, 24
# These two bound the memory. A larger collection is read several times, for a part of its
# descriptors each time, and its votes have to be closer.
_DESCRIPTORS_AT_ONCE = 8_000_000
_MOST_VOTES = 48_000_000
_VOTE_BITS = 7

# _RELATIVE[a, b] is the turn that makes a picture face another, when turns a and b make them agree.
_RELATIVE = turn_of(TURNS[:, None] @ TURNS.swapaxes(1, 2))


class Candidates(NamedTuple):
    """The likeliest first."""

    pairs: Ints
    """(m, 2), each ascending."""
    turns: Ints
    """The second picture may be the first seen through this of `TURNS`."""
    is_crowded: NDArray[np.bool_]
    """Both are among many look-alikes, such as pages or the frames of a time lapse."""

    def renumbered(self, numbers: Ints) -> "Candidates":
        pairs = numbers[self.pairs]
        turns = np.where(pairs[:, 0] < pairs[:, 1], self.turns, _RELATIVE[0, self.turns])
        return Candidates(np.sort(pairs, axis=1), turns, self.is_crowded)


def propose(
    count: int, read: Callable[[], Iterable[Keypoints]], mapper: Mapper = map
) -> Candidates:
    """A few pairs for each of `count` pictures, whose keypoints `read` gives in runs.

    `mapper` is `map`, or a thread pool's.
    """
    parts = 1 << (count * MOST // _DESCRIPTORS_AT_ONCE).bit_length()
    votes = _votes_among(count, read, parts, mapper) if count > 1 else np.empty(0, np.int64)
    return _elected(count, votes)


def propose_beside(
    count: int, new: Keypoints, others: Iterable[Keypoints], mapper: Mapper = map
) -> Candidates:
    """As `propose`, but only pairs with one of the first few of `count` pictures, which are `new`.

    `others` are the rest, in runs.
    """
    [(bits, owners, turns)] = _descriptors([new], 0, 1)
    whole_bits, whole_owners, whole_turns = _wholes([new])
    blobs = Newcomers(bits, within=_MAX_DISTANCE, tables=_SORTS)
    wholes = Newcomers(whole_bits, within=_MAX_WHOLE_DISTANCE, tables=_WHOLE_SORTS)
    start = len(new)
    for run in others:
        [(its_bits, its_owners, its_turns)] = _descriptors([run], 0, 1)
        blobs.meet(its_bits, (start + its_owners) * len(TURNS) + its_turns, mapper)
        rows = np.flatnonzero(run["count"])
        wholes.meet(run["whole"][rows], (start + rows) * len(TURNS))
        start += len(run)

    def votes_of(met: Newcomers, owners: NDArray[Any], turns: NDArray[Any]) -> Ints:
        rows, names, apart = met.neighbours()
        theirs, their_turns = np.divmod(names, len(TURNS))
        pairs = owners[rows].astype(np.int64) * count + theirs
        return _packed(pairs, _RELATIVE[turns[rows], their_turns], apart)

    votes = [
        _votes_among(count, lambda: [new], 1, mapper),
        votes_of(blobs, owners, turns),
        votes_of(wholes, whole_owners, whole_turns).repeat(_WHOLE_WEIGHT),
    ]
    return _elected(count, np.concatenate(votes), len(new))


def _votes_among(
    count: int, read: Callable[[], Iterable[Keypoints]], parts: int, mapper: Mapper
) -> Ints:
    wholes = _votes(count, *_wholes(read()), _MAX_WHOLE_DISTANCE, _WHOLE_SORTS, mapper)
    votes = [np.unique(wholes).repeat(_WHOLE_WEIGHT)]
    for part in range(parts):
        bits, owners, turns = map(
            np.concatenate, zip(*_descriptors(read(), part, parts), strict=True)
        )
        cast = _votes(count, bits, owners, turns, _MAX_DISTANCE, _SORTS, mapper)
        if len(cast) > (most := _MOST_VOTES // parts):
            cast = cast[np.argpartition(cast % (1 << _VOTE_BITS), -most)[-most:]]
        votes.append(cast)
    return np.concatenate(votes)


def propose_for(query: Keypoints, others: Keypoints) -> tuple[Ints, Ints]:
    """The rows of `others` that may show one picture, the likeliest first, and the turns through
    which they do.

    Every descriptor meets every other, which suits up to a thousand or so.
    """
    count = len(others) + 1
    [(bits, owners, turns)] = _descriptors([np.append(query, others)], 0, 1)
    own = int(query["count"])
    rest, votes = np.asfortranarray(bits[own:]), [np.empty(0, np.int64)]
    for row in range(own):
        apart = distances(bits[row], rest)
        near = np.flatnonzero(apart <= _MAX_DISTANCE)
        votes.append(
            _packed(owners[own + near], _RELATIVE[turns[own + near], turns[row]], apart[near])
        )
    apart = distances(turned(others["whole"][:, None], np.arange(len(TURNS))), query["whole"])
    rows, whole_turns = np.nonzero(apart <= _MAX_WHOLE_DISTANCE * bool(own))
    votes += [_packed(rows + 1, whole_turns, apart[rows, whole_turns])] * _WHOLE_WEIGHT
    pairs, best_turns, _ = _elected(count, np.concatenate(votes))
    return pairs[:, 1] - 1, best_turns


def _descriptors(
    runs: Iterable[Keypoints], part: int, parts: int
) -> Iterable[tuple[Bits, NDArray[Any], NDArray[Any]]]:
    """Each turned to face one way, with its picture and that turn."""
    start = 0
    for run in runs:
        is_used = np.arange(MOST) < run["count"][:, None]
        turns = run["turn"][is_used]
        bits, owners = turned(run["bits"][is_used], turns), np.nonzero(is_used)[0] + start
        start += len(run)
        # By the lowest waves after the first, which turning has made the same in all.
        chosen = np.flatnonzero((bits[:, 0] >> np.uint64(1)) % parts == part)
        yield bits[chosen], owners[chosen].astype(np.int32), turns[chosen]


def _wholes(runs: Iterable[Keypoints]) -> tuple[Bits, NDArray[Any], NDArray[Any]]:
    """For pictures with too little in them for keypoints, and ones that were stretched far.

    The descriptor of each whole picture in every turn, with its picture and that turn.
    """
    columns = zip(*((run["whole"].copy(), run["count"].copy()) for run in runs), strict=True)
    wholes, counts = map(np.concatenate, columns)
    owners = np.flatnonzero(counts).repeat(len(TURNS))
    turns = np.arange(len(owners)) % len(TURNS)
    return turned(wholes[owners], turns), owners, turns


def _votes(
    count: int,
    bits: Bits,
    owners: NDArray[Any],
    turns: NDArray[Any],
    within: int,
    sorts: int,
    mapper: Mapper,
) -> Ints:
    first, second, apart = find_neighbours(bits, owners, within=within, sorts=sorts, mapper=mapper)
    pair = owners[first].astype(np.int64) * count + owners[second]
    return _packed(pair, _RELATIVE[turns[first], turns[second]], apart)


def _packed(pairs: NDArray[Any], turns: NDArray[Any], apart: NDArray[Any]) -> Ints:
    """Each vote as one number: two pictures, a turn, and in the lowest bits its worth."""
    return np.asarray(
        (pairs.astype(np.int64) * len(TURNS) + turns) << _VOTE_BITS | (_FULL_VOTE - apart)
    )


def _elected(count: int, votes: Ints, voters: int | None = None) -> Candidates:
    """`voters`: only so many pictures, the first, have met all the others."""
    votes.sort()
    is_seconded = np.diff(votes >> _VOTE_BITS, append=-1) == 0
    votes = votes[is_seconded | np.roll(is_seconded, 1)]
    keys, starts = np.unique(votes >> _VOTE_BITS, return_index=True)
    scores = np.add.reduceat(votes % (1 << _VOTE_BITS), starts)
    order = np.argsort(-scores, kind="stable")
    order = order[scores[order] >= _MIN_SCORE]
    # Only each pair's best turn.
    order = order[np.sort(np.unique(keys[order] // len(TURNS), return_index=True)[1])]
    pairs = np.column_stack(np.divmod(keys[order] // len(TURNS), max(count, 1)))
    by_picture = np.argsort(pairs, axis=None, kind="stable")
    pictures, ranks = pairs.ravel()[by_picture], np.empty(pairs.size, np.int64)
    ranks[by_picture] = np.arange(pairs.size) - pictures.searchsorted(pictures)
    has_voted = pairs < (count if voters is None else voters)
    is_kept = (has_voted & (ranks.reshape(-1, 2) < _MOST_PARTNERS)).any(axis=1)
    is_crowded = (~has_voted | (np.bincount(pictures)[pairs] >= _CROWD)).all(axis=1)
    return Candidates(pairs[is_kept], keys[order[is_kept]] % len(TURNS), is_crowded[is_kept])
