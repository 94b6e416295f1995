"""Whether two stored pictures are copies. Each pair is compared once, and its verdict kept."""

import struct
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np

from imgsom import copies
from imgsom.errors import LibraryError
from imgsom.images import unpack
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import Ids, runs
from imgsom.library.storage.kinds import COMPARISONS, KEYPOINTS, PAIR_BASE, PICTURES
from imgsom.library.workers.pool import Lost, run_batches

Answer = TypeVar("Answer")

_LOCATED_AT_ONCE, _VERIFIED_AT_ONCE = 64, 16
_COMMIT_EVERY = 4096
# A worker takes about as long to start as this many comparisons.
_WORTH_A_WORKER = 200
_NO_COPIES = b"\0"
_VERDICT = struct.Struct("<8f3H")
"""A stored comparison is `_NO_COPIES`, or the placement, the shares and the three `Edit`s."""

# Questions are sorted, so those about one picture, or about frames of one burst, come together.
_unpack_again = lru_cache(16)(unpack)


class Hints(NamedTuple):
    turn: int
    facts: copies.FileFacts


class _Likely(NamedTuple):
    """A pair whose pixels must decide."""

    key: int
    keypoints: copies.Keypoints
    guesses: list[copies.Placement]
    facts: copies.FileFacts


def known_copies(context: Context) -> Ids:
    """(m, 2): the pairs of contents that were found to be copies."""
    store = context.derived.store(COMPARISONS)
    keys = store.keys()
    keys = keys[np.not_equal(*np.divmod(keys, PAIR_BASE))]  # the rest hold other things
    are_copies = [stored not in (None, _NO_COPIES) for stored in store.get(keys)]
    return _contents(keys[np.array(are_copies, bool)]).reshape(-1, 2)


def known_turns(context: Context, pairs: Ids) -> Ids:
    """For some of `known_copies`, the turn through which the second is the first."""
    stored = context.derived.store(COMPARISONS).get(pairs @ [PAIR_BASE, 1])
    turns = (copies.turn_of(one.placement) if one else 0 for one in map(_unpacked, stored))
    return np.fromiter(turns, np.int64)


def verdicts_on(context: Context, hints: dict[int, Hints]) -> list[copies.Verdict | None]:
    """For the pairs with these keys. A pair with a lost picture is left for another time."""
    known = dict(zip(hints, context.derived.store(COMPARISONS).get(list(hints)), strict=True))
    due = np.array([key for key in sorted(known) if not known[key]], np.int64)
    for done, keys in enumerate(runs(due, _COMMIT_EVERY)):
        tell = partial(context.progress, "Comparing likely copies", done * _COMMIT_EVERY, len(due))
        fresh = _compared(context, keys, hints, tell)
        context.derived.keep(COMPARISONS, fresh)
        known |= fresh
    return list(map(_unpacked, known.values()))


def _compared(
    context: Context, keys: Ids, hints: dict[int, Hints], tell: Callable[[], None]
) -> dict[int, bytes]:
    def answers(work: Callable[[Any], Answer], batches: Iterable[list[Any]]) -> Iterator[Answer]:
        for result in run_comparisons(context, work, batches, len(keys) >= _WORTH_A_WORKER):
            tell()
            yield result

    def with_keypoints(run: Ids) -> list[tuple[Ids, copies.Keypoints, list[Hints]]]:
        keypoints = context.derived.keypoints(_contents(run)).reshape(-1, 2)
        return [(run, keypoints, [hints[key] for key in run.tolist()])]

    def with_pictures(start: int) -> list[tuple[_Likely, bytes | None, bytes | None]]:
        run = likely[start : start + _VERIFIED_AT_ONCE]
        pictures = context.derived.get(PICTURES, _contents(np.array([one.key for one in run])))
        return list(zip(run, pictures[::2], pictures[1::2], strict=True))

    located = answers(_locate, map(with_keypoints, runs(keys, _LOCATED_AT_ONCE)))
    likely = list(chain.from_iterable(located))
    verified = answers(_verify, map(with_pictures, range(0, len(likely), _VERIFIED_AT_ONCE)))
    found: dict[int, bytes | None] = dict.fromkeys(keys.tolist(), _NO_COPIES)
    found.update(zip((one.key for one in likely), verified, strict=True))
    lacking = context.derived.store(KEYPOINTS).lacking(_contents(keys))
    is_sound = ~np.isin(_contents(keys), lacking).reshape(-1, 2).any(axis=1)
    return {key: answer for key in keys[is_sound].tolist() if (answer := found[key])}


def run_comparisons(
    context: Context, work: Callable[[Any], Answer], batches: Iterable[list[Any]], in_workers: bool
) -> Iterator[Answer]:
    """`work` of each item, in order."""
    with context.pools.executor() as pool:
        results: Iterable[Answer | Lost] = (
            run_batches(pool, work, batches)
            if in_workers
            else map(work, chain.from_iterable(batches))
        )
        for result in results:
            if isinstance(result, Lost):
                raise LibraryError(f"comparing photos: a worker {result.reason}")
            yield result


def _contents(keys: Ids) -> Ids:
    """Of each pair in turn."""
    return np.column_stack(np.divmod(keys, PAIR_BASE)).ravel()


def _locate(pairs: tuple[Ids, copies.Keypoints, list[Hints]]) -> list[_Likely]:
    keys, keypoints, hints = pairs
    located = copies.locate(keypoints, np.array([one.turn for one in hints]))
    likely = map(_Likely, keys.tolist(), keypoints, located, (one.facts for one in hints))
    return [one for one in likely if one.guesses]


def _verify(item: tuple[_Likely, bytes | None, bytes | None]) -> bytes | None:
    pair, first, second = item
    if first is None or second is None:
        return None
    pictures = _unpack_again(first), _unpack_again(second)
    return _packed(copies.verify(pictures, pair.keypoints, pair.guesses, pair.facts))


def _packed(verdict: copies.Verdict | None) -> bytes:
    if verdict is None:
        return _NO_COPIES
    placement, marks, differences, shares = verdict
    return _VERDICT.pack(*placement[:2].ravel(), *shares, *marks, differences)


def _unpacked(stored: bytes | None) -> copies.Verdict | None:
    if stored is None or stored == _NO_COPIES:
        return None
    *affine, first_share, second_share, first, second, differences = _VERDICT.unpack(stored)
    return copies.Verdict(
        np.reshape([*affine, 0, 0, 1], (3, 3)),
        (copies.Edit(first), copies.Edit(second)),
        copies.Edit(differences),
        (first_share, second_share),
    )
