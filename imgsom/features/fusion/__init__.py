"""The default extractor: colour, texture and layout in one vector, tuned to the collection."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from imgsom.features.base import Extractor, Floats, Learned, Picture
from imgsom.features.fusion import colour, covariance, texture, transform
from imgsom.features.fusion.planes import Planes, planes_of
from imgsom.threads import single_blas_thread


class _Block(NamedTuple):
    describe: Callable[[Planes], Floats]
    size: int
    #: The block's total variance among ordinary photos.
    variance: float
    #: Its share of the descriptor's variance. Scores barely move when one is halved or doubled.
    share: float
    #: For the balance between colour and structure; an array says it of each entry.
    is_colour: bool = False
    is_structure: bool | np.ndarray = True


_BLOCKS = [
    _Block(covariance.covariance, covariance.SIZE, 10, 0.55, is_structure=covariance.STRUCTURE),
    _Block(colour.colours, colour.SIZE, 0.8, 0.11, is_colour=True, is_structure=False),
    _Block(texture.fine_shapes, texture.SHAPES_SIZE, 0.017, 0.12),
    _Block(texture.coarse_shapes, texture.SHAPES_SIZE, 0.03, 0.08),
    _Block(texture.patterns, texture.PATTERNS_SIZE, 0.027, 0.10),
    _Block(texture.layout, texture.LAYOUT_SIZE, 0.052, 0.02),
]
_SCALES = np.concatenate([np.full(b.size, (b.share / b.variance) ** 0.5) for b in _BLOCKS])
_COLOUR = np.concatenate([np.full(b.size, b.is_colour) for b in _BLOCKS])
_STRUCTURE = np.concatenate([np.full(b.size, b.is_structure) for b in _BLOCKS])
# Shares of the variance among ordinary photos.
_COLOUR_SHARE, _STRUCTURE_SHARE = 0.11, 0.56


class Fusion(Extractor):
    """Six blocks of local statistics, and a transform learned from the collection."""

    name = "fusion"
    version = 4
    summary = "Colour, texture and layout together, tuned to your photos; knows no objects"

    def extract(self, picture: Picture) -> Floats:
        planes = planes_of(picture)
        # On a busy machine, threads that wait for each other make this twenty times slower.
        with single_blas_thread():
            joined = np.concatenate([block.describe(planes) for block in _BLOCKS])
        return np.asarray(joined * _SCALES, dtype=np.float32)

    def learn(self, raw: Floats) -> dict[str, np.ndarray]:
        return transform.learn(raw)

    def project(self, raw: Floats, learned: Learned) -> Floats:
        return transform.project(raw, learned)

    def colour_and_structure(self, raw: Floats, learned: Learned) -> tuple[Floats, Floats]:
        return (
            raw[:, _COLOUR] / np.float32(_COLOUR_SHARE**0.5),
            raw[:, _STRUCTURE] / np.float32(_STRUCTURE_SHARE**0.5),
        )
