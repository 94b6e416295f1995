"""Running `imgsom.copies` on a library's stored pictures, and keeping what it finds."""

import json
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from itertools import islice
from typing import Any

import numpy as np
from blake3 import blake3

from imgsom import copies
from imgsom.errors import LibraryError
from imgsom.images import unpack
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import Ids, runs
from imgsom.library.storage.kinds import COMPARISONS, PAIR_BASE, PICTURES, SIGNATURES
from imgsom.library.storage.schema import MISSING
from imgsom.library.workers.pool import Lost, run_batches
from imgsom.som.threads import single_blas_thread

_BATCH = 64
_COMMIT_EVERY = 4096
# A worker takes about as long to start as this many comparisons.
_WORTH_A_WORKER = 600
_TIMEOUT_FACTOR = 5  # a worker's first batch may have to compile
_GROUPS = 0
"""Among the comparisons, the key of the groups, led by a hash of what they were found among."""
_NO_COPIES = b"\0"
"""A stored comparison is this, or else the placement followed by a byte for each other field."""
_SIDES = (0, 1, None)

_Hints = tuple[bytes, copies.Flaws]
"""The guess at a pair's placement, and its flaws."""
_Item = tuple[bytes | None, bytes | None, _Hints]
# Questions are sorted, so those about one outer picture come in a row.
_unpack_again = lru_cache(1)(unpack)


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
    groups = json.loads(stored[len(among) :])
    return [{int(id): copies.Traits(*traits) for id, traits in one.items()} for one in groups]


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
    contents = np.array([content for content, *_ in rows], np.int64)
    shots = [copies.Shot(*row[2:]) for row in rows]
    truncated = [row for row, shot in enumerate(shots) if shot.truncated]
    lost = context.derived.ensure(SIGNATURES, contents)
    signatures = _signatures(context, contents)
    with (
        context.pools.executor() as pool,
        single_blas_thread(),
        ThreadPoolExecutor(pool.size) as threads,
    ):
        candidates = copies.propose(signatures, partial(_watched_map, context, threads), truncated)
    del signatures
    ids = contents.tolist()

    def flaws(*pair: int) -> copies.Flaws:
        cut = [side for side, row in enumerate(pair) if shots[row].truncated]
        has_thumbnail = [rows[row][1] for row in pair].count("HEIF") == 1
        return copies.Flaws(cut[0] if len(cut) == 1 else None, has_thumbnail)

    def judge(questions: list[tuple[int, int, copies.Placement]]) -> list[copies.Verdict | None]:
        keys = [ids[a] * PAIR_BASE + ids[b] for a, b, _ in questions]
        return _verdicts(
            context, keys, [(guess.tobytes(), flaws(a, b)) for a, b, guess in questions]
        )

    groups = copies.find_groups(candidates, judge, shots)
    return [{ids[row]: traits for row, traits in one.items()} for one in groups], not len(lost)


def _signatures(context: Context, contents: Ids) -> copies.Signatures:
    signatures = np.zeros((len(contents), copies.SIDE, copies.SIDE), np.uint8)
    # In the order on disk. What was pruned meanwhile stays blank, and matches nothing.
    for rows in runs(np.argsort(contents), _COMMIT_EVERY):
        table = context.derived.table(SIGNATURES, contents[rows])
        signatures[rows] = table.reshape(-1, copies.SIDE, copies.SIDE)
    return signatures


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


def _verdicts(
    context: Context, keys: list[int], hints: list[_Hints]
) -> list[copies.Verdict | None]:
    known = dict(zip(keys, context.derived.store(COMPARISONS).get(keys), strict=True))
    guesses = dict(zip(keys, hints, strict=True))
    answered = _compared(context, {key: guesses[key] for key in sorted(known) if not known[key]})
    while fresh := dict(islice(answered, _COMMIT_EVERY)):
        context.derived.keep(COMPARISONS, fresh)
        known |= fresh
    return [_unpacked(known[key]) for key in keys]


def _compared(context: Context, guesses: dict[int, _Hints]) -> Iterator[tuple[int, bytes]]:
    """By the keys of pairs. A pair with a lost picture is left for another time."""

    def batches() -> Iterator[list[_Item]]:
        for keys in runs(np.fromiter(guesses, np.int64), _BATCH):
            pictures = (context.derived.get(PICTURES, side) for side in np.divmod(keys, PAIR_BASE))
            yield list(zip(*pictures, (guesses[key] for key in keys), strict=True))

    with context.pools.executor() as pool:
        answers: Iterable[bytes | Lost | None]
        if len(guesses) < _WORTH_A_WORKER:
            answers = (_verify(item) for batch in batches() for item in batch)
        else:
            answers = run_batches(pool, _verify, batches(), timeout_factor=_TIMEOUT_FACTOR)
        for done, (key, answer) in enumerate(zip(guesses, answers, strict=True), 1):
            if isinstance(answer, Lost):
                raise LibraryError(f"comparing photos: a worker {answer.reason}")
            context.progress("Comparing likely copies", done, len(guesses))
            if answer is not None:
                yield key, answer


def _verify(item: _Item) -> bytes | None:
    outer, inner, (guess, flaws) = item
    if outer is None or inner is None:
        return None
    verdict = copies.verify(
        _unpack_again(outer), unpack(inner), np.frombuffer(guess).reshape(3, 3), flaws
    )
    if verdict is None:
        return _NO_COPIES
    sides = (_SIDES.index(side) for side in (verdict.greyed, verdict.lettered))
    return verdict.placement.tobytes() + bytes([*sides, verdict.is_toned])


def _unpacked(stored: bytes | None) -> copies.Verdict | None:
    if stored is None or stored == _NO_COPIES:
        return None
    placement, (greyed, lettered, is_toned) = np.frombuffer(stored[:-3]), stored[-3:]
    return copies.Verdict(placement.reshape(3, 3), _SIDES[greyed], _SIDES[lettered], bool(is_toned))
