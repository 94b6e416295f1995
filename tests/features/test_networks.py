"""siglip and dino on tiny models. test_real_models.py compares the real ones with transformers."""

import subprocess
import sys

import numpy as np
import pytest
from onnx import TensorProto
from PIL import Image

import imgsom
from imgsom.features import TextExtractor, get_extractor, siglip
from imgsom.features.models import runtime
from imgsom.features.models.graph import Graph, quantize
from tests.features.pictures import photo
from tests.features.tiny_models import WIDTH, use_tiny_model

SIGLIP = get_extractor("siglip")
PICTURES = [photo("coffee"), photo("coins")[:1, :1], photo("brick")[:256, :1], photo("rocket")] * 2


@pytest.fixture(scope="module", autouse=True)
def _tiny_models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    with pytest.MonkeyPatch.context() as monkeypatch:
        use_tiny_model(monkeypatch, folder, "siglip")
        use_tiny_model(monkeypatch, folder, "dino")
        yield


@pytest.mark.parametrize("extractor", [SIGLIP, SIGLIP.coarse, get_extractor("dino")])
def test_a_unit_vector_for_any_shape_whatever_else_is_in_the_batch(extractor):
    vectors = extractor.extract_batch(PICTURES)
    assert (vectors.shape, vectors.dtype) == ((len(PICTURES), WIDTH), np.float32)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(vectors, [extractor.extract(one) for one in PICTURES], atol=1e-5)
    assert vectors[0] @ vectors[3] < 0.9


def test_integers_and_the_coarse_pass_stay_near_float32():
    exact = runtime.Network(SIGLIP.model.prepare() / "image.onnx").vectors(PICTURES, SIGLIP.inputs)
    assert (SIGLIP.extract_batch(PICTURES) * exact).sum(axis=1).min() > 0.999
    assert SIGLIP.coarse.extract(PICTURES[0]) @ exact[0] > 0.99


@pytest.mark.parametrize("after_gelu", [False, True])
def test_one_huge_token_costs_the_others_no_precision(tmp_path, after_gelu):
    rng = np.random.default_rng(0)
    x, weight = rng.standard_normal((2, 128, 128), np.float32)
    x[0] *= 1000
    x[1] = 0
    x = x.clip(min=-0.17) if after_gelu else x
    graph = Graph(tmp_path / "layer.onnx", quantized=True)
    [output] = graph.large_linears("x", (weight, weight[0]), after_gelu=after_gelu)
    graph.save({"x": TensorProto.FLOAT}, output)
    found = runtime.Network(tmp_path / "layer.onnx").vectors(x, lambda x: {"x": x}, batch=128)
    expected = x @ weight.T + weight[0]
    assert ((found * expected).sum(axis=1) / np.linalg.norm(expected, axis=1)).min() > 0.9995


def test_no_pair_of_weights_can_saturate_16_bits():
    weight = np.random.default_rng(0).standard_normal((500, 64), np.float32)
    weight[:3] = [[1], [-1], [0]]
    integers, scales = quantize(weight)
    pairs = integers.astype(int).reshape(-1, 2)
    assert 255 * max(pairs.clip(min=0).sum(1).max(), -pairs.clip(max=0).sum(1).min()) < 2**15
    assert (np.abs(integers * scales[:, None] - weight) <= scales[:, None] * 0.501).all()


def test_words_ignore_case_and_spacing_and_take_any_script_and_length():
    texts = ["a dog", " A  Dog\n", "красный цветок", "犬 🐕", "{} \udcff", "night " * 500]
    vectors = SIGLIP.extract_texts(texts)
    assert isinstance(SIGLIP, TextExtractor) and vectors.shape == (len(texts), WIDTH)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(vectors[[0, 5]], SIGLIP.extract_texts(texts[1::4]), atol=1e-5)
    assert len(np.unique(vectors.round(3), axis=0)) == len(texts) - 1


@pytest.mark.parametrize("texts", ["dog", [], [" "], ["dog", None]])
def test_what_is_no_list_of_words_is_refused(texts):
    with pytest.raises(imgsom.InputError):
        SIGLIP.extract_texts(texts)


def test_a_vocabulary_is_stored_and_made_again_if_damaged(monkeypatch):
    expected = SIGLIP.extract_vocabulary(["dog", "beach"])
    [stored] = SIGLIP.model.prepare().glob("vocabulary-*")
    stored.write_bytes(stored.read_bytes()[:-40])
    np.testing.assert_array_equal(SIGLIP.extract_vocabulary(["dog", "beach"]), expected)
    np.testing.assert_array_equal(SIGLIP.extract_vocabulary(["beach", "dog"]), expected[::-1])
    monkeypatch.delattr(siglip, "network")
    np.testing.assert_array_equal(SIGLIP.extract_vocabulary(["dog", "beach"]), expected)


def test_a_converted_model_needs_no_converter_and_no_network_and_sends_no_telemetry(monkeypatch):
    SIGLIP.model.prepare()
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    code = (
        "import os, sys, imgsom.features\n"
        "def watch(event, about):\n"
        "    if event == 'import' and about[0] == 'onnxruntime':\n"
        "        print(os.environ['ORT_DISABLE_TELEMETRY'])\n"
        "    assert event not in ('socket.connect', 'socket.getaddrinfo')\n"
        "sys.addaudithook(watch)\n"
        "imgsom.features.get_extractor('siglip').extract_texts(['dog'])\n"
        "print(*{'onnx', 'safetensors', 'httpx2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["1"]


def test_a_gpu_that_fails_is_reported_and_the_processor_steps_in(tmp_path, monkeypatch):
    expected = SIGLIP.extract(PICTURES[0])
    use_tiny_model(monkeypatch, tmp_path)
    monkeypatch.setattr(runtime._runtime(), "get_available_providers", lambda: [runtime._CUDA])
    monkeypatch.setattr(runtime._runtime(), "preload_dlls", lambda: 1 / 0)
    with pytest.warns(UserWarning, match="without the GPU: division by zero"):
        np.testing.assert_array_equal(SIGLIP.extract(PICTURES[0]), expected)


def test_a_library_searches_with_it(tmp_path):
    (tmp_path / "photos").mkdir()
    for colour in ("red", "darkred", "blue", "green"):
        Image.new("RGB", (40, 30), colour).save(tmp_path / "photos" / f"{colour}.png")
    with imgsom.Library(tmp_path / "library", workers=1) as library:
        library.index(tmp_path / "photos", extractor="siglip")
        [match] = library.similar(tmp_path / "photos/red.png", k=1, extractor="siglip")
    assert match.path == str(tmp_path / "photos/darkred.png")
