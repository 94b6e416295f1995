import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageOps

from fixtures import reuses as reuse
from imgsom import copies
from imgsom.copies import candidates, describe, locate, propose, propose_beside, propose_for, verify
from imgsom.copies.frames import TURNS
from imgsom.copies.keypoints import turned
from imgsom.copies.matching import distances
from imgsom.copies.neighbours import find_neighbours
from tests.copies.scenes import photo, stored


def seen_through(picture, turn):
    """The square picture whose point p shows `picture` at `turn @ p`, by plain indexing."""
    rows, columns = np.indices(picture.shape[:2]) * 2 + 1 - len(picture)
    x, y = np.tensordot(turn[:2, :2].astype(int), [columns, rows], 1)
    return picture[(y + len(picture) - 1) // 2, (x + len(picture) - 1) // 2]


def clouds(count):
    coarse = np.random.default_rng(0).integers(256, size=(count, 20, 20, 3), dtype=np.uint8)
    return [cv2.resize(cloud, (96, 96), interpolation=cv2.INTER_CUBIC) for cloud in coarse]


@pytest.fixture(scope="module")
def planted():
    """The keypoints of 200 clouds, then of the first 16 seen through each turn in turn."""
    pictures = clouds(200)
    pictures += [seen_through(pictures[n], TURNS[n % 8]) for n in range(16)]
    return np.array([describe(picture) for picture in pictures])


@pytest.mark.parametrize("turn", range(8))
def test_turning_a_descriptor_equals_describing_the_turned_picture(planted, turn):
    plain, other = planted[[turn, 200 + turn]]
    assert distances(turned(plain["whole"], turn), other["whole"]) <= 2
    apart = distances(turned(plain["bits"][: plain["count"], None], turn), other["bits"])
    assert np.median(apart.min(axis=1)) == 0


@pytest.mark.parametrize("at_once", [10**7, 6000], ids=["whole", "in parts"])
def test_turned_copies_are_proposed_first_with_their_turn(planted, at_once, monkeypatch):
    monkeypatch.setattr(candidates, "_DESCRIPTORS_AT_ONCE", at_once)
    pairs, turns, _ = propose(len(planted), lambda: np.array_split(planted, 3))
    found = sorted(np.c_[pairs, turns][:16].tolist())
    assert found == [[n, 200 + n, n % 8] for n in range(16)]


@pytest.mark.parametrize("new", [slice(16), slice(200, 216)], ids=["originals", "copies"])
def test_a_few_new_pictures_find_theirs_among_the_rest(planted, new):
    rows = np.r_[new, np.delete(np.arange(len(planted)), new)]
    found = propose_beside(len(rows), planted[new], np.array_split(planted[rows[16:]], 3))
    pairs, turns, _ = found.renumbered(rows)
    assert sorted(np.c_[pairs, turns][:16].tolist()) == [[n, 200 + n, n % 8] for n in range(16)]


def test_one_picture_finds_its_copy_and_the_turn(planted):
    for n in range(8):
        rows, turns = propose_for(planted[200 + n], planted[:200])
        assert (rows[0], turns[0]) == (n, n)


def test_many_equal_or_flat_pictures_give_a_few_pairs_each(planted):
    flat = describe(np.full((60, 90, 3), 90, np.uint8))
    keypoints = np.concatenate([planted[[0] * 300], np.repeat(flat, 300)])
    pairs = propose(600, lambda: [keypoints]).pairs
    assert len(pairs) <= 8 * 300
    assert np.unique(pairs).tolist() == list(range(300))


def test_sorting_finds_nearly_all_that_comparing_every_pair_does():
    rng = np.random.default_rng(1)
    signs = rng.random((2000, 128)) < 0.5
    signs[1000:] = signs[:1000] ^ (rng.random((1000, 128)) < 0.08)
    apart = (signs[:1000] != signs[1000:]).sum(axis=1)
    bits = np.packbits(signs, axis=1).view(np.uint64)
    found = find_neighbours(bits, np.arange(2000), within=20, sorts=14)
    assert (found.second == found.first + 1000).all()
    assert found.distances.tolist() == apart[found.first].tolist()
    assert len(found.first) > 0.99 * (apart <= 20).sum()


@given(*[st.integers(0, 115)] * 4)
def test_a_crop_is_placed_to_within_half_a_pixel(left, top, right, bottom):
    image = photo("astronaut")
    box = (left, top, 400 - right, 400 - bottom)
    pictures = stored(image), stored(image.crop(box))
    keypoints = np.array([describe(picture) for picture in pictures])
    [guesses] = locate(keypoints[None], 0)
    placement = verify(pictures, keypoints, guesses).placement
    corners = (placement @ [[-1, 1], [-1, 1], [1, 1]])[:2].T.ravel()
    np.testing.assert_allclose((corners + 1) * 128, np.multiply(box, 256 / 400), atol=0.5)


@given(
    st.tuples(*[st.sampled_from([0, 8, 21, 50])] * 4), st.sampled_from(["white", "black", "navy"])
)
def test_the_box_is_the_picture_without_its_margins(border, colour):
    image = photo("chelsea").resize((150, 100))
    box = describe(stored(ImageOps.expand(image, border, colour)))["box"]
    assert box.tolist() == [border[0], border[1], border[0] + 150, border[1] + 100]


def test_the_box_of_a_screenshot_has_the_shape_of_its_photo():
    image = photo("chelsea")
    for seed in range(6):
        screen = stored(reuse.screenshot(image, np.random.default_rng(seed)))
        left, top, right, bottom = describe(screen)["box"].tolist()
        assert (right - left) / (bottom - top) == pytest.approx(image.width / image.height, 0.05)


def test_two_records_fit_a_page_of_the_store():
    assert copies.KEYPOINTS.itemsize < 4000
