"""Running `imgsom.copies` on a library's stored pictures, and keeping what it finds."""

import json
import struct
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from itertools import chain, islice
from typing import Any, NamedTuple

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

_BATCH = 32
_COMMIT_EVERY = 4096
# A worker takes about as long to start as this many comparisons.
_WORTH_A_WORKER = 200
_GROUPS = 0
"""Among the comparisons, the key of the groups, led by a hash of what they were found among."""
_NO_COPIES = b"\0"
_VERDICT = struct.Struct("<8f3H")
"""A stored comparison is `_NO_COPIES`, or the placement, the shares and the three `Edit`s."""

# Questions are sorted, so those about one picture come in a row.
_unpack_again = lru_cache(1)(unpack)


class _Hints(NamedTuple):
    turn: int
    flaws: copies.Flaws


class _Batch(NamedTuple):
    """What a worker needs to compare some pairs."""

    pictures: list[tuple[bytes | None, bytes | None]]
    keypoints: copies.Keypoints
    """(pairs, 2)."""
    hints: list[_Hints]


def copy_groups(context: Context) -> list[dict[int, copies.Traits]]:
    """Groups of contents that show the same picture, each led by its likely original."""
    store = context.derived.store(COMPARISONS)
    with context.turn("copies"):
        among = blake3(context.catalogue.live_contents().tobytes()).digest()
        [stored] = store.get([_GROUPS])
        if stored is None or not stored.startswith(among):
            groups, is_whole = _search(context)
            stored = among + json.dumps(groups).encode()
            if is_whole:
                context.derived.keep(COMPARISONS, {_GROUPS: stored})
    return [
        {int(id): copies.Traits(copies.Edit(edits), turn) for id, (edits, turn) in one.items()}
        for one in json.loads(stored[len(among) :])
    ]


def _search(context: Context) -> tuple[list[dict[int, copies.Traits]], bool]:
    """The groups, and whether every picture could take part."""
    # Likely originals first. A RAW file is the companion of its JPEG, so it is nobody's copy.
    # Nor is an animation or a document, of which only the first frame is known.
    rows = context.catalogue.database.rows(
        f"SELECT content, format, {', '.join(copies.Shot._fields)} FROM files"
        " JOIN contents ON content = contents.id"
        f" WHERE state < {MISSING} AND format != 'RAW' AND frames = 1 GROUP BY content"
        " ORDER BY truncated, width * height DESC, taken IS NULL, min(mtime), hash"
    )
    ids = [content for content, *_ in rows]
    contents, shots = np.array(ids, np.int64), [copies.Shot(*row[2:]) for row in rows]
    lost = context.derived.ensure(KEYPOINTS, contents)

    def flaws(*pair: int) -> copies.Flaws:
        cut = [side for side, row in enumerate(pair) if shots[row].truncated]
        has_thumbnail = [rows[row][1] for row in pair].count("HEIF") == 1
        return copies.Flaws(cut[0] if len(cut) == 1 else None, has_thumbnail)

    def judge(questions: list[copies.Question]) -> list[copies.Verdict | None]:
        hints = {ids[a] * PAIR_BASE + ids[b]: _Hints(turn, flaws(a, b)) for a, b, turn in questions}
        return _verdicts(context, hints)

    groups = copies.find_groups(_propose(context, contents), judge, shots)
    return [{ids[row]: traits for row, traits in one.items()} for one in groups], not len(lost)


def _propose(context: Context, contents: Ids) -> copies.Candidates:
    # What was pruned meanwhile reads as a black picture, which matches nothing.
    def read() -> Iterator[copies.Keypoints]:
        return map(context.derived.keypoints, runs(contents, _COMMIT_EVERY))

    with context.pools.executor() as pool, ThreadPoolExecutor(pool.size) as threads:
        return copies.propose(len(contents), read, partial(_watched_map, context, threads))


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
    """For the pairs with these keys."""
    known = dict(zip(hints, context.derived.store(COMPARISONS).get(list(hints)), strict=True))
    answered = _compared(context, {key: hints[key] for key in sorted(known) if not known[key]})
    while fresh := dict(islice(answered, _COMMIT_EVERY)):
        context.derived.keep(COMPARISONS, fresh)
        known |= fresh
    return list(map(_unpacked, known.values()))


def _compared(context: Context, hints: dict[int, _Hints]) -> Iterator[tuple[int, bytes]]:
    """By the keys of pairs. A pair with a lost picture is left for another time."""

    def batches() -> Iterator[_Batch]:
        for keys in runs(np.fromiter(hints, np.int64), _BATCH):
            pairs = np.column_stack(np.divmod(keys, PAIR_BASE))
            pictures = iter(context.derived.get(PICTURES, pairs.ravel()))
            keypoints = context.derived.keypoints(pairs.ravel()).reshape(-1, 2)
            in_pairs = list(zip(pictures, pictures, strict=True))
            yield _Batch(in_pairs, keypoints, [hints[key] for key in keys.tolist()])

    def checked(answers: list[bytes | None] | Lost) -> list[bytes | None]:
        if isinstance(answers, Lost):
            raise LibraryError(f"comparing photos: a worker {answers.reason}")
        return answers

    with context.pools.executor() as pool:
        if len(hints) < _WORTH_A_WORKER:
            answers = map(_verify, batches())
        else:
            answers = map(checked, run_batches(pool, _verify, ([one] for one in batches())))
        answered = zip(hints, chain.from_iterable(answers), strict=True)
        for done, (key, answer) in enumerate(answered, 1):
            context.progress("Comparing likely copies", done, len(hints))
            if answer is not None:
                yield key, answer


def _verify(batch: _Batch) -> list[bytes | None]:
    first, second = batch.keypoints.T
    located = copies.locate(first, second, np.array([hints.turn for hints in batch.hints]))
    answers: list[bytes | None] = []
    for (a, b), keypoints, hints, guesses in zip(*batch, located, strict=True):
        if a is None or b is None:
            answers.append(None)
        elif not guesses:
            answers.append(_NO_COPIES)
        else:
            pictures = _unpack_again(a), unpack(b)
            answers.append(_packed(copies.verify(pictures, keypoints, guesses, hints.flaws)))
    return answers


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
