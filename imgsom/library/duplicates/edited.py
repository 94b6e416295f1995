"""Running `imgsom.copies` on a library's stored pictures, and keeping the groups that it finds.

A later search looks only at what has come or gone since, and at the groups that this touches.
"""

import io
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgsom import copies
from imgsom.library.duplicates.comparing import Hints, known_copies, known_turns, verdicts_on
from imgsom.library.duplicates.components import linked
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import NO_IDS, Ids, distinct, id_list, runs
from imgsom.library.storage.kinds import COMPARISONS, KEYPOINTS, PAIR_BASE
from imgsom.library.storage.schema import MISSING
from imgsom.threads import single_blas_thread

Groups = list[dict[int, copies.Traits]]
"""Of contents that show the same picture, each led by its likely original."""

_GROUPS = 0
"""Among the comparisons, the key of the groups and of the contents that they were found among."""
_NPZ = b"PK\3\4"
_READ_AT_ONCE = 4096
# Beyond either, sorting all the descriptors again is quicker, or takes less memory.
_MOST_NEW, _MOST_NEW_SHARE = 12_000, 0.25


def copy_groups(context: Context) -> Groups:
    with context.turn("copies"):
        live, (searched, groups) = context.catalogue.live_contents(), _kept(context)
        if not np.array_equal(live, searched):
            with single_blas_thread():
                groups, is_whole = _search(context, searched, groups)
            if is_whole:
                keep_groups(context, live, groups)
    return groups


def keep_groups(context: Context, searched: Ids, groups: Groups) -> None:
    members = [(number, id, *group[id]) for number, group in enumerate(groups) for id in group]
    np.savez(
        written := io.BytesIO(),
        searched=np.packbits(np.bincount(searched).astype(bool)),
        members=np.array(members, np.int64),
    )
    context.derived.keep(COMPARISONS, {_GROUPS: written.getvalue()})


def _kept(context: Context) -> tuple[Ids, Groups]:
    [stored] = context.derived.store(COMPARISONS).get([_GROUPS])
    if stored is None or not stored.startswith(_NPZ):
        return NO_IDS, []
    arrays = np.load(io.BytesIO(stored))
    groups: dict[int, dict[int, copies.Traits]] = defaultdict(dict)
    for number, id, edits, turn in arrays["members"].tolist():
        groups[number][id] = copies.Traits(copies.Edit(edits), turn)
    return np.flatnonzero(np.unpackbits(arrays["searched"])), list(groups.values())


def _search(context: Context, searched: Ids, earlier: Groups) -> tuple[Groups, bool]:
    """The groups, and whether every picture could take part."""
    # Likely originals first. A RAW file is the companion of its JPEG, so it is nobody's copy.
    # Nor is an animation or a document, of which only the first frame is known.
    contents = context.catalogue.database.ids_in_order(
        "SELECT content AS id FROM files JOIN contents ON content = contents.id"
        f" WHERE state < {MISSING} AND format != 'RAW' AND frames = 1 GROUP BY content"
        " ORDER BY truncated, width * height DESC, taken IS NULL, min(mtime), hash"
    )
    lost = context.derived.ensure(KEYPOINTS, contents)
    gone = set(np.setdiff1d(searched, contents).tolist())
    # Copies were compared with their original, and without it have yet to meet each other.
    remains = (group.keys() - gone for group in earlier if not gone.isdisjoint(group))
    orphans = [id for left in remains if len(left) > 1 for id in left]
    is_new = ~np.isin(contents, searched) | np.isin(contents, orphans)
    candidates, untouched = _propose(context, contents, is_new), []
    if not is_new.all():
        changed = np.array([*contents[is_new], *contents[candidates.pairs].ravel(), *gone], int)
        known, touched = _known_around(context, contents, changed)
        both = zip(known, candidates, strict=True)
        candidates = copies.Candidates._make(np.concatenate(two) for two in both)
        untouched = [group for group in earlier if touched.isdisjoint(group)]
    return untouched + _grouped(context, contents, candidates), not len(lost)


def _propose(context: Context, contents: Ids, is_new: NDArray[np.bool_]) -> copies.Candidates:
    """The likely pairs that have a new picture, as rows of `contents`."""

    # What was pruned meanwhile reads as a black picture, which matches nothing.
    def read(some: Ids) -> Iterator[copies.Keypoints]:
        return map(context.derived.keypoints, runs(some, _READ_AT_ONCE))

    new, old, count = np.flatnonzero(is_new), np.flatnonzero(~is_new), len(contents)
    if not len(new):
        return copies.Candidates(NO_IDS.reshape(0, 2), NO_IDS, np.zeros(0, bool))
    with context.pools.executor() as pool, ThreadPoolExecutor(pool.size) as threads:
        mapper = partial(_watched_map, context, threads)
        if len(new) <= min(_MOST_NEW, _MOST_NEW_SHARE * count):
            old = old[np.argsort(contents[old])]  # as they lie on disk
            few = context.derived.keypoints(contents[new])
            found = copies.propose_beside(count, few, read(contents[old]), mapper)
            return found.renumbered(np.concatenate([new, old]))
        found = copies.propose(count, partial(read, contents), mapper)
    is_open = is_new[found.pairs].any(axis=1)
    return copies.Candidates._make(column[is_open] for column in found)


def _known_around(
    context: Context, contents: Ids, changed: Ids
) -> tuple[copies.Candidates, set[int]]:
    """The known pairs of copies that lead to a `changed` content, and all that they hold."""
    pairs = known_copies(context)
    numbers = linked(np.concatenate([pairs[:, 0], changed]), pairs.tolist())
    pairs = pairs[np.isin(numbers[: len(pairs)], numbers[len(pairs) :])]
    touched = {*pairs.ravel().tolist(), *changed.tolist()}
    pairs = pairs[np.isin(pairs, contents).all(axis=1)]
    rows = np.zeros(contents.max() + 1, np.int64)
    rows[contents] = np.arange(len(contents))
    known = copies.Candidates(pairs, known_turns(context, pairs), np.zeros(len(pairs), bool))
    return known.renumbered(rows), touched


def _grouped(context: Context, contents: Ids, candidates: copies.Candidates) -> Groups:
    involved = distinct(candidates.pairs.ravel())
    ids = contents[involved].tolist()
    rows = context.catalogue.database.rows(
        f"SELECT format, width, height, {', '.join(copies.Shot._fields)}"
        " FROM json_each(?) LEFT JOIN contents ON contents.id = value",
        [id_list(ids)],
    )
    shots = [copies.Shot(*row[3:]) for row in rows]

    def facts(*pair: int) -> copies.FileFacts:
        cut = [side for side, row in enumerate(pair) if shots[row].truncated]
        formats = {rows[row][0] for row in pair}
        is_crude = len(formats) > 1 and not formats.isdisjoint(("HEIF", "GIF"))
        have_one_grid = rows[pair[0]][:3] == rows[pair[1]][:3]
        return copies.FileFacts(cut[0] if len(cut) == 1 else None, is_crude, have_one_grid)

    def judge(questions: list[copies.Question]) -> list[copies.Verdict | None]:
        hints = {ids[a] * PAIR_BASE + ids[b]: Hints(turn, facts(a, b)) for a, b, turn in questions}
        return verdicts_on(context, hints)

    numbered = candidates._replace(pairs=involved.searchsorted(candidates.pairs))
    groups = copies.find_groups(numbered, judge, shots)
    return [{ids[row]: traits for row, traits in one.items()} for one in groups]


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
