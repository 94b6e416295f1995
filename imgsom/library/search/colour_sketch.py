"""Search by what a glance shows of a picture: its palette, or its layout.

A rough score of every picture makes a shortlist, and the full distance ranks that.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from imgsom.errors import LibraryError
from imgsom.features import Floats
from imgsom.features.palette import PALETTE_COLOURS, describe_palette
from imgsom.features.sketch import describe_layout, rough_layouts
from imgsom.images import unpack
from imgsom.library.maps.photo_map import PhotoMap
from imgsom.library.maps.scan_tables import Bytes, Table
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import Ids
from imgsom.library.storage.derived import derive, runs

STORE = "glances-1"
"""Raise the number whenever `_describe` changes."""
_RANKED_AT_ONCE = 256


@dataclass(frozen=True)
class Aspect:
    name: str
    part: slice
    """Its bytes in a stored glance."""
    condense: Callable[[Bytes], Bytes]
    """From rows of those bytes to the rows that the rough score reads."""

    def table(self, context: Context, photo_map: PhotoMap) -> Table:
        return Table(
            context,
            photo_map,
            f"{STORE}-{self.name}",
            lambda contents: self.condense(self._rows(context, contents)),
            partial(derive, context, STORE, _describe, stage="Noting colours and layouts"),
        )

    def distances(
        self, context: Context, measure: Callable[[Bytes], Floats], contents: Ids
    ) -> Floats:
        parts = [measure(self._rows(context, run)) for run in runs(contents, _RANKED_AT_ONCE)]
        return np.concatenate([np.empty(0, np.float32), *parts])

    def _rows(self, context: Context, contents: Ids) -> Bytes:
        rows = [row for row in context.storage.store(STORE).get(contents) if row]
        if len(rows) < len(contents):
            raise LibraryError("photos left the library during the search; try again")
        return np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), -1)[:, self.part]


PALETTE = Aspect("palette", slice(4 * PALETTE_COLOURS), lambda rows: rows)
LAYOUT = Aspect("layout", slice(4 * PALETTE_COLOURS, None), rough_layouts)


def _describe(packed: bytes) -> bytes:
    picture = unpack(packed, reduce=4)
    if max(picture.shape) < 48:
        picture = unpack(packed)
    return describe_palette(picture).tobytes() + describe_layout(picture).tobytes()
