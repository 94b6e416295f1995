"""Dealing a data set into train, validation and test lists, with no picture on two sides."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from math import isfinite
from numbers import Integral, Real
from pathlib import Path

import numpy as np
from blake3 import blake3

from imgsom.errors import InputError
from imgsom.library.datasets.copying import checked_target, new_file
from imgsom.library.datasets.members import Member, contents_of, members_of
from imgsom.library.datasets.repeats import copies_in, shots_in
from imgsom.library.datasets.tables import write_csv
from imgsom.library.duplicates.components import linked
from imgsom.library.duplicates.scenes import Scenes
from imgsom.library.filters import Filter, flag_named
from imgsom.library.maps.publish import no_photos
from imgsom.library.storage.context import Context

SPLITS = "train", "val", "test"
_LOOSEST = 1.0  # keeping strangers together costs nothing, and parting a series flatters a score


@dataclass(frozen=True)
class Assigned:
    id: int
    path: str
    label: str | None
    split: str


def split(
    context: Context,
    find_scenes: Callable[[], Scenes | None],
    ratios: Sequence[float],
    seed: int,
    where: Filter | None,
    without: str | Iterable[str],
    write_to: str | os.PathLike[str] | None,
) -> list[Assigned]:
    """See `Library.split`."""
    shares = _checked_shares(ratios)
    if not isinstance(seed, Integral):
        raise InputError(f"a seed is a whole number, not {seed!r}")
    kinds = [flag_named(kind) for kind in ([without] if isinstance(without, str) else without)]
    files = None if write_to is None else _checked_lists(context, write_to)
    flagged = {id for kind in kinds for id in context.query.ids(Filter(flag=kind), "path").tolist()}
    if not (members := [one for one in members_of(context, where) if one.id not in flagged]):
        raise InputError("no photo is left to split") if context.catalogue.count() else no_photos()
    assigned = _assigned(context, members, find_scenes(), shares, seed)
    if files:
        _write_lists(assigned, files)
    return assigned


def _checked_shares(ratios: Sequence[float]) -> list[float]:
    """Two ratios are for train and test."""
    listed = list(ratios)
    are_numbers = all(isinstance(one, Real) and isfinite(one) and one >= 0 for one in ratios)
    if len(listed) not in (2, 3) or not are_numbers or not sum(listed):
        raise InputError(f"give two or three ratios, such as 80, 10, 10; not {ratios!r}")
    if len(listed) == 2:
        listed.insert(1, 0)
    return [one / sum(listed) for one in listed]


def _checked_lists(context: Context, target: str | os.PathLike[str]) -> list[Path]:
    folder = checked_target(context, target)
    if os.path.lexists(folder) and not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    files = [folder / f"{name}.csv" for name in SPLITS]
    if taken := next(filter(os.path.lexists, files), None):
        raise InputError(f"{taken} exists already, and imgsom overwrites nothing")
    return files


def _assigned(
    context: Context, members: list[Member], scenes: Scenes | None, shares: list[float], seed: int
) -> list[Assigned]:
    numbers = linked(contents_of(members), copies_in(context) + shots_in(scenes, _LOOSEST)).tolist()
    groups: dict[int, list[str | None]] = defaultdict(list)
    lots: dict[int, bytes] = {}
    # Lots are drawn by the bytes, so neither names nor the order of indexing play a part.
    digests = context.catalogue.hashes(contents_of(members))
    for one, number, digest in zip(members, numbers, digests, strict=True):
        groups[number].append(one.label)
        lot = blake3(b"%d " % seed + (digest or b"")).digest(8)
        lots[number] = min(lot, lots.get(number, lot))
    order = sorted(groups, key=lots.__getitem__)
    sides = dict(zip(order, deal([groups[number] for number in order], shares), strict=True))
    return [
        Assigned(one.id, one.path, one.label, SPLITS[sides[number]])
        for one, number in zip(members, numbers, strict=True)
    ]


def deal(groups: list[list[str | None]], shares: list[float]) -> list[int]:
    """A side for each group of labels, so that every label is divided by `shares`.

    The largest go first, each to the side that lacks the greatest part of what it is due. So
    series are spread over all sides, and single photos even out the rest.
    """
    sizes = Counter(label for group in groups for label in group)
    open_sides = [side for side, share in enumerate(shares) if share]
    whole = [share * sum(sizes.values()) for share in shares]
    due = dict(zip(sizes, _quotas(list(sizes.values()), shares), strict=True))
    lacking = {label: list(quotas) for label, quotas in due.items()}
    sides = [0] * len(groups)
    for number in sorted(range(len(groups)), key=lambda number: -len(groups[number])):
        group = groups[number]
        counts = Counter(group).items() if len(group) > 1 else [(group[0], 1)]
        best = None
        for open_side in open_sides:
            filled, wanted = 0, 0.0
            for label, count in counts:
                lack = lacking[label][open_side]
                filled += count if count < lack else lack if lack > 0 else 0
                wanted += count * lack / (due[label][open_side] or 1)
            if best is None or (filled, wanted, whole[open_side]) > best:
                best, sides[number] = (filled, wanted, whole[open_side]), open_side
        side = sides[number]
        whole[side] -= len(groups[number])
        for label, count in counts:
            lacking[label][side] -= count
    return sides


def _quotas(sizes: list[int], shares: list[float]) -> list[list[int]]:
    """Whole numbers for each size. What rounding owes a side is carried on to the next label."""
    owed, found = np.zeros(len(shares)), []
    for size in sizes:
        exact = np.multiply(shares, size)
        quotas = np.floor(exact + 1e-9)
        owed += exact - quotas
        # Every label is to be learned, however rare.
        claims = np.where(exact > quotas + 1e-9, owed, -np.inf)
        claims[0] += size * (quotas[0] == 0) * len(shares)
        raised = np.argsort(-claims, kind="stable")[: size - int(quotas.sum())]
        quotas[raised] += 1
        owed[raised] -= 1
        found.append(quotas.astype(int).tolist())
    return found


def _write_lists(assigned: list[Assigned], files: list[Path]) -> None:
    """All or none. A split with no photos gets no file."""
    files[0].parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        for path in files:
            if rows := [
                (one.path, one.label, one.split) for one in assigned if one.split == path.stem
            ]:
                file = stack.enter_context(new_file(path, "x", encoding="utf-8", newline=""))
                write_csv(rows, file, ("path", "label", "split"))
                file.flush()
