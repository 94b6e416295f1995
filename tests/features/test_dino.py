"""dino on the real model. That needs torch and a download, so .ci/neural runs these."""

import json
import os
import shutil
import socket
import sys

import numpy as np
import pytest
from PIL import Image

import imgsom
from imgsom.features import dino, get_extractor
from tests.features.pictures import PHOTOS, distances, photo, views

real_model = pytest.mark.skipif(
    not os.environ.get("IMGSOM_TEST_NEURAL"),
    reason="IMGSOM_TEST_NEURAL=1 runs the tests that need torch and download the model",
)


@pytest.fixture(autouse=True)
def _no_folder_of_the_users(monkeypatch):
    monkeypatch.delenv(dino.FOLDER_VARIABLE, raising=False)


@pytest.fixture(scope="module")
def model_folder():
    return dino._downloaded_folder()


def test_without_the_extra_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert not dino.Dino().available
    with pytest.raises(imgsom.ExtractorError, match="uv sync --extra neural"):
        dino.Dino().extract(photo("coins"))


@real_model
def test_it_agrees_with_the_model_on_plainly_prepared_pixels(model_folder):
    import torch
    from transformers import AutoModel

    settings = json.loads((model_folder / "config.json").read_text())
    square = Image.fromarray(photo("chelsea")).resize((224, 224), Image.Resampling.BOX)
    pixels = (np.asarray(square) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    with torch.no_grad():
        batch = torch.tensor(pixels.transpose(2, 0, 1)[None], dtype=torch.float32)
        token = AutoModel.from_pretrained(model_folder)(batch).last_hidden_state[0, 0].numpy()
    vector = imgsom.extract(np.asarray(square), "dino")
    assert vector.shape == (settings["hidden_size"],)
    np.testing.assert_allclose(vector, token / np.linalg.norm(token), atol=1e-3)


@real_model
def test_it_knows_the_same_thing_in_other_colours():
    extractor = get_extractor("dino")
    originals = [next(views(name, 1)) for name in PHOTOS[:4]]
    recoloured = [next(views(name, 1, seed=1))[..., ::-1].copy() for name in PHOTOS[:4]]
    apart = distances(extractor.extract_batch(recoloured), extractor.extract_batch(originals))
    assert apart.argmin(axis=1).tolist() == [0, 1, 2, 3]


@real_model
def test_batches_of_any_shapes_equal_single_pictures(monkeypatch):
    monkeypatch.setattr(dino, "_BATCH", 2)
    pictures = [photo("coffee"), photo("coins")[:1, :1], photo("brick")[:256, :1]]
    singly = [imgsom.extract(picture, "dino") for picture in pictures]
    np.testing.assert_allclose(get_extractor("dino").extract_batch(pictures), singly, atol=1e-3)


@real_model
def test_a_cached_or_local_model_needs_no_network(model_folder, tmp_path, monkeypatch):
    expected = imgsom.extract(photo("coins"), "dino")
    calls = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: calls.append(address))
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: calls.append(address))
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *a, **_: calls.append(a))
    np.testing.assert_allclose(dino.Dino().extract(photo("coins")), expected, atol=1e-5)

    monkeypatch.setenv(dino.FOLDER_VARIABLE, str(shutil.copytree(model_folder, tmp_path / "m")))
    monkeypatch.delattr(dino, "_downloaded_folder")
    np.testing.assert_allclose(dino.Dino().extract(photo("coins")), expected, atol=1e-5)
    assert calls == []


@real_model
def test_it_loads_quietly_and_leaves_the_programs_settings(model_folder, monkeypatch, capfd):
    from huggingface_hub import constants
    from transformers.utils import logging

    def download(*_, **__):
        assert constants.HF_HUB_DISABLE_TELEMETRY
        return model_folder

    monkeypatch.delenv("HF_HUB_DISABLE_TELEMETRY", raising=False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", False)
    monkeypatch.setattr(logging, "_tqdm_active", True)
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    dino.Dino().extract(photo("coins"))
    assert capfd.readouterr().err == ""
    assert not constants.HF_HUB_DISABLE_TELEMETRY
    assert "HF_HUB_DISABLE_TELEMETRY" not in os.environ
    assert logging.is_progress_bar_enabled()
    assert logging.set_tqdm_hook(None) is None


@real_model
def test_a_failed_download_says_what_to_do(monkeypatch):
    def fail(*_, **__):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr("huggingface_hub.snapshot_download", fail)
    with pytest.raises(imgsom.ExtractorError, match=r"cannot download .* IMGSOM_DINO_MODEL"):
        dino.Dino().extract(photo("coins"))


@real_model
def test_a_wrong_folder_is_refused(model_folder, tmp_path, monkeypatch):
    def refused(message):
        with pytest.raises(imgsom.ExtractorError, match=message):
            dino.Dino().extract(photo("coins"))

    monkeypatch.setenv(dino.FOLDER_VARIABLE, str(tmp_path))
    refused("lacks config.json and model.safetensors")
    settings = json.loads((model_folder / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps({**settings, "num_hidden_layers": 13}))
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    refused("cannot load the model")
    shutil.copy(model_folder / "model.safetensors", tmp_path)
    refused("is not facebook/dinov2-small")


@real_model
def test_it_searches_and_compares_like_any_other(tmp_path):
    from imgsom.evaluate import compare

    for name in PHOTOS[:3]:
        (tmp_path / "photos" / name).mkdir(parents=True)
        for number, view in enumerate(views(name, 2)):
            Image.fromarray(view).save(tmp_path / "photos" / name / f"{number}.png")
    with imgsom.Library(tmp_path / "library", workers=1) as library:
        library.index(tmp_path / "photos")
        (match,) = library.similar(tmp_path / "photos/chelsea/0.png", k=1, extractor="dino")
    assert match.path == str(tmp_path / "photos/chelsea/1.png")
    (score,) = compare(tmp_path / "photos", ["dino"], workers=1).extractors
    assert score.map == 1
