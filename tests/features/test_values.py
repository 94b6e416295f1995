"""Descriptors against plain versions, and on pictures of every shape."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage import segmentation
from skimage.color import rgb2lab

import imgsom
from imgsom.features import get_extractor
from imgsom.features.histograms import soft_bins
from tests.features.pictures import CLASSICAL, drawn, photo


def shares(values, bins, span):
    return np.histogram(np.clip(values, *span), bins, span)[0] / values.size


def test_grey_is_the_histogram_of_pillows_luma():
    luma = np.asarray(Image.fromarray(photo("coffee")).convert("L"))
    np.testing.assert_allclose(
        imgsom.extract(photo("coffee"), "grey") ** 2, shares(luma, 8, (0, 256)), atol=1e-3
    )


def test_rgb_is_three_histograms():
    expected = [shares(channel, 16, (0, 256)) for channel in photo("coffee").T]
    np.testing.assert_allclose(
        3 * imgsom.extract(photo("coffee"), "rgb") ** 2, np.ravel(expected), atol=1e-6
    )


def test_lab_agrees_with_scikit_images_conversion():
    lightness, a, b = rgb2lab(photo("astronaut")).T
    spans = [(0, 100), (-68.5, 59.5), (-68.5, 59.5)]
    expected = [shares(x, 16, span) for x, span in zip((lightness, a, b), spans, strict=True)]
    np.testing.assert_allclose(
        3 * imgsom.extract(photo("astronaut"), "lab") ** 2, np.ravel(expected), atol=0.01
    )


def test_a_faint_tint_does_not_move_a_black_and_white_photo_in_lab():
    plain = np.clip(photo("coins"), 10, 245)
    for tint in ([2, 0, 0], [0, 2, 0], [0, 0, 2]):
        tinted = plain + np.array(tint, dtype=np.uint8)
        assert np.linalg.norm(imgsom.extract(tinted, "lab") - imgsom.extract(plain, "lab")) < 0.1


def test_haar_of_two_pixel_stripes_is_one_band():
    stripes = np.zeros((128, 128, 3), np.uint8)
    stripes[:, ::2] = 255
    details = imgsom.extract(stripes, "haar")[48:]
    # L swings by half its range around the mean; both moments are the root of that.
    np.testing.assert_allclose(details[details > 1e-3], [0.5**0.5] * 2, rtol=1e-5)


def test_segments_do_not_depend_on_how_regions_are_numbered(monkeypatch):
    expected = imgsom.extract(photo("astronaut"), "segments")
    segment = segmentation.felzenszwalb

    def renumbered(*arguments, **options):
        labels = segment(*arguments, **options)
        return np.random.default_rng(0).permutation(labels.max() + 1)[labels]

    monkeypatch.setattr(segmentation, "felzenszwalb", renumbered)
    np.testing.assert_allclose(imgsom.extract(photo("astronaut"), "segments"), expected, atol=1e-6)


@given(st.floats(-5, 15))
def test_soft_bins_keep_the_total_and_the_mean(value):
    centres = np.array([0, 1, 4, 10])
    (weights,) = soft_bins(np.array([value]), centres)
    assert weights.sum() == pytest.approx(1)
    assert weights @ centres == pytest.approx(np.clip(value, 0, 10), abs=1e-5)


SIDES = st.sampled_from([1, 2, 3, 256, 700]) | st.integers(1, 256)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", CLASSICAL)
@given(SIDES, SIDES, st.sampled_from(["black", "white", "flat", "noise", "extremes"]))
def test_any_picture_gives_the_same_finite_shape(name, rows, columns, kind):
    rng = np.random.default_rng(rows * columns)
    picture = np.empty((rows, columns, 3), np.uint8)
    picture[:] = {
        "black": 0,
        "white": 255,
        "flat": rng.integers(0, 256, 3),
        "noise": rng.integers(0, 256, picture.shape),
        "extremes": rng.integers(0, 2, picture.shape) * 255,
    }[kind]
    picture.flags.writeable = False
    vector = get_extractor(name).extract(picture)
    assert vector.dtype == np.float32
    assert vector.shape == imgsom.extract(drawn("one-blob"), name).shape
    assert np.isfinite(vector).all()


@pytest.mark.parametrize("name", CLASSICAL)
def test_equal_pixels_give_equal_bits_wherever_they_lie_in_memory(name):
    turned = np.rot90(photo("chelsea")[:200, :256])
    expected = imgsom.extract(turned, name)
    ballast = []
    for size in range(1000, 200_000, 9_999):
        ballast.append(np.empty(size, np.uint8))  # moves the next arrays to other alignments
        np.testing.assert_array_equal(imgsom.extract(turned.copy(), name), expected)
