"""Every kind of data that is derived from a photo. A new kind is one more entry here."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from imgsom import copies
from imgsom.errors import InputError
from imgsom.features import Extractor, Floats, checked_extract, checked_extract_batch, get_extractor
from imgsom.features.palette import describe_palette
from imgsom.features.sketch import describe_layout
from imgsom.images import Picture, pack, square, unpack, unpack_grey

PREVIEW_SIDE = 8
_SMALLEST_REDUCED = 48


@dataclass(frozen=True)
class Kind:
    family: str
    version: int | None = None
    """Raise it when `make` changes: the data is made again, and the old version is deleted."""
    stage: str = ""
    """What the user is told while it is made."""
    make: Callable[[bytes], bytes] | None = None
    """Of a stored JPEG. It runs in workers, so it must be importable, or a `partial` of such."""
    make_batch: Callable[[list[bytes]], list[bytes]] | None = None
    """In place of `make`, for a model that runs in this process."""
    travels: bool = False
    """Whether `make_batch` can also run in workers that are meant for models."""

    @property
    def name(self) -> str:
        return self.family if self.version is None else f"{self.family}-{self.version}"

    def of_black(self) -> bytes:
        """What is made of a black picture."""
        black = pack(np.zeros((PREVIEW_SIDE, PREVIEW_SIDE, 3), np.uint8))
        if self.make_batch:
            return self.make_batch([black])[0]
        assert self.make
        return self.make(black)


def preview_of(picture: Picture) -> bytes:
    """The central square as (8, 8, 3) bytes."""
    return square(picture, PREVIEW_SIDE).tobytes()


def _preview(packed: bytes) -> bytes:
    return preview_of(unpack(packed))


def _palette_and_layout(packed: bytes) -> bytes:
    picture = unpack(packed, reduce=4)
    if max(picture.shape) < _SMALLEST_REDUCED:
        picture = unpack(packed)
    return describe_palette(picture).tobytes() + describe_layout(picture).tobytes()


def _keypoints(packed: bytes) -> bytes:
    return copies.describe(unpack_grey(packed)).tobytes()


def _vector(packed: bytes, *, name: str) -> bytes:
    return checked_extract(get_extractor(name), unpack(packed)).tobytes()


def _vectors(extractor: Extractor, batch: list[bytes]) -> list[bytes]:
    return [row.tobytes() for row in checked_extract_batch(extractor, list(map(unpack, batch)))]


PICTURES = Kind("pictures", stage="Reading photos again")
"""A JPEG of at most 256 pixels, made from the original. The other kinds are made from it."""
PREVIEWS = Kind("previews", None, "Making previews", _preview)
COLOURS = Kind("colours", 1, "Noting colours and layouts", _palette_and_layout)
KEYPOINTS = Kind("signatures", copies.VERSION, "Preparing to compare photos", _keypoints)
"""One record of the type `copies.KEYPOINTS`."""
SCENES = Kind("scenes", copies.VERSION)
"""For each content, its inliers with lower ids. At key 0, the scenes that were found."""
FOCUS = Kind("focus", 1)
"""How well a shot of a series came out. Made from the original."""
QUALITY = Kind("quality", 2, "Judging sharpness and exposure")
"""What an audit measures of each picture. Made from the original."""
COMPARISONS = Kind("comparisons", copies.VERSION)
"""Whether two pictures are copies. Keyed by both their ids: see `PAIR_BASE`."""
PAIR_BASE = 2**32
"""The key of a pair is first * PAIR_BASE + second."""


ADDED = "added-"


class Added(Extractor):
    """Stands for vectors that were made elsewhere. Its map holds only the photos that have one."""

    summary = "Your own vectors"
    batched = True

    def __init__(self, name: str) -> None:
        self.name = name

    def extract(self, picture: Picture) -> Floats:
        raise InputError(f"only photos that were given a vector {self.name!r} can be searched with")


def vectors_of(extractor: Extractor) -> Kind:
    """Its raw descriptors, as float32."""
    if isinstance(extractor, Added):
        return Kind(ADDED + extractor.name)
    named = f"vectors-{extractor.name}", extractor.version
    stage = f"Describing photos with {extractor.name}"
    if extractor.batched:
        return Kind(
            *named, stage, make_batch=partial(_vectors, extractor), travels=extractor.travels
        )
    return Kind(*named, stage, partial(_vector, name=extractor.name))
