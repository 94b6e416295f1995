"""Choosing pictures by their place on a map: those that fit worst, and a diverse subset."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np

from imgsom.errors import InputError
from imgsom.features import Extractor, Floats
from imgsom.library.datasets.faults import find_faults
from imgsom.library.datasets.oddness import Oddness, oddness
from imgsom.library.datasets.views import shuffled, views_of
from imgsom.library.filters import Filter
from imgsom.library.maps.photo_map import PhotoMap
from imgsom.library.results import Photo
from imgsom.library.storage import labels
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import NO_IDS, Ids

# Spreading costs the square of the picks. Past this many in one cell, they are merely spaced out.
_MOST_SPREAD = 256


@dataclass(frozen=True)
class Pick:
    id: int
    path: str
    cell: int
    label: str | None


@dataclass(frozen=True)
class Outlier(Pick):
    distance: float
    """How many spreads it lies further from the rest than the median photo; see `oddness`."""
    reason: str


def outliers(
    context: Context, extractor: Extractor, photo_map: PhotoMap, n: int, where: Filter | None
) -> list[Outlier]:
    """A filter picks among them; each is still judged against the whole map."""
    _check_count(n)
    contents = np.sort(photo_map.column("contents"))
    odd = oddness_of(context, extractor, photo_map, contents)
    rows = np.argsort(-odd.scores, kind="stable")
    if where:
        rows = rows[np.isin(contents[rows], context.query.passing(where).contents)]
    worst = contents[rows[: min(n, len(rows))]]
    faults = find_faults(context, np.sort(worst), contents)
    found = []
    for photo, cell in _placed(context, photo_map, worst, where):
        row = int(contents.searchsorted(photo.content))
        reason = ", ".join(one.kind for one in faults.get(photo.content, ())) or odd.reason(row)
        distance = max(0.0, float(odd.scores[row]))
        found.append(Outlier(photo.id, photo.path, cell, photo.label, distance, reason))
    return found


def oddness_of(
    context: Context, extractor: Extractor, photo_map: PhotoMap, contents: Ids
) -> Oddness:
    return oddness(
        views_of(context, extractor, photo_map, contents),
        shuffled(context, contents),
        lambda done: context.progress("Looking for outliers", done, len(contents)),
    )


def sample(context: Context, photo_map: PhotoMap, n: int, where: Filter | None) -> list[Pick]:
    _check_count(n)
    contents = _diverse(photo_map, n, context.query.passing(where).contents if where else None)
    placed = _placed(context, photo_map, contents, where)
    return [Pick(photo.id, photo.path, cell, photo.label) for photo, cell in placed]


def sample_by_label(
    context: Context, photo_map: PhotoMap, n: int, where: Filter | None
) -> list[Pick]:
    """An equal share for each label, as far as its photos go, and each share diverse."""
    _check_count(n)
    ids = context.query.ids(where, "path")
    names, numbers, contents = labels.numbered(context.catalogue.database, ids)
    if not len(rows := np.flatnonzero(numbers >= 0)):
        raise InputError("none of these photos has a label; give them some with: imgsom audit")
    # Each content's first file by path speaks for it.
    known, firsts = np.unique(contents[rows], return_index=True)
    rows = rows[firsts]
    mapped = rows[photo_map.cells_of(known) >= 0]
    mapped = mapped[np.argsort(numbers[mapped], kind="stable")]
    groups = np.split(contents[mapped], np.flatnonzero(np.diff(numbers[mapped])) + 1)
    quotas, order = _dealt(np.array(list(map(len, groups)), np.int64), min(n, len(known)))
    parts = (_diverse(photo_map, quota, group) for group, quota in zip(groups, quotas, strict=True))
    chosen = np.concatenate(list(parts))[order]
    rows = rows[known.searchsorted(chosen)]
    facts = zip(photo_map.cells_of(chosen).tolist(), numbers[rows].tolist(), strict=True)
    placed = dict(zip(ids[rows].tolist(), facts, strict=True))
    return [
        Pick(id, path, placed[id][0], names[placed[id][1]])
        for path, id, _ in context.catalogue.files(ids[rows])
    ]


def _check_count(n: int) -> None:
    if not isinstance(n, Integral) or n < 1:
        raise InputError(f"the number of photos must be 1 or more, not {n}")


def _placed(
    context: Context, photo_map: PhotoMap, contents: Ids, where: Filter | None
) -> list[tuple[Photo, int]]:
    photos = context.catalogue.photos(context.query.showing(contents, where))
    cells = photo_map.cells_of(np.array([photo.content for photo in photos], np.int64))
    return list(zip(photos, cells.tolist(), strict=True))


def _diverse(photo_map: PhotoMap, count: int, among: Ids | None) -> Ids:
    """`count` contents, or all: first a typical one from each of the most different cells.

    Every cell gives one before any gives a second, so a crowded subject gets no larger share.
    """
    counts = photo_map.counts if among is None else photo_map.counts_of(among)
    if not (count := min(count, int(counts.sum()))):
        return NO_IDS
    occupied = np.flatnonzero(counts)
    occupied = occupied[np.argsort(-counts[occupied], kind="stable")]
    cells = occupied[_spread(photo_map.weights[occupied], min(count, len(occupied)))]
    quotas, order = _dealt(counts[cells], count)
    picks = [
        _from_cell(photo_map, cell, quota, among) for cell, quota in zip(cells, quotas, strict=True)
    ]
    return np.concatenate(picks)[order]


def _dealt(sizes: Ids, count: int) -> tuple[Ids, Ids]:
    """Deal picks out like cards: how many each heap gives, and the order of all those by round."""
    seats = np.repeat(np.arange(len(sizes)), sizes)
    rounds = np.arange(len(seats)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    dealt = np.sort(np.argsort(rounds, kind="stable")[:count])
    quotas = np.bincount(seats[dealt], minlength=len(sizes))
    return quotas, np.argsort(rounds[dealt], kind="stable")


def _from_cell(photo_map: PhotoMap, cell: int, quota: int, among: Ids | None) -> Ids:
    members = photo_map.members(cell)
    if among is not None:
        members = members[among.take(among.searchsorted(members), mode="clip") == members]
    if quota > _MOST_SPREAD:
        return members[np.arange(quota) * len(members) // quota]
    return members[:1] if quota == 1 else members[_spread(photo_map.vectors_of(members), quota)]


def _spread(vectors: Floats, count: int) -> Ids:
    """Row 0, then again and again the row farthest from all that are chosen (Gonzalez, 1985)."""
    chosen = np.zeros(count, np.int64)
    lengths = np.square(vectors).sum(axis=1)
    gaps = np.full(len(vectors), np.inf, np.float32)
    for place in range(1, count):
        last = chosen[place - 1]
        np.minimum(gaps, lengths + lengths[last] - 2 * (vectors @ vectors[last]), out=gaps)
        gaps[last] = -np.inf
        chosen[place] = gaps.argmax()
    return chosen
