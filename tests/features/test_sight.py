"""What each extractor sees and what it misses, on the drawn pictures."""

import numpy as np
import pytest
from skimage.color import deltaE_ciede2000, rgb2lab

import imgsom
from fixtures import draw
from tests.features.pictures import drawn

COLOUR = ("red-disc", "green-disc")
LIGHTNESS = ("red-disc", "dark-red-disc")
SIZE = ("one-blob", "ten-blobs")
POSITION = ("one-blob", "one-blob-higher")
ARRANGEMENT = ("ten-blobs", "ten-other-blobs")
TEXTURE = ("upright-stripes", "level-stripes")
SHIFT = ("upright-stripes", "upright-stripes-shifted")
COLOUR_PAIRING = ("orange-blue-bands", "purple-green-bands")
INVISIBLE = ("green", "green-plus-red")
VISIBLE = ("grey", "grey-plus-red")


def apart(name, pair):
    first, second = (imgsom.extract(drawn(picture), name) for picture in pair)
    return np.linalg.norm(first - second)


SIGHT = {
    "grey": ([LIGHTNESS], [COLOUR]),
    "rgb": ([COLOUR, LIGHTNESS], [SIZE, TEXTURE]),
    "lab": ([COLOUR, LIGHTNESS, VISIBLE], [SIZE, POSITION, TEXTURE, INVISIBLE]),
    "segments": ([COLOUR, SIZE, POSITION], [TEXTURE, ARRANGEMENT]),
    "haar": ([TEXTURE, POSITION], [SHIFT, COLOUR_PAIRING]),
    "fusion": (
        [COLOUR, LIGHTNESS, VISIBLE, SIZE, POSITION, TEXTURE, COLOUR_PAIRING],
        [INVISIBLE, SHIFT, ARRANGEMENT],
    ),
}


@pytest.mark.parametrize("name", SIGHT)
def test_what_it_sees_is_far_and_what_it_misses_is_near(name):
    seen, missed = ([apart(name, pair) for pair in pairs] for pairs in SIGHT[name])
    assert min(seen) > 0.3
    assert max(missed) < min(seen) / 4


def test_rgb_finds_an_invisible_change_as_large_as_a_plain_one():
    invisible, visible = (
        deltaE_ciede2000(*(rgb2lab(drawn(name)[0, 0]) for name in pair))
        for pair in (INVISIBLE, VISIBLE)
    )
    assert invisible < 1 < 10 < visible
    assert apart("rgb", INVISIBLE) == pytest.approx(apart("rgb", VISIBLE))


def test_the_stored_pictures_are_what_the_script_draws():
    pictures = draw.pictures()
    assert {path.stem for path in draw.FOLDER.iterdir()} == set(pictures)
    for name, picture in pictures.items():
        np.testing.assert_array_equal(drawn(name), picture)
