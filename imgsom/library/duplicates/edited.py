"""Running `imgsom.copies` on a library's stored pictures, and keeping what it finds."""

import json
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import lru_cache, partial
from itertools import islice
from typing import Any

import numpy as np
from blake3 import blake3
from threadpoolctl import threadpool_limits

from imgsom import copies
from imgsom.errors import LibraryError
from imgsom.images import unpack
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import Database, Ids
from imgsom.library.storage.derived import derive, packed_pictures, runs
from imgsom.library.storage.schema import MISSING
from imgsom.library.workers.pool import Lost, run_batches

_SIGNATURES = f"signatures-{copies.VERSION}"
_BATCH = 64
_COMMIT_EVERY = 4096
# A worker takes about as long to start as this many comparisons.
_WORTH_A_WORKER = 600

_TABLES = """
PRAGMA journal_mode = WAL;
-- The placement is NULL where the two are no copies.
CREATE TABLE IF NOT EXISTS verdicts (
    outer_content INTEGER, inner_content INTEGER, placement BLOB, marred INTEGER,
    PRIMARY KEY (outer_content, inner_content)
) WITHOUT ROWID;
-- One row: the groups, and a hash of the contents that they were found among.
CREATE TABLE IF NOT EXISTS found (id INTEGER PRIMARY KEY, among BLOB, groups TEXT);
"""

_Question = tuple[int, int, copies.Placement]
# Questions are sorted, so those about one outer picture come in a row.
_unpack_again = lru_cache(1)(unpack)


def copy_groups(context: Context) -> list[list[int]]:
    """Groups of contents that show the same picture, each led by its likely original."""
    with context.lock("copies"), _cache(context) as cache:
        among = blake3(context.catalogue.live_contents().tobytes()).digest()
        text = cache.value("SELECT groups FROM found WHERE among = ?", [among])
        if text is None:
            text = json.dumps(_search(context, cache))
            with cache.transaction() as connection:
                connection.execute("INSERT OR REPLACE INTO found VALUES (1, ?, ?)", [among, text])
    groups: list[list[int]] = json.loads(text)
    return groups


@contextmanager
def _cache(context: Context) -> Iterator[Database]:
    with closing(Database(context.storage.cache / f"copies-{copies.VERSION}.sqlite")) as cache:
        with cache.connection() as connection:
            connection.executescript(_TABLES)
        yield cache


def _search(context: Context, cache: Database) -> list[list[int]]:
    # Likely originals first. A RAW file is the companion of its JPEG, so it is nobody's copy.
    rows = context.catalogue.database.rows(
        "SELECT content, taken FROM files JOIN contents ON content = contents.id"
        f" WHERE state < {MISSING} AND format != 'RAW' GROUP BY content"
        " ORDER BY width * height DESC, taken IS NULL, min(mtime), hash"
    )
    contents = np.array([content for content, _ in rows], np.int64)
    signatures = _signatures(context, contents)
    with context.executor() as pool, threadpool_limits(1), ThreadPoolExecutor(pool.size) as threads:
        candidates = copies.propose(signatures, partial(_watched_map, context, threads))
    del signatures
    ids = contents.tolist()

    def judge(questions: list[_Question]) -> list[copies.Verdict | None]:
        return _verdicts(context, cache, [(ids[a], ids[b], guess) for a, b, guess in questions])

    groups = copies.find_groups(candidates, judge, [taken for _, taken in rows])
    return [[ids[member] for member in group] for group in groups]


def _signatures(context: Context, contents: Ids) -> copies.Signatures:
    derive(context, _SIGNATURES, _sign, contents, "Preparing to compare photos")
    store = context.storage.store(_SIGNATURES)
    signatures = np.zeros((len(contents), copies.SIDE, copies.SIDE), np.uint8)
    # In the order on disk. What was pruned meanwhile stays blank, and matches nothing.
    blank = bytes(copies.SIDE**2)
    for rows in runs(np.argsort(contents), _COMMIT_EVERY):
        joined = b"".join(data or blank for data in store.get(contents[rows]))
        signatures[rows] = np.frombuffer(joined, np.uint8).reshape(-1, copies.SIDE, copies.SIDE)
    return signatures


def _sign(packed: bytes) -> bytes:
    return copies.signature(unpack(packed)).tobytes()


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
    context: Context, cache: Database, questions: list[_Question]
) -> list[copies.Verdict | None]:
    rows = cache.rows(
        "SELECT outer_content, inner_content, placement, marred FROM json_each(?) JOIN verdicts"
        " ON outer_content = json_extract(value, '$[0]')"
        " AND inner_content = json_extract(value, '$[1]')",
        [json.dumps([question[:2] for question in questions])],
    )
    known = {(outer, inner): answer for outer, inner, *answer in rows}
    new = sorted((q for q in questions if q[:2] not in known), key=lambda question: question[:2])
    answered = _answered(context, new)
    while fresh := list(islice(answered, _COMMIT_EVERY)):
        with cache.transaction() as connection:
            connection.executemany("INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?, ?)", fresh)
        known.update(((outer, inner), answer) for outer, inner, *answer in fresh)
    return [
        copies.Verdict(np.frombuffer(placement).reshape(3, 3), marred) if placement else None
        for placement, marred in (known[question[:2]] for question in questions)
    ]


def _answered(context: Context, questions: list[_Question]) -> Iterator[tuple[Any, ...]]:
    """A row of the `verdicts` table for each question."""

    def batches() -> Iterator[list[tuple[bytes, bytes, bytes]]]:
        for start in range(0, len(questions), _BATCH):
            outers, inners, guesses = zip(*questions[start : start + _BATCH], strict=True)
            pictures = (packed_pictures(context, list(side)) for side in (outers, inners))
            yield list(zip(*pictures, (guess.tobytes() for guess in guesses), strict=True))

    with context.executor() as pool:
        answers: Iterable[tuple[bytes | None, int | None] | Lost]
        if len(questions) < _WORTH_A_WORKER:
            answers = (_verify(item) for batch in batches() for item in batch)
        else:
            # Patience, because a worker's first batch may have to compile.
            answers = run_batches(pool, _verify, batches(), patience=5)
        for done, (question, answer) in enumerate(zip(questions, answers, strict=True), 1):
            if isinstance(answer, Lost):
                raise LibraryError(f"comparing photos: a worker {answer.reason}")
            context.progress("Comparing likely copies", done, len(questions))
            yield *question[:2], *answer


def _verify(item: tuple[bytes, bytes, bytes]) -> tuple[bytes | None, int | None]:
    outer, inner, guess = item
    verdict = copies.verify(_unpack_again(outer), unpack(inner), np.frombuffer(guess).reshape(3, 3))
    return (verdict.placement.tobytes(), verdict.marred) if verdict else (None, None)
