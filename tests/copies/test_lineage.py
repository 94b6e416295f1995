import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from fixtures.light_edits import encode
from imgsom.copies.lineage import find_source, read_original
from tests.copies.scenes import NAMES, photo


def source_of(*files):
    return find_source(*(read_original(one, "", is_jpeg=one[:2] == b"\xff\xd8") for one in files))


def opened(data):
    return Image.open(io.BytesIO(data))


@pytest.mark.parametrize("name", NAMES)
def test_either_of_two_formats_or_qualities_may_be_the_source(name):
    lossless, jpeg = encode(photo(name), "PNG"), encode(photo(name), quality=80)
    copies = [encode(opened(jpeg), "PNG"), encode(ImageOps.mirror(opened(jpeg)), quality=97)]
    copies.append(encode(opened(jpeg), quality=50))
    for source, copy in [(lossless, jpeg), *((jpeg, copy) for copy in copies)]:
        assert (source_of(source, copy), source_of(copy, source)) == (0, 1)


@pytest.mark.parametrize("name", NAMES)
def test_a_smaller_file_is_the_source_only_of_its_enlargement(name):
    jpeg = encode(photo(name), quality=80)
    small, large = (ImageOps.scale(opened(jpeg), factor) for factor in (0.6, 2))
    assert source_of(jpeg, encode(small, quality=95)) is None
    assert source_of(jpeg, encode(large, quality=95)) == 0


@pytest.mark.parametrize("name", ["astronaut", "chelsea", "coffee"])
def test_a_copy_saved_with_the_same_steps_is_told_by_its_colour(name):
    source = encode(photo(name).resize((320, 240)))
    copy = encode(ImageOps.mirror(opened(source)))
    assert (source_of(source, copy), source_of(copy, source)) == (0, 1)


@given(st.lists(st.integers(1, 70), min_size=4, max_size=4), st.integers(1, 256), st.booleans())
def test_any_sizes_and_flat_pictures_are_taken(sides, levels, is_same_size):
    rng, sizes = np.random.default_rng(0), (sides[:2], sides[:2] if is_same_size else sides[2:])
    files = [encode(Image.fromarray(rng.integers(levels, size=n, dtype=np.uint8))) for n in sizes]
    assert source_of(*files) in (None, 0, 1)
