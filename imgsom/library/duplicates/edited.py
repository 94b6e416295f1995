"""Running `imgsom.copies` on a library's stored pictures, and keeping what it finds."""

import json
import struct
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np
from blake3 import blake3

from imgsom import copies
from imgsom.errors import LibraryError
from imgsom.images import unpack
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import Ids, runs
from imgsom.library.storage.kinds import COMPARISONS, KEYPOINTS, PAIR_BASE, PICTURES
from imgsom.library.storage.schema import MISSING
from imgsom.library.workers.pool import Lost, run_batches
from imgsom.som.threads import single_blas_thread

Answer = TypeVar("Answer")

_LOCATED_AT_ONCE, _VERIFIED_AT_ONCE = 64, 16
_COMMIT_EVERY = 4096
# A worker takes about as long to start as this many comparisons.
_WORTH_A_WORKER = 200
_GROUPS = 0
"""Among the comparisons, the key of the groups, led by `_AMONG`."""
_AMONG = struct.Struct("<32sq")
"""The hash and the number of the contents that they were found among."""
_NO_COPIES = b"\0"
_VERDICT = struct.Struct("<8f3H")
"""A stored comparison is `_NO_COPIES`, or the placement, the shares and the three `Edit`s."""

# Questions are sorted, so those about one picture come in a row.
_unpack_again = lru_cache(1)(unpack)


class _Hints(NamedTuple):
    turn: int
    facts: copies.FileFacts


class _Likely(NamedTuple):
    """A pair whose pixels must decide."""

    key: int
    keypoints: copies.Keypoints
    guesses: list[copies.Placement]
    facts: copies.FileFacts


def copy_groups(context: Context) -> list[dict[int, copies.Traits]]:
    """Groups of contents that show the same picture, each led by its likely original."""
    store = context.derived.store(COMPARISONS)
    with context.turn("copies"):
        live, [stored] = context.catalogue.live_contents(), store.get([_GROUPS])
        among, count = _AMONG.unpack_from(stored) if stored else (b"", 0)
        # Ids only rise, so if photos were only added, those of the last search come first.
        searched = live[:count] if blake3(live[:count].tobytes()).digest() == among else live[:0]
        if stored is None or not len(searched) == len(live) == count:
            with single_blas_thread():
                groups, is_whole = _search(context, searched)
            header = _AMONG.pack(blake3(live.tobytes()).digest(), len(live))
            stored = header + json.dumps(groups).encode()
            if is_whole:
                context.derived.keep(COMPARISONS, {_GROUPS: stored})
    return [
        {int(id): copies.Traits(copies.Edit(edits), turn) for id, (edits, turn) in one.items()}
        for one in json.loads(stored[_AMONG.size :])
    ]


def _search(context: Context, searched: Ids) -> tuple[list[dict[int, copies.Traits]], bool]:
    """The groups, and whether every picture could take part."""
    # Likely originals first. A RAW file is the companion of its JPEG, so it is nobody's copy.
    # Nor is an animation or a document, of which only the first frame is known.
    rows = context.catalogue.database.rows(
        f"SELECT content, format, width, height, {', '.join(copies.Shot._fields)} FROM files"
        " JOIN contents ON content = contents.id"
        f" WHERE state < {MISSING} AND format != 'RAW' AND frames = 1 GROUP BY content"
        " ORDER BY truncated, width * height DESC, taken IS NULL, min(mtime), hash"
    )
    ids = [content for content, *_ in rows]
    contents, shots = np.array(ids, np.int64), [copies.Shot(*row[4:]) for row in rows]
    lost = context.derived.ensure(KEYPOINTS, contents)

    def facts(*pair: int) -> copies.FileFacts:
        cut = [side for side, row in enumerate(pair) if shots[row].truncated]
        formats = {rows[row][1] for row in pair}
        is_crude = len(formats) > 1 and not formats.isdisjoint(("HEIF", "GIF"))
        have_one_grid = rows[pair[0]][1:4] == rows[pair[1]][1:4]
        return copies.FileFacts(cut[0] if len(cut) == 1 else None, is_crude, have_one_grid)

    def judge(questions: list[copies.Question]) -> list[copies.Verdict | None]:
        hints = {ids[a] * PAIR_BASE + ids[b]: _Hints(turn, facts(a, b)) for a, b, turn in questions}
        return _verdicts(context, hints)

    candidates = _still_open(context, _propose(context, contents), contents, searched)
    groups = copies.find_groups(candidates, judge, shots)
    return [{ids[row]: traits for row, traits in one.items()} for one in groups], not len(lost)


def _propose(context: Context, contents: Ids) -> copies.Candidates:
    # What was pruned meanwhile reads as a black picture, which matches nothing.
    def read() -> Iterator[copies.Keypoints]:
        return map(context.derived.keypoints, runs(contents, _COMMIT_EVERY))

    with context.pools.executor() as pool, ThreadPoolExecutor(pool.size) as threads:
        return copies.propose(len(contents), read, partial(_watched_map, context, threads))


def _still_open(
    context: Context, candidates: copies.Candidates, contents: Ids, searched: Ids
) -> copies.Candidates:
    """The pairs with a new picture, after those that an earlier search found to be copies."""
    is_new = ~np.isin(contents, searched)[candidates.pairs].all(axis=1)
    if is_new.all():
        return candidates
    store, by_id = context.derived.store(COMPARISONS), np.argsort(contents)
    keys = store.keys()
    keys = keys[np.isin(_contents(keys), contents).reshape(-1, 2).all(axis=1)]
    pairs = by_id[contents.searchsorted(_contents(keys), sorter=by_id)].reshape(-1, 2)
    found = [
        (
            *sorted(pair),
            int(copies.turn_of((verdict if pair[0] < pair[1] else verdict.swapped()).placement)),
        )
        for pair, stored in zip(pairs.tolist(), store.get(keys), strict=True)
        if pair[0] != pair[1] and (verdict := _unpacked(stored))
    ]
    known = np.array(found, np.int64).reshape(-1, 3)
    earlier = known[:, :2], known[:, 2], np.zeros(len(known), bool)
    return copies.Candidates(
        *(np.concatenate([old, new[is_new]]) for old, new in zip(earlier, candidates, strict=True))
    )


def _watched_map(
    context: Context,
    threads: ThreadPoolExecutor,
    function: Callable[[Any], Any],
    items: Iterable[Any],
) -> Iterator[Any]:
    futures = [threads.submit(function, item) for item in items]
    try:
        for future in futures:
            context.progress("Looking for likely copies", 0, None)
            yield future.result()
    finally:
        for future in futures:
            future.cancel()


def _verdicts(context: Context, hints: dict[int, _Hints]) -> list[copies.Verdict | None]:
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
    context: Context, keys: Ids, hints: dict[int, _Hints], tell: Callable[[], None]
) -> dict[int, bytes]:
    def answers(work: Callable[[Any], Answer], batches: Iterable[list[Any]]) -> Iterator[Answer]:
        for result in run_comparisons(context, work, batches, len(keys) >= _WORTH_A_WORKER):
            tell()
            yield result

    def with_keypoints(run: Ids) -> list[tuple[Ids, copies.Keypoints, list[_Hints]]]:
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


def _locate(pairs: tuple[Ids, copies.Keypoints, list[_Hints]]) -> list[_Likely]:
    keys, keypoints, hints = pairs
    located = copies.locate(keypoints, np.array([one.turn for one in hints]))
    likely = map(_Likely, keys.tolist(), keypoints, located, (one.facts for one in hints))
    return [one for one in likely if one.guesses]


def _verify(item: tuple[_Likely, bytes | None, bytes | None]) -> bytes | None:
    pair, first, second = item
    if first is None or second is None:
        return None
    pictures = _unpack_again(first), unpack(second)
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
