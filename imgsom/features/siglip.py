"""SigLIP 2 (Tschannen et al., 2025): pictures and words as unit vectors in one space."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import numpy as np

from imgsom.errors import InputError
from imgsom.features.base import Extractor, Floats, Picture, TextExtractor
from imgsom.features.models.download import HubFile
from imgsom.features.models.model import Model
from imgsom.features.models.runtime import network, patches_of
from imgsom.features.resizing import resized

_PATCH = 16
_GRID = 14
_TEXT_LENGTH = 64
_TEXTS_AT_ONCE = 4
_hub_file = partial(
    HubFile, "google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
)
_FILES = [
    _hub_file(
        "model.safetensors",
        1_500_800_904,
        "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
    ),
    _hub_file(
        "tokenizer.model",
        4_241_003,
        "61a7b147390c64585d6c3543dd6fc636906c9af3865a5548f27f31aee1d4c8e2",
    ),
]


def _convert(sources: Mapping[str, Path], folder: Path) -> Sequence[Callable[[], object]]:
    from imgsom.features.models import convert

    return convert.siglip(sources, folder)


class _ImageTower(Extractor):
    """The whole picture, squeezed to one patch for each of `rows` and `columns` of the grid."""

    batched = travels = True
    model: Model = Model("siglip", 1, _FILES, 1_000_000_000, _convert)
    rows: Sequence[int] = range(_GRID)
    columns: Sequence[int] = range(_GRID)
    _at_once = 1

    def extract(self, picture: Picture) -> Floats:
        return np.asarray(self.extract_batch([picture])[0])

    def extract_batch(self, pictures: Sequence[Picture]) -> Floats:
        folder = self.model.prepare()
        tower = network(folder / "image-int8.onnx", for_gpu=folder / "image.onnx")
        return tower.vectors(pictures, self.inputs, batch=self._at_once)

    def inputs(self, pictures: Sequence[Picture]) -> dict[str, np.ndarray]:
        """What the image graphs take."""
        shape = len(self.rows) * _PATCH, len(self.columns) * _PATCH
        pixels = np.array([resized(picture, shape) for picture in pictures])
        places = np.add.outer(np.array(self.rows, np.int64) * _GRID, self.columns)
        patches = patches_of(pixels, _PATCH) / np.float32(127.5) - 1
        return {"patches": patches, "places": places.ravel()}


class _Coarse(_ImageTower):
    name = "siglip-coarse"
    # The choice matters: the ends of rows 2, 3 and 10 have outsize position embeddings, and an
    # even spacing that misses them gives noise. These came out nearest to the full vectors.
    rows = (0, 2, 3, 4, 10, 11, 13)
    columns = (0, 1, 3, 4, 9, 10, 12, 13)
    _at_once = 4


class Siglip(_ImageTower, TextExtractor):
    name = "siglip"
    summary = "What the picture shows, and search by words; needs a 1.5 GB model"
    coarse = _Coarse()
    least_similarity = 0.095

    def extract_texts(self, texts: Sequence[str]) -> Floats:
        if isinstance(texts, str) or not len(texts):
            raise InputError("the texts must be a list of one or more strings")
        if not all(isinstance(text, str) and text.strip() for text in texts):
            raise InputError("give some words to search for")
        folder = self.model.prepare()
        tower = network(folder / "text-int8.onnx")
        return tower.vectors(texts, _tokenizer(folder).inputs, batch=_TEXTS_AT_ONCE)

    def extract_vocabulary(self, texts: Sequence[str]) -> Floats:
        key = hashlib.sha256(json.dumps([self.version, *texts]).encode()).hexdigest()
        path = self.model.prepare() / f"vocabulary-{key[:16]}.npz"
        # A zip file has a checksum, so one that is damaged or half written is made again.
        with suppress(Exception), path.open("rb") as file:
            return np.asarray(np.load(file)["vectors"])
        vectors = self.extract_texts(texts)
        with suppress(OSError):  # a read-only model still works
            np.savez(path, vectors=vectors)
        return vectors


class Tokenizer:
    def __init__(self, folder: Path) -> None:
        from sentencepiece import SentencePieceProcessor

        self._pieces = SentencePieceProcessor(model_proto=(folder / "tokenizer.model").read_bytes())
        self._table = np.load(folder / "tokens.npy", mmap_mode="r")

    def ids(self, text: str) -> list[int]:
        """As in training: in lower case, with an end mark, cut or padded to 64 tokens."""
        # Arguments in another encoding than UTF-8 reach Python with lone surrogates.
        plain = " ".join(text.lower().split()).encode(errors="replace").decode()
        ids = [*self._pieces.encode(plain)[: _TEXT_LENGTH - 1], self._pieces.eos_id()]
        return ids + [self._pieces.pad_id()] * (_TEXT_LENGTH - len(ids))

    def inputs(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        return {"tokens": self._table[list(map(self.ids, texts))].astype(np.float32)}


_tokenizer = cache(Tokenizer)
