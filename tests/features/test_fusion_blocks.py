import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import expm
from scipy.ndimage import correlate
from skimage.color import lab2rgb

from imgsom.features.fusion import colour, covariance, texture
from imgsom.features.fusion.derivatives import Stencil
from imgsom.features.fusion.planes import CELLS, centre_weights, planes_of
from tests.features.pictures import PHOTOS, drawn, photo, views


def planes(name):
    return planes_of(next(views(name, 1)))


@settings(max_examples=25, derandomize=True, deadline=None)
@given(*[st.integers(2, 9)] * 2, *[st.integers(1, 2)] * 2)
def test_derivatives_are_scipys(rows, columns, down, across):
    size = rows * down, columns * across
    image = np.random.default_rng(size).random(size, np.float32)
    stencil = Stencil(image, steps=(down, across))
    same, first, second = [0, 1, 0], [-1, 0, 1], [1, -2, 1]
    xx, yy = np.outer(same, second), np.outer(second, same)
    kernels = (
        np.outer(same, first),
        np.outer(first, same),
        xx + yy,
        xx - yy,
        np.outer(first, first) / 2,
    )
    for flat, kernel in zip((*stencil.gradient(), *stencil.curvature()), kernels, strict=True):
        expected = correlate(image, kernel, mode="mirror")[::down, ::across]
        np.testing.assert_allclose(stencil.image(flat), expected, atol=1e-5)


def test_the_covariance_is_the_logarithm_of_numpys_covariance():
    of = planes("coffee")
    cells = covariance._measurements(of) * covariance._SCALES[:, None]
    plain = np.cov(cells, aweights=centre_weights(of.shape, 0.5), ddof=0)
    lower = np.zeros_like(plain)
    lower[np.tril_indices(len(plain))] = covariance.covariance(of)
    undone = expm(lower + np.tril(lower, -1).T)
    np.testing.assert_allclose(0.02 * (undone - np.eye(len(plain))), plain, atol=1e-4)


@pytest.mark.parametrize(
    ("across", "down", "channel"), [(1, 0, 0), (0, 1, 1), (1, 1, 2), (1, -1, 3)]
)
def test_a_ramp_has_one_edge_direction_and_its_slope(across, down, channel):
    y, x = np.indices((4 * CELLS, 4 * CELLS)) - 2 * CELLS
    ramp = np.clip(128 + across * x + down * y, 0, 255).astype(np.uint8)
    middle = planes_of(np.dstack([ramp] * 3)).edges[:, :, CELLS // 2, CELLS // 2]
    expected = np.zeros((3, 4))
    expected[:, channel] = np.hypot(across, down) * np.array([2, 4, 8])
    np.testing.assert_allclose(middle, expected, atol=0.01)


def test_patterns_match_a_loop_over_pixels():
    of = planes("gravel")
    grey = of.grey.tolist()
    ring = [(-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1)]
    counts = np.zeros(texture.PATTERNS_SIZE)
    for y in range(2, len(grey) - 1, 2):
        for x in range(1, len(grey[0]) - 1):
            centre, around = grey[y][x], [grey[y + dy][x + dx] for dy, dx in ring]
            code = sum((value > centre) << bit for bit, value in enumerate(around))
            contrast = max(centre, *around) - min(centre, *around)
            counts[texture._PATTERN_CLASSES[code]] += (contrast // 4) ** 0.5
    np.testing.assert_allclose(texture.patterns(of) ** 2, counts / counts.sum(), atol=1e-5)


@pytest.mark.parametrize("block", [texture.patterns, colour.colours])
def test_a_mirror_image_is_the_same(block):
    picture = photo("astronaut")[:192, 100:292]
    mirrored = np.ascontiguousarray(picture[:, ::-1])
    np.testing.assert_allclose(block(planes_of(mirrored)), block(planes_of(picture)), atol=0.02)


@pytest.mark.parametrize("block", [texture.fine_shapes, texture.coarse_shapes])
def test_shapes_ignore_a_quarter_turn(block):
    pictures = [next(views(name, 1)) for name in PHOTOS]
    upright = np.array([block(planes_of(picture)) for picture in pictures])
    for place, picture in enumerate(pictures):
        turned = block(planes_of(np.ascontiguousarray(np.rot90(picture))))
        assert np.linalg.norm(upright - turned, axis=1).argmin() == place


def test_shapes_tell_light_spots_from_dark_ones():
    dark_spots = drawn("ten-blobs")[..., [0, 0, 0]]
    dark, light = (
        texture.coarse_shapes(planes_of(picture)).reshape(7, 3, 4) ** 2
        for picture in (dark_spots, 255 - dark_spots)
    )
    assert dark[-1].sum() > 3 * dark[0].sum()
    np.testing.assert_allclose(light.sum(axis=(1, 2)), dark.sum(axis=(1, 2))[::-1], atol=0.02)


def test_neighbouring_hues_are_near_all_around_the_circle():
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    swatches = lab2rgb(np.c_[np.full(48, 65), 30 * np.cos(angles), 30 * np.sin(angles)])
    flats = np.rint(255 * swatches).astype(np.uint8)[:, None, None]
    vectors = np.array([colour.colours(planes_of(flat)) for flat in flats])
    step, quarter = (np.linalg.norm(vectors - np.roll(vectors, n, 0), axis=1) for n in (1, 12))
    assert step.max() < quarter.min() / 2
