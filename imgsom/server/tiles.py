"""The map's tiles. At zoom z a slot is 2**z CSS pixels wide, and a tile always 256."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal, cast

import cv2
import numpy as np

from imgsom.images import LONGEST_SIDE, Picture, pack, square, unpack
from imgsom.images.picture import to_jpeg
from imgsom.library import EMPTY, PREVIEW_SIDE, Library, Photo
from imgsom.server.background.mosaics import Mosaic
from imgsom.server.cache import Cache
from imgsom.server.http.limits import MEBIBYTE

Theme = Literal["light", "dark"]

TILE_SIDE = 256
DEEPEST_ZOOM = 10
FIRST_ZOOM_OF_ORIGINALS = 8
_BACKGROUNDS: dict[Theme, int] = {"light": 240, "dark": 16}  # the page's --stage
_LONGEST_READ = 4096
_FEW_SLOTS = 4000
_SLOTS_WORTH_A_FILE = 8000
_FIRST_ZOOM_WITH_GAPS = 6
_PIXELS_OF_AN_OVERVIEW = 4_200_000


@dataclass(frozen=True)
class Tile:
    jpeg: bytes
    is_best: bool
    """False if a stored picture stands in for an original that is out of reach."""


class Tiles:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._tiles = Cache[Tile](64 * MEBIBYTE, lambda t: len(t.jpeg) if t.is_best else None)
        self._overviews = Cache[Picture](24 * MEBIBYTE, lambda picture: picture.nbytes)
        self._squares = Cache[tuple[Picture, bool]](
            96 * MEBIBYTE, lambda found: found[0].nbytes if found[1] else None
        )

    def get(self, mosaic: Mosaic, zoom: int, x: int, y: int, theme: Theme) -> Tile:
        key = mosaic.version, zoom, x, y, theme
        draw = partial(self._draw, mosaic, zoom, x, y, _BACKGROUNDS[theme])
        across = TILE_SIDE >> zoom
        if mosaic.slots[y * across :, x * across :][:across, :across].size >= _SLOTS_WORTH_A_FILE:
            draw = partial(self._from_disk, mosaic, f"{zoom}-{x}-{y}-{theme}", draw)
        return self._tiles.get(key, draw)

    def _from_disk(self, mosaic: Mosaic, name: str, draw: Callable[[], Tile]) -> Tile:
        """The coarsest tiles read a preview of every photo, so they outlast the server."""
        kept = self._library.kept_tile(mosaic.extractor, mosaic.version, name, lambda: draw().jpeg)
        return Tile(kept, is_best=True)

    def _draw(self, mosaic: Mosaic, zoom: int, x: int, y: int, grey: int) -> Tile:
        # Twice the pixels keep a tile sharp on a dense screen and between two zoom levels. They
        # cost little where the pictures are few, or have to be decoded anyway.
        density = 2 if 2**zoom > PREVIEW_SIDE or mosaic.slots.size <= _FEW_SLOTS else 1
        side, pixels = density * 2**zoom, density * TILE_SIDE
        top, left = y * pixels, x * pixels
        count = max(1, pixels // side)
        inside = mosaic.slots[top // side :, left // side :][:count, :count]
        slots = np.full((count, count), EMPTY)
        slots[: inside.shape[0], : inside.shape[1]] = inside
        is_best = True
        if side <= PREVIEW_SIDE and mosaic.slots.size * side**2 <= _PIXELS_OF_AN_OVERVIEW:
            part = self._overview(mosaic, side, grey)[top:, left:][:pixels, :pixels]
            picture = np.full((pixels, pixels, 3), grey, np.uint8)
            picture[: part.shape[0], : part.shape[1]] = part
        elif zoom < FIRST_ZOOM_OF_ORIGINALS:
            picture = self._library.draw(slots, side, background=(grey, grey, grey))
        else:
            picture = np.full((pixels, pixels, 3), grey, np.uint8)
            for photo in self._library.photos_showing(slots.ravel()):
                whole, is_best = self._sharp_square(photo, side)
                picture[:] = whole[top % side :, left % side :][:pixels, :pixels]
        if zoom >= _FIRST_ZOOM_WITH_GAPS:
            gap = side // 64
            picture[(top + np.arange(pixels)) % side >= side - gap] = grey
            picture[:, (left + np.arange(pixels)) % side >= side - gap] = grey
        return Tile(_packed(picture, side), is_best)

    def _overview(self, mosaic: Mosaic, side: int, grey: int) -> Picture:
        """Much of it is on the screen, and it is drawn far faster whole than tile by tile."""
        draw = partial(self._library.draw, mosaic.slots, side, background=(grey, grey, grey))
        return self._overviews.get((mosaic.version, side, grey), draw)

    def _sharp_square(self, photo: Photo, side: int) -> tuple[Picture, bool]:
        def make() -> tuple[Picture, bool]:
            shorter, longer = sorted((photo.width, photo.height))
            stored, original = self._library.thumbnail(photo), None
            if longer > LONGEST_SIDE:
                original = self._library.view(photo, min(side * longer // shorter, _LONGEST_READ))
            picture = unpack(original or stored)
            kept = square(picture, min(side, *picture.shape[:2]))
            enlarged = cv2.resize(kept, (side, side), interpolation=cv2.INTER_CUBIC)
            return cast(Picture, enlarged), original is not None or longer <= LONGEST_SIDE

        return self._squares.get((photo.content, side), make)


def _packed(picture: Picture, side: int) -> bytes:
    if side > PREVIEW_SIDE:
        return pack(picture)
    # Halved colour would smear photos that are a few pixels wide into each other.
    return to_jpeg(picture, 92, full_colour=True)
