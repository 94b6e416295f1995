"""Asking of pairs of originals what their stored pictures cannot tell, and keeping the answers.

A content's answers against lower ids are stored as its comparison with itself, and go with it.
"""

import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from imgsom.copies.details import DETAIL_SIDE, differ_in_detail
from imgsom.copies.lineage import find_source, read_original
from imgsom.errors import ImageError
from imgsom.images import decode, read_file
from imgsom.library.duplicates.review import Member
from imgsom.library.storage.context import Context
from imgsom.library.storage.kinds import COMPARISONS, PAIR_BASE
from imgsom.library.storage.originals import digest_of, is_on_disk
from imgsom.library.workers.pool import run_batches

_BATCH = 8
_COMMIT_EVERY = 256
_TIMEOUT_FACTOR = 5
_PIXELS_AT_ONCE = 120_000_000
_NEITHER = 2
"""The answer if a question cannot be settled. `_source` otherwise gives a place in the pair."""

Pair = tuple[int, int]
"""Two contents, ascending."""
_Original = tuple[str, bytes, bool]
"""Its path and digest, and whether it is a JPEG."""
_File = tuple[bytes, str, bool]
"""Its bytes and path, and whether it is a JPEG."""
_Question = Callable[[list[_File]], int]


def pair_of(one: Member, other: Member) -> Pair:
    first, second = sorted((one.photo.content, other.photo.content))
    return first, second


def find_sources(context: Context, pairs: list[tuple[Member, Member]]) -> dict[Pair, int]:
    """By `pair_of`, the content that the other was made from, where that can be told."""
    sides = _answers(context, pairs, _source)
    return {pair: pair[side] for pair, side in sides.items() if side != _NEITHER}


def compare_details(context: Context, pairs: list[tuple[Member, Member]]) -> dict[Pair, bool]:
    """By `pair_of`, whether the two differ in a detail, where both can be read."""
    answers = _answers(context, pairs, _details)
    return {pair: bool(answer) for pair, answer in answers.items() if answer != _NEITHER}


def _answers(
    context: Context, pairs: list[tuple[Member, Member]], question: _Question
) -> dict[Pair, int]:
    """A pair that is out of reach is left for another time."""

    def entry(first: int) -> str:
        return f"{first}{question.__name__}"

    files = {pair_of(*two): sorted(two, key=lambda one: one.photo.content) for two in pairs}
    keys = {second: second * PAIR_BASE + second for _, second in files}
    stored = context.derived.store(COMPARISONS).get(list(keys.values()))
    known = {id: dict(json.loads(blob or "[]")) for id, blob in zip(keys, stored, strict=True)}
    due = {
        (first, second): two
        for (first, second), two in files.items()
        if entry(first) not in known[second] and all(member.in_reach for member in two)
    }
    answered = _examined(context, due, question)
    while fresh := dict(islice(answered, _COMMIT_EVERY)):
        for (first, second), answer in fresh.items():
            known[second][entry(first)] = answer
        blobs = {keys[id]: json.dumps(list(known[id].items())).encode() for _, id in fresh}
        context.derived.keep(COMPARISONS, blobs)
    return {pair: known[pair[1]].get(entry(pair[0]), _NEITHER) for pair in files}


def _examined(
    context: Context, due: dict[Pair, list[Member]], question: _Question
) -> Iterator[tuple[Pair, int]]:
    if not due:
        return
    items = [
        [(m.photo.path, m.digest, m.photo.format == "JPEG") for m in two] for two in due.values()
    ]
    largest = max(m.photo.width * m.photo.height for two in due.values() for m in two)
    batches = (items[start : start + _BATCH] for start in range(0, len(items), _BATCH))
    with context.pools.executor() as pool:
        at_once = max(1, min(2 * pool.size, _PIXELS_AT_ONCE // largest))
        answers = run_batches(
            pool,
            partial(_examine, question),
            batches,
            at_once=at_once,
            timeout_factor=_TIMEOUT_FACTOR,
        )
        for done, (key, answer) in enumerate(zip(due, answers, strict=True), 1):
            context.progress("Comparing originals with their copies", done, len(due))
            if answer is not None:  # a worker that was lost would be lost again
                yield key, answer if isinstance(answer, int) else _NEITHER


def _examine(question: _Question, originals: list[_Original]) -> int | None:
    files = []
    for path, digest, is_jpeg in originals:
        try:
            data = read_file(path) if is_on_disk(path) else b""
        except ImageError:
            return None
        if digest_of(data) != digest:
            return None
        files.append((data, path, is_jpeg))
    try:
        return question(files)
    except ImageError:
        return _NEITHER


def _source(files: list[_File]) -> int:
    side = find_source(*(read_original(data, path, is_jpeg=jpeg) for data, path, jpeg in files))
    return _NEITHER if side is None else side


def _details(files: list[_File]) -> int:
    pictures = (decode(data, path, longest=DETAIL_SIDE).picture for data, path, _ in files)
    return int(differ_in_detail(*pictures))
