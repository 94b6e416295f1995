"""From what a user points at to a vector, and from nearest pictures to matches."""

import os
from dataclasses import dataclass
from numbers import Integral
from typing import BinaryIO

import numpy as np

from imgsom.errors import ImageError, InputError, NotFoundError
from imgsom.features import Extractor, Floats, checked_extract, checked_project
from imgsom.images import Picture, pack, read_file, read_stream, render, shrink, unpack
from imgsom.library.filters import Filter
from imgsom.library.indexing.read import digest_of
from imgsom.library.maps.nearest import Nearest, nearest
from imgsom.library.maps.photo_map import PhotoMap
from imgsom.library.results import Match, Photo, Relation
from imgsom.library.storage.catalogue import stamp_of
from imgsom.library.storage.context import Context
from imgsom.library.storage.derived import packed_pictures, uneven_lengths

Source = str | os.PathLike[str] | int | BinaryIO | Picture
"""A file's path, a photo's id, an open file, or a uint8 (h, w, 3) picture."""

_RELATIONS: tuple[Relation, ...] = ("same", "neighbour", "far")
_LARGEST_ID = 2**63 - 1


@dataclass(frozen=True)
class Query:
    content: int | None = None
    """Set if the library has these very bytes; otherwise `packed` is."""
    packed: bytes | None = None
    own: frozenset[int] = frozenset()
    """The ids of the query's own file, to be left out of its results."""

    def picture(self, context: Context) -> Picture:
        """As the library stores it, or would."""
        if self.content is None:
            assert self.packed is not None
            return unpack(self.packed)
        return unpack(packed_pictures(context, [self.content])[0])

    def vector(self, context: Context, extractor: Extractor, photo_map: PhotoMap) -> Floats:
        if self.content is not None:
            stored = photo_map.vectors_of(np.array([self.content]))
            if not np.isnan(stored[0, 0]):
                return stored.ravel()
        raw = checked_extract(extractor, self.picture(context))
        vector = checked_project(extractor, raw[None], photo_map.learned).ravel()
        if len(vector) != photo_map.weights.shape[1]:
            raise uneven_lengths(extractor)
        return vector


def find_photo(context: Context, id: int) -> Photo:
    photos = context.catalogue.photos([id]) if 0 < id <= _LARGEST_ID else []
    if not photos:
        raise NotFoundError(f"the library has no photo with the id {id}")
    return photos[0]


def read_query(context: Context, source: Source) -> Query:
    if isinstance(source, int | np.integer):
        photo = find_photo(context, int(source))
        return Query(photo.content, own=frozenset([photo.id]))
    if isinstance(source, np.ndarray):
        if source.dtype != np.uint8 or source.shape[2:] != (3,) or not source.size:
            raise InputError("a picture must be a uint8 array of shape (height, width, 3)")
        return Query(packed=pack(shrink(np.ascontiguousarray(source))))
    if not isinstance(source, str | bytes | os.PathLike):
        name = str(getattr(source, "name", ""))
        return _from_bytes(context, read_stream(source), name, frozenset())
    name = os.fsdecode(source)
    try:
        return _from_path(context, name)
    except ImageError as error:
        raise ImageError(f"{name}: {error}") from error


def _from_path(context: Context, name: str) -> Query:
    if "\0" in name:
        raise ImageError("not a file's name")
    path = os.path.abspath(os.fsencode(name))
    folder, file_name = os.path.split(path)
    spellings = path, os.path.join(os.path.realpath(folder), file_name), os.path.realpath(path)
    found = next(filter(None, map(context.catalogue.file_at, dict.fromkeys(spellings))), None)
    if found is None:
        return _from_bytes(context, read_file(name), name, frozenset())
    id, content, stamp = found
    try:
        has_changed = stamp_of(os.stat(path)) != stamp
    except OSError:
        has_changed = False  # its drive is unplugged, and the stored picture serves
    if has_changed:
        return _from_bytes(context, read_file(name), name, frozenset([id]))
    return Query(content, own=frozenset([id]))


def _from_bytes(context: Context, data: bytes, name: str, own: frozenset[int]) -> Query:
    content = context.catalogue.content_with(digest_of(data))
    if content is not None:
        return Query(content, own=own)
    packed = context.decode_query(render, (data, name))
    return Query(packed=packed, own=own)


def check_request(k: int, rings: int | None, exact: bool) -> None:
    if not isinstance(k, Integral) or k < 1:
        raise InputError(f"k must be a whole number from 1 up, not {k!r}")
    if rings is not None and (not isinstance(rings, Integral) or rings < 0):
        raise InputError(f"rings must be a whole number from 0 up, not {rings!r}")
    if rings is not None and exact:
        raise InputError("rings keeps to a few cells and exact scans them all: choose one")


def find_matches(
    context: Context,
    photo_map: PhotoMap,
    vector: Floats,
    query: Query,
    k: int,
    *,
    rings: int | None = None,
    exact: bool = False,
    where: Filter | None = None,
) -> list[Match]:
    among = context.catalogue.live_contents(where) if where else None
    wanted = min(k, len(photo_map)) + len(query.own)
    while True:
        found = nearest(photo_map, vector, wanted, rings=rings, exact=exact, among=among)
        is_all = len(found.contents) < wanted
        if query.content is not None:
            found = _with_first(found, query.content, photo_map)
        matches = to_matches(context, photo_map, found, own=query.own, where=where)
        # Files can leave the catalogue a moment before they leave the map.
        if len(matches) >= k or is_all:
            return matches[:k]
        wanted *= 2


def to_matches(
    context: Context,
    photo_map: PhotoMap,
    found: Nearest,
    *,
    own: frozenset[int] = frozenset(),
    where: Filter | None = None,
) -> list[Match]:
    """One match for each content that has a file to show, identical files folded into it."""
    showing = context.catalogue.photos_showing(found.contents)
    rings = np.minimum(photo_map.grid.rings_from(found.unit)[found.cells], 2)
    matches = []
    columns = (found.contents, found.distances, found.cells, rings)
    for content, distance, cell, ring in zip(*(column.tolist() for column in columns), strict=True):
        photos = [
            photo
            for photo in showing.get(content, ())
            if photo.id not in own and (not where or where.keeps(photo.path, photo.taken))
        ]
        if photos:
            first = photos[0]
            matches.append(
                Match(first.id, first.path, distance, cell, _RELATIONS[ring], len(photos) - 1)
            )
    return matches


def _with_first(found: Nearest, content: int, photo_map: PhotoMap) -> Nearest:
    """The same bytes come first, even where other pictures have the same vector."""
    cell = int(photo_map.cells_of(np.array([content]))[0])
    unit = found.unit if cell < 0 else cell
    others = found.contents != content
    return Nearest(
        np.concatenate([[content], found.contents[others]]),
        np.concatenate([np.zeros(1, np.float32), found.distances[others]]),
        np.concatenate([[unit], found.cells[others]]),
        unit,
    )
