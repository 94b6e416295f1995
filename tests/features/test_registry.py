import subprocess
import sys

import numpy as np
import pytest

import imgsom
from imgsom.features import (
    Extractor,
    checked_extract,
    checked_extract_batch,
    checked_learn,
    checked_project,
    extractor_names,
    get_extractor,
)
from tests.features.pictures import CLASSICAL

PICTURE = np.zeros((4, 6, 3), np.uint8)


def test_names_in_any_letter_case():
    assert extractor_names() == [*CLASSICAL, "dino", "siglip"]
    for name in extractor_names():
        assert get_extractor(f" {name.upper()}").name == name


@pytest.mark.parametrize("name", ["sift", "", None])
def test_an_unknown_name_lists_the_known_ones(name):
    with pytest.raises(imgsom.ExtractorError, match="choose from grey, rgb, lab, segments, haar"):
        imgsom.extract(PICTURE, name)


@pytest.mark.parametrize(
    "picture",
    [PICTURE[..., 0], PICTURE[:0], PICTURE / 255, np.zeros((4, 6, 4), np.uint8), "a.jpg", None],
)
def test_what_is_no_picture_is_refused(picture):
    with pytest.raises(imgsom.InputError, match=r"uint8 array of shape \(height, width, 3\)"):
        imgsom.extract(picture, "lab")


def test_listing_extractors_and_using_the_default_imports_nothing_heavy():
    code = (
        "import sys, imgsom, numpy\n"
        "from imgsom.features import extractor_names, get_extractor\n"
        "imgsom.extract(numpy.zeros((9, 9, 3), 'uint8'))\n"
        "[get_extractor(name).available for name in extractor_names()]\n"
        "heavy = 'scipy skimage numba pywt onnx onnxruntime sentencepiece httpx2'.split()\n"
        "print(*set(heavy) & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


class Returning(Extractor):
    name = "mine"

    def __init__(self, result):
        self.result = result

    def extract(self, *_):
        return self.result

    learn = project = extract


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        ([1, np.nan], "NaN"),
        ([1e300], "infinity"),
        ([[1, 2]], r"shape \(1, 2\)"),
        ([], r"shape \(0,\)"),
        (3.0, r"shape \(\)"),
        (None, r"shape \(\)"),
        (["red"], "could not convert"),
    ],
)
def test_an_unusable_vector_names_the_extractor_and_the_cause(result, cause):
    with pytest.raises(imgsom.ExtractorError, match=f"'mine'.*{cause}"):
        checked_extract(Returning(result), PICTURE)
    with pytest.raises(imgsom.ExtractorError, match="'mine'"):
        checked_extract_batch(Returning(result), [PICTURE])


def test_a_list_of_numbers_becomes_float32():
    assert checked_extract(Returning([1, 2]), PICTURE).dtype == np.float32


def test_learning_and_projecting_are_checked_too():
    raw = np.ones((3, 2), np.float32)
    with pytest.raises(imgsom.ExtractorError, match=r"'model' must be .* an array of numbers"):
        checked_learn(Returning({"model": object()}), raw)
    with pytest.raises(imgsom.ExtractorError, match=r"shape \(2, 2\), not \(3, d\)"):
        checked_project(Returning(raw[:2]), raw, {})
