"""Reading the picture that a user points at."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple, TypeAlias, cast

import numpy as np
from PIL import ExifTags, Image

from imgsom.errors import ImageError, InputError, NotFoundError
from imgsom.features import Extractor, Floats, checked_extract, checked_project
from imgsom.images import Picture, pack, read_file, read_stream, render, shrink, unpack
from imgsom.library.filters import Filter, folded
from imgsom.library.maps.photo_map import PhotoMap
from imgsom.library.results import Match, Photo
from imgsom.library.storage.catalogue import Stamp, stamp_of
from imgsom.library.storage.context import Context
from imgsom.library.storage.derived import uneven_lengths
from imgsom.library.storage.originals import digest_of, is_placeholder, is_same_entry, typed_path

_LARGEST_ID = 2**63 - 1

Region: TypeAlias = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the upright picture's sides."""


@dataclass(frozen=True)
class Query:
    content: int | None = None
    """Set if the library has these very bytes; otherwise `packed` is."""
    packed: bytes | None = None
    own: frozenset[int] = frozenset()
    """The ids of the query's own file, to be left out of its results."""
    part_of: "tuple[Query, Region] | None" = None
    """If it was cut from a picture: that, and where."""

    def part(self, region: Region, packed: bytes) -> "Query":
        return Query(packed=packed, own=self.own, part_of=(self, region))

    def picture(self, context: Context) -> Picture:
        """As the library stores it, or would."""
        if self.content is None:
            assert self.packed is not None
            return unpack(self.packed)
        return unpack(context.derived.picture(self.content))

    def vector(self, context: Context, extractor: Extractor, photo_map: PhotoMap) -> Floats:
        if self.content is not None:
            stored = photo_map.vectors_of(np.array([self.content]))
            if not np.isnan(stored[0, 0]):
                return stored.ravel()
        raw = checked_extract(extractor, self.picture(context))
        vector = checked_project(extractor, raw[None], photo_map.learned).ravel()
        if len(vector) != photo_map.weights.shape[1]:
            raise uneven_lengths(extractor.name)
        return vector


Source: TypeAlias = (
    str | os.PathLike[str] | int | BinaryIO | Picture | Image.Image | Photo | Match | Query
)
"""A file's path, a photo's id, an open file, a uint8 (h, w, 3) picture, a Pillow image, a photo or
match, or a picture already read."""
Named: TypeAlias = int | str | os.PathLike[str] | Photo | Match
"""A photo of the library, or a folder of them."""


def find_photo(context: Context, id: int) -> Photo:
    photos = context.catalogue.photos([id]) if 0 < id <= _LARGEST_ID else []
    if not photos:
        raise NotFoundError(f"the library has no photo with the id {id}")
    return photos[0]


def photo_named(context: Context, named: Named) -> Photo:
    """The one with this id or path."""
    if not isinstance(named, str | os.PathLike):
        return find_photo(context, *ids_of(context, [named]))
    if (found := _file_named(context, typed_path(named))) is None:
        raise NotFoundError(f"the library has no photo at {named}")
    return find_photo(context, found[0])


def plain_source(source: Source) -> str | os.PathLike[str] | int | BinaryIO | Picture | Query:
    """A Pillow image as a file, to be turned and coloured as files are; a match as an id."""
    if isinstance(source, Image.Image):
        file, kept = io.BytesIO(), Image.Exif()
        kept[ExifTags.Base.Orientation] = source.getexif().get(ExifTags.Base.Orientation, 1)
        image = source.convert("RGBA") if source.mode == "P" else source.copy()
        try:
            image.save(file, "TIFF", compression="raw", exif=kept)
        except (OSError, ValueError) as error:
            raise ImageError(f"cannot read this image: {error}") from error
        file.seek(0)
        return file
    return source.id if isinstance(source, Photo | Match) else source


class File(NamedTuple):
    """A file that the user points at."""

    name: str
    own: frozenset[int]
    content: int | None
    """Set if the library has its bytes."""
    data: bytes | None = None
    """None if the catalogue made reading it needless."""


def read_query(context: Context, source: Source) -> Query:
    source = plain_source(source)
    if isinstance(source, Query):
        return source
    if isinstance(source, np.ndarray):
        if source.dtype != np.uint8 or source.shape[2:] != (3,) or not source.size:
            raise InputError("a picture must be a uint8 array of shape (height, width, 3)")
        return Query(packed=pack(shrink(np.ascontiguousarray(source))))
    with naming(source):
        name, own, content, data = file_of(context, source)
        if content is not None:
            return Query(content, own=own)
        assert data is not None
        return Query(packed=context.pools.decode_query(render, (data, name)), own=own)


def file_of(context: Context, source: str | os.PathLike[str] | int | BinaryIO) -> File:
    if isinstance(source, int | np.integer):
        photo = find_photo(context, int(source))
        return File(photo.path, frozenset([photo.id]), photo.content)
    if isinstance(source, str | bytes | os.PathLike):
        return _from_path(context, typed_path(os.fsdecode(source)))
    if not hasattr(source, "read"):
        raise InputError(
            f"a picture is a path, an id, an open file, an array or an image; not {source!r}"
        )
    return _from_bytes(context, read_stream(source), str(getattr(source, "name", "")), frozenset())


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Say which file could not be read, if `source` is a path."""
    try:
        yield
    except ImageError as error:
        if not isinstance(source, str | bytes | os.PathLike):
            raise
        raise ImageError(f"{typed_path(os.fsdecode(source))}: {error}") from error


def ids_of(context: Context, named: Named | Iterable[Named]) -> list[int]:
    """Of photos that are given by id, by path, or by the path of a folder above them."""
    ids: list[int] = []
    is_one = isinstance(named, str) or not isinstance(named, Iterable)
    for one in cast(Iterable[Named], [named] if is_one else named):
        if isinstance(one, str | os.PathLike):
            ids += _ids_at(context, typed_path(one))
        elif isinstance(id := getattr(one, "id", one), int | np.integer) and 0 < id <= _LARGEST_ID:
            ids.append(int(id))
        else:
            raise NotFoundError(f"the library has no photo with the id {one!r}")
    return ids


def _ids_at(context: Context, path: str) -> list[int]:
    if (found := _file_named(context, path)) is not None:
        return [found[0]]
    if context.query.folders_named(path) is None:
        hint = "; add its folder with: imgsom index" if os.path.exists(path) else ""
        raise NotFoundError(f"the library has no photo at {path}{hint}")
    return list(context.query.passing(Filter(path)).files.tolist())


def _file_named(context: Context, name: str) -> tuple[int, int, Stamp] | None:
    """Id, content and stamp of the catalogued file at a path, however that is spelt."""
    path = os.path.abspath(name)
    folder, file_name = os.path.split(path)
    spellings = path, os.path.join(os.path.realpath(folder), file_name), os.path.realpath(path)
    catalogue = context.catalogue
    exact = (catalogue.file_at(os.fsencode(one)) for one in dict.fromkeys(spellings))
    if (found := next(filter(None, exact), None)) is not None:
        return found
    # In another letter case or Unicode form, which macOS takes for the same.
    for other in catalogue.paths_named(file_name):
        if any(folded(one) == folded(other) and is_same_entry(one, other) for one in spellings):
            return catalogue.file_at(os.fsencode(other))
    return None


def _from_path(context: Context, name: str) -> File:
    if (found := _file_named(context, name)) is None:
        return _from_bytes(context, read_file(name), name, frozenset())
    id, content, stamp = found
    try:
        status = os.stat(name)
        has_changed = stamp_of(status) != stamp and not is_placeholder(status)
    except OSError:
        has_changed = False  # its drive is unplugged, and the stored picture serves
    if has_changed:
        return _from_bytes(context, read_file(name), name, frozenset([id]))
    return File(name, frozenset([id]), content)


def _from_bytes(context: Context, data: bytes, name: str, own: frozenset[int]) -> File:
    content = context.catalogue.content_with(digest_of(data))
    is_shown = content is not None and context.catalogue.photos_showing([content])
    return File(name, own, content if is_shown else None, data)
