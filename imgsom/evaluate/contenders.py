"""Which extractors a comparison runs, and the vectors that it borrows from the user's library."""

import os
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import TypeGuard

import numpy as np

from imgsom.errors import ExtractorError, InputError
from imgsom.features import Extractor, Floats, checked_extract, extractor_names, get_extractor
from imgsom.library import Filter, Library

Lender = Library | str | os.PathLike[str]
"""A library, or its folder."""


@dataclass
class Contenders:
    names: list[str] = field(default_factory=list)
    """As the temporary library knows them."""
    added: dict[str, dict[str, Floats]] = field(default_factory=dict)
    """Vectors that were made elsewhere, by name and path."""

    def covers(self, path: str) -> bool:
        """Whether every contender has a vector for this photo."""
        return all(path in vectors for vectors in self.added.values())


def default_contenders(notes: list[str]) -> Contenders:
    """All that need no model: one is slow to run, and may have to be downloaded first."""
    chosen: list[str] = []
    with_model: list[str] = []
    for name in extractor_names():
        try:
            extractor = get_extractor(name)
        except ExtractorError as error:
            notes.append(f"Left out: {error}.")
            continue
        if extractor.available:
            (with_model if extractor.model or extractor.batched else chosen).append(name)
    if with_model:
        notes.append(f"Those that run a model are compared only if named: {', '.join(with_model)}.")
    return Contenders(chosen)


def named_contenders(
    named: Iterable[str | Extractor], scratch: Library, lender: Lender | None, root: str
) -> Contenders:
    """A name that no extractor has may be that of vectors in `lender`, for photos below `root`."""
    contenders = Contenders()
    for one in named.replace(";", ",").split(",") if isinstance(named, str) else named:
        name = one.strip().lower() if isinstance(one, str) else scratch.extractor(one).name
        if not name or name in contenders.names:
            continue
        contenders.names.append(name)
        if name not in scratch.extractors() and _exists(lender):
            contenders.added[name] = _borrow(lender, name, root)
        elif not (extractor := scratch.extractor(name)).available:
            # Its own error says what to install.
            checked_extract(extractor, np.zeros((8, 8, 3), np.uint8))
    if not contenders.names:
        raise InputError(f"name at least one extractor of {', '.join(extractor_names())}")
    return contenders


def _exists(lender: Lender | None) -> TypeGuard[Lender]:
    return isinstance(lender, Library) or (lender is not None and os.path.isdir(lender))


def _borrow(lender: Lender, name: str, root: str) -> dict[str, Floats]:
    opening = nullcontext(lender) if isinstance(lender, Library) else Library(lender, create=False)
    with opening as library:
        photo_map = library.map(name)
        photos = library.photos(Filter(root))
        vectors = photo_map.vectors_of(np.array([photo.content for photo in photos], np.int64))
    found = {
        photo.path: vector
        for photo, vector in zip(photos, vectors, strict=True)
        if not np.isnan(vector[0])
    }
    if not found:
        raise InputError(f"no photo below {root} has a vector {name!r}")
    return found
