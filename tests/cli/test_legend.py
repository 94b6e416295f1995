import numpy as np
import pytest
from PIL import Image

from imgsom.cli.legend import Entry, most_entries, with_legend


def drawn(*names, count=5):
    entries = [Entry((255, 0, 0), name, count) for name in names]
    return np.asarray(with_legend(Image.new("RGB", (10, 10)), "Photos", entries, 800, (0, 0, 0)))


@pytest.mark.parametrize("names", [("é", "è"), ("猫", "犬"), ("a\udcff\n", "a\udcfe\n")], ids=ascii)
def test_names_beyond_ascii_can_be_told_apart(names):
    assert not np.array_equal(drawn(names[0]), drawn(names[1]))


def test_a_long_name_keeps_its_end_and_leaves_the_count_alone():
    first, second = drawn("x" * 300 + "cat"), drawn("x" * 300 + "dog")
    assert not np.array_equal(first, second)
    np.testing.assert_array_equal(first[:, -20:], drawn("x")[:, -20:])


def test_a_full_legend_fits_the_size():
    poster = drawn(*map(str, range(100)))
    swatches = np.diff((poster[:, 26] == (255, 0, 0)).all(axis=1).astype(int)).clip(0).sum()
    assert len(poster) <= 800
    assert swatches == most_entries(800) > 30
