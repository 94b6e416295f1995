"""Our graphs beside transformers. That needs torch and downloads, so .ci/neural runs these."""

import os

import numpy as np
import pytest
from PIL import Image

from imgsom.features import get_extractor
from imgsom.features.histograms import unit_length
from imgsom.features.models.model import CACHE_VARIABLE
from imgsom.features.models.runtime import Network
from imgsom.features.siglip import Tokenizer
from tests.features.pictures import PHOTOS, distances, photo, views

pytestmark = pytest.mark.skipif(
    not os.environ.get("IMGSOM_TEST_NEURAL"),
    reason="IMGSOM_TEST_NEURAL=1 runs the tests that need torch and download the models",
)

SIGLIP, DINO = get_extractor("siglip"), get_extractor("dino")
SQUARES = [np.asarray(Image.fromarray(photo(name)).resize((224, 224))) for name in PHOTOS[:4]]
TEXTS = ["Dog on a beach", "Füße im Meer", "夜の東京 🌃", "кот, 2 года!", "very long " * 50]


@pytest.fixture(scope="module", autouse=True)
def _converted_afresh(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path_factory.mktemp("models")))
        monkeypatch.delenv("HF_HUB_CACHE"), monkeypatch.delenv("HF_HUB_OFFLINE")
        for extractor in (SIGLIP, DINO):
            monkeypatch.delenv(extractor.model.variable, raising=False)
        yield


def theirs(loader, extractor):
    import transformers

    file = extractor.model.files[0]
    return getattr(transformers, loader).from_pretrained(file.repository, revision=file.revision)


def channels_first(pixels):
    import torch

    return torch.tensor(pixels.transpose(0, 3, 1, 2), dtype=torch.float32)


def pooled(output):
    return unit_length(output.pooler_output.detach().numpy())


@pytest.fixture(scope="module")
def siglip():
    return theirs("AutoModel", SIGLIP)


def test_dino_from_our_own_download_agrees(monkeypatch, tmp_path):
    pixels = (np.array(SQUARES) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    expected = pooled(theirs("AutoModel", DINO)(channels_first(pixels)))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    assert DINO.model.download_size == 88_249_960
    np.testing.assert_allclose(DINO.extract_batch(SQUARES), expected, atol=2e-5)


def test_dino_knows_the_same_thing_in_other_colours():
    originals = [next(views(name, 1)) for name in PHOTOS[:4]]
    recoloured = [next(views(name, 1, seed=1))[..., ::-1].copy() for name in PHOTOS[:4]]
    apart = distances(DINO.extract_batch(recoloured), DINO.extract_batch(originals))
    assert apart.argmin(axis=1).tolist() == [0, 1, 2, 3]


def test_siglips_image_tower_agrees(siglip):
    expected = pooled(siglip.vision_model(channels_first(np.array(SQUARES) / 127.5 - 1)))
    exact = Network(SIGLIP.model.prepare() / "image.onnx").vectors(SQUARES, SIGLIP.inputs)
    np.testing.assert_allclose(exact, expected, atol=2e-5)
    assert (SIGLIP.extract_batch(SQUARES) * expected).sum(axis=1).min() > 0.99
    assert (SIGLIP.coarse.extract_batch(SQUARES) * expected).sum(axis=1).min() > 0.75


def test_siglips_tokenizer_and_text_tower_agree(siglip):
    lower = [text.lower().strip() for text in TEXTS]
    settings = {"padding": "max_length", "max_length": 64, "truncation": True}
    ids = theirs("AutoTokenizer", SIGLIP)(lower, return_tensors="pt", **settings).input_ids
    assert list(map(Tokenizer(SIGLIP.model.prepare()).ids, TEXTS)) == ids.tolist()
    assert (SIGLIP.extract_texts(TEXTS) * pooled(siglip.text_model(ids))).sum(axis=1).min() > 0.995


@pytest.mark.usefixtures("siglip")  # whose download serves ours too
def test_words_find_their_photos_or_nothing():
    words = SIGLIP.extract_texts(["astronaut", "Katze", "una taza de café", "rocket", "giraffe"])
    final, coarse = (words @ one.extract_batch(SQUARES).T for one in (SIGLIP, SIGLIP.coarse))
    assert final[:4].argmax(axis=1).tolist() == coarse[:4].argmax(axis=1).tolist() == [0, 1, 2, 3]
    assert (final.max(axis=1) >= SIGLIP.least_similarity).tolist() == [True] * 4 + [False]
