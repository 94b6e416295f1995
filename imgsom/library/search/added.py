"""Taking in vectors that were made elsewhere."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from imgsom.errors import InputError, NotFoundError
from imgsom.features import Floats
from imgsom.library.maps.publish import Maps
from imgsom.library.search.query import Named, photo_named
from imgsom.library.storage.context import Context
from imgsom.library.storage.kinds import Added, vectors_of

MOST_DIMENSIONS = 65_536
_NAME = re.compile(r"[a-z0-9][a-z0-9_.-]{0,59}")
_MOST_NAMED = 5


def add_vectors(
    context: Context, maps: Maps, name: str, photos: Iterable[Named], vectors: Any
) -> int:
    """All or nothing. Returns how many pictures have such a vector afterwards."""
    extractor = _named(context, name)
    if isinstance(photos, str | os.PathLike):
        raise InputError("give a list of paths, one for each vector")
    listed = list(photos)
    table = _checked(vectors, listed)
    with context.changing_photos():
        rows = dict(zip(_contents(context, listed), table, strict=True))
        store = context.derived.store(vectors_of(extractor))
        others = np.setdiff1d(store.keys(), list(rows))
        if (kept := next(iter(store.get(others[:1])), None)) and len(kept) != table[0].nbytes:
            raise InputError(
                f"these vectors have {table.shape[1]:,} numbers, and those that {name!r} has"
                f" already {len(kept) // 4:,}; choose another name, or remove those first"
            )
        with maps.dropping(extractor.name):
            store.put((content, row.tobytes()) for content, row in rows.items())
    return len(others) + len(rows)


def remove_vectors(context: Context, maps: Maps, name: str) -> None:
    if not isinstance(extractor := context.extractors.get(name), Added):
        raise InputError(f"{name!r} is an extractor; only vectors that were added can be removed")
    with context.changing_photos(), maps.dropping(extractor.name), context.storage.writing():
        context.derived.store(vectors_of(extractor)).delete()


def _named(context: Context, name: str) -> Added:
    key = name.strip().lower() if isinstance(name, str) else ""
    if not _NAME.fullmatch(key):
        raise InputError(f"name the vectors with up to 60 letters, digits, - _ or ., not {name!r}")
    if key in context.extractors.names() and key not in context.extractors.added():
        raise InputError(f"{key!r} is an extractor's name; choose another")
    return Added(key)


def _checked(vectors: Any, photos: list[Named]) -> Floats:
    if isinstance(vectors, list | tuple):
        lengths = [np.size(vector) for vector in vectors]
        if odd := [row for row, length in enumerate(lengths) if length != lengths[0]]:
            raise InputError(
                f"vector {odd[0]:,}{_of(photos, odd[0])} has {lengths[odd[0]]:,} numbers,"
                f" and the first has {lengths[0]:,}"
            )
    try:
        with np.errstate(over="ignore"):
            table = np.asarray(vectors).astype(np.float32, casting="same_kind", copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"the vectors must be a table of real numbers: {error}") from error
    if table.ndim != 2 or not len(table) or not 0 < table.shape[1] <= MOST_DIMENSIONS:
        raise InputError(
            f"the vectors must have a row for each path, of up to {MOST_DIMENSIONS:,} numbers;"
            f" their shape is {table.shape}"
        )
    if len(table) != len(photos):
        raise InputError(f"there are {len(table):,} vectors for {len(photos):,} paths")
    if bad := np.flatnonzero(~np.isfinite(table).all(axis=1)).tolist():
        rows = [f"{row:,}{_of(photos, row)}" for row in bad[:_MOST_NAMED]]
        raise InputError(f"there is NaN or infinity in vector {_listed(rows, len(bad))}")
    return table


def _contents(context: Context, photos: list[Named]) -> list[int]:
    """A relative path may also start at one of the library's folders, or just above it."""
    roots = [os.fsdecode(root.path) for root in context.catalogue.roots()]
    starts = list(dict.fromkeys([*roots, *map(os.path.dirname, roots)]))

    def contents_at(paths: Iterable[Named]) -> set[int]:
        found = set()
        for path in paths:
            with suppress(NotFoundError):
                found.add(photo_named(context, path).content)
        return found

    contents: list[int] = []
    unknown: list[str] = []
    for done, one in enumerate(photos):
        context.progress("Finding the photos", done, len(photos))
        found = contents_at([one])
        if not found and isinstance(one, str | os.PathLike):
            relative = os.fspath(one).replace("\\", "/")
            found = contents_at(os.path.join(start, relative) for start in starts)
        if len(found) > 1:
            raise InputError(f"{one} is in several of the library's folders; give whole paths")
        contents += found
        unknown += [] if found else [str(one)]
    if unknown:
        raise NotFoundError(
            f"the library has no photo at {_listed(unknown[:_MOST_NAMED], len(unknown))};"
            " index the photos first, with: imgsom index FOLDER"
        )
    return contents


def _of(photos: list[Named], row: int) -> str:
    return f" ({photos[row]})" if row < len(photos) else ""


def _listed(some: list[str], count: int) -> str:
    return ", ".join(some) + (f" and {count - len(some):,} more" if count > len(some) else "")
