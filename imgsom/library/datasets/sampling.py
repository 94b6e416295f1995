"""Choosing pictures by their place on a map: those that fit worst, and a diverse subset."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from imgsom.features import Extractor, Floats
from imgsom.library.filters import Filter
from imgsom.library.maps.photo_map import PhotoMap
from imgsom.library.results import Photo
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import NO_IDS, Ids, runs

# Spreading costs the square of the picks. Past this many in one cell, they are merely spaced out.
_MOST_SPREAD = 256
_AROUND = 3
_AT_ONCE = 2048


@dataclass(frozen=True)
class Pick:
    id: int
    path: str
    cell: int


@dataclass(frozen=True)
class Outlier(Pick):
    distance: float
    """From the photo's raw descriptor to the mean of the others in and around its cell."""


def outliers(
    context: Context, extractor: Extractor, photo_map: PhotoMap, n: int, where: Filter | None
) -> list[Outlier]:
    """A filter picks among them; each is still judged against all its neighbours."""
    contents = photo_map.column("contents")
    distances = _misfits(photo_map, partial(context.derived.vectors, extractor))
    rows = np.argsort(-distances, kind="stable")
    if where:
        rows = rows[np.isin(contents[rows], context.query.passing(where).contents)]
    rows = rows[: min(n, len(rows))]
    distance_of = dict(zip(contents[rows].tolist(), distances[rows].tolist(), strict=True))
    return [
        Outlier(photo.id, photo.path, cell, distance_of[photo.content])
        for photo, cell in _placed(context, photo_map, contents[rows], where)
    ]


def sample(context: Context, photo_map: PhotoMap, n: int, where: Filter | None) -> list[Pick]:
    contents = _diverse(photo_map, n, context.query.passing(where).contents if where else None)
    placed = _placed(context, photo_map, contents, where)
    return [Pick(photo.id, photo.path, cell) for photo, cell in placed]


def _placed(
    context: Context, photo_map: PhotoMap, contents: Ids, where: Filter | None
) -> list[tuple[Photo, int]]:
    photos = context.catalogue.photos(context.query.showing(contents, where))
    cells = photo_map.cells_of(np.array([photo.content for photo in photos], np.int64))
    return list(zip(photos, cells.tolist(), strict=True))


def _misfits(photo_map: PhotoMap, raw: Callable[[Ids], Floats]) -> Floats:
    """`Outlier.distance` of each of `photo_map.column("contents")`; `raw` reads descriptors.

    The distance to a picture's own unit would not do. An odd picture draws a unit to itself, and
    the transform that makes search accurate scales away how far from the rest it lies.
    """
    contents, cells = photo_map.column("contents"), photo_map.column("cells")
    runs_on_disk = list(runs(np.argsort(contents), _AT_ONCE))
    sums = np.zeros((photo_map.grid.size, raw(contents[:1]).shape[1]))
    for rows in runs_on_disk:
        for cell, vector in zip(cells[rows].tolist(), raw(contents[rows]), strict=True):
            sums[cell] += vector
    # The cells around count together as a few pictures, so they matter to a nearly empty cell only.
    around, crowd = np.zeros_like(sums), np.zeros(len(sums))
    for here, there in (photo_map.grid.edges.T, photo_map.grid.edges.T[::-1]):
        np.add.at(around, here, sums[there])
        np.add.at(crowd, here, photo_map.counts[there])
    whole = sums.sum(axis=0) / len(contents)
    sums += _AROUND * (around + whole) / (crowd + 1)[:, None]
    distances = np.empty(len(contents), np.float32)
    for rows in runs_on_disk:
        vectors = raw(contents[rows])
        others = (sums[cells[rows]] - vectors) / (photo_map.counts[cells[rows], None] - 1 + _AROUND)
        distances[rows] = np.linalg.norm(vectors - others, axis=1)
    return distances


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
    # Deal the picks out like cards: one entry for each picture, by round and then by cell.
    sizes = counts[cells]
    seats = np.repeat(np.arange(len(cells)), sizes)
    rounds = np.arange(len(seats)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    dealt = np.sort(np.argsort(rounds, kind="stable")[:count])
    quotas = np.bincount(seats[dealt], minlength=len(cells))
    picks = [
        _from_cell(photo_map, cell, quota, among) for cell, quota in zip(cells, quotas, strict=True)
    ]
    return np.concatenate(picks)[np.argsort(rounds[dealt], kind="stable")]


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
