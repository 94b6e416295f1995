"""The DINOv2-small vision transformer (Oquab et al., 2023)."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from imgsom.features.base import Extractor, Floats, Picture
from imgsom.features.models.download import HubFile
from imgsom.features.models.model import Model
from imgsom.features.models.runtime import network, patches_of
from imgsom.features.resizing import resized

_SIDE = 224
_PATCH = 14
# The model was trained on pixels standardised by ImageNet's statistics.
_MEAN = np.array([0.485, 0.456, 0.406], dtype=np.float32) * 255
_DEVIATION = np.array([0.229, 0.224, 0.225], dtype=np.float32) * 255
_WEIGHTS = HubFile(
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "model.safetensors",
    88_249_960,
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
)


def _convert(sources: Mapping[str, Path], folder: Path) -> Sequence[Callable[[], object]]:
    from imgsom.features.models import convert

    return convert.dino(sources, folder, grid=_SIDE // _PATCH)


class Dino(Extractor):
    """The class token, at length 1, of the whole picture squeezed to 224 x 224."""

    name = "dino"
    summary = "The same thing rather than the same look; needs an 88 MB model"
    batched = True
    model: Model = Model("dino", 1, [_WEIGHTS], 100_000_000, _convert)

    def extract(self, picture: Picture) -> Floats:
        return np.asarray(self.extract_batch([picture])[0])

    def extract_batch(self, pictures: Sequence[Picture]) -> Floats:
        graph = self.model.prepare() / "image.onnx"
        return network(graph, for_gpu=graph).vectors(pictures, _inputs)


def _inputs(pictures: Sequence[Picture]) -> dict[str, np.ndarray]:
    squares = np.array([resized(picture, (_SIDE, _SIDE)) for picture in pictures])
    return {"patches": patches_of((squares - _MEAN) / _DEVIATION, _PATCH)}
