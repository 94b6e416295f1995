import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from imgsom.copies import propose, signature, verify
from imgsom.copies.signature import TURNS, describe, descriptor_turns
from tests.copies.scenes import photo, stored


def seen_through(picture, turn):
    """The picture whose point p shows `picture` at `turn @ p`, by plain indexing."""
    rows, columns = np.indices(picture.shape) * 2 + 1 - len(picture)
    x, y = np.tensordot(turn[:2, :2].astype(int), [columns, rows], 1)
    return picture[(y + len(picture) - 1) // 2, (x + len(picture) - 1) // 2]


def clouds(count):
    rng = np.random.default_rng(0)
    coarse = rng.integers(256, size=(count, 8, 8), dtype=np.uint8)
    return np.array(
        [cv2.resize(cloud, (32, 32), interpolation=cv2.INTER_CUBIC) for cloud in coarse]
    )


@pytest.mark.parametrize("turn", range(8))
def test_turning_a_descriptor_equals_describing_the_turned_picture(turn):
    [cloud] = clouds(1)
    plain, turned = describe(np.array([cloud, seen_through(cloud, TURNS[turn])]))[:, 0]
    np.testing.assert_allclose(plain @ descriptor_turns()[turn], turned, atol=1e-4)


def test_turned_copies_are_proposed_among_thousands_with_their_turn():
    others = clouds(4000)
    planted = [seen_through(others[n], TURNS[n % 8]) for n in range(80)]
    candidates = propose(np.concatenate([others, planted]))
    found = {}
    for (outer, inner), placement in zip(
        candidates.pairs.tolist(), candidates.placements, strict=True
    ):
        found[outer, inner], found[inner, outer] = placement, np.linalg.inv(placement)
    for n in range(80):
        np.testing.assert_allclose(found[n, 4000 + n], TURNS[n % 8], atol=0.01)
    assert len(candidates.pairs) < 200


def test_the_same_frame_is_picked_out_of_a_thousand_look_alikes():
    details = np.random.default_rng(1).integers(-12, 13, (1000, 32, 32))
    alike = (
        np.pad(np.zeros((20, 24)), [(6, 6), (4, 4)], constant_values=40) + 190 + details
    ).astype(np.uint8)
    darker = (alike[:50] * 0.85).round().astype(np.uint8)
    pairs = np.sort(propose(np.concatenate([alike, darker])).pairs).tolist()
    assert all([n, 1000 + n] in pairs for n in range(50))


def test_thousands_of_equal_or_flat_pictures_give_a_few_pairs_each():
    same, flat = np.repeat(clouds(1), 3000, axis=0), np.full((3000, 32, 32), 90, np.uint8)
    pairs = propose(np.concatenate([same, flat])).pairs
    assert len(pairs) <= 6 * 3000
    assert np.unique(pairs).tolist() == list(range(3000))


@given(*[st.integers(0, 26)] * 4)
def test_a_crop_is_placed_to_within_half_a_pixel(left, top, right, bottom):
    image = photo("astronaut")
    box = (left, top, 400 - right, 400 - bottom)
    pictures = [stored(image), stored(image.crop(box))]
    candidates = propose(np.array([signature(picture) for picture in pictures]))
    outer, inner = candidates.pairs[0]
    placement = verify(pictures[outer], pictures[inner], candidates.placements[0]).placement
    placement = np.linalg.inv(placement) if outer else placement
    corners = (placement @ [[-1, 1], [-1, 1], [1, 1]])[:2].T.ravel()
    np.testing.assert_allclose((corners + 1) * 128, np.multiply(box, 256 / 400), atol=0.5)
