import cv2
import numpy as np
import pytest

from imgsom.library.duplicates import focus
from tests.library.duplicates.bursts import frame


def best_of(*pictures):
    return focus.best_first(np.array([focus.measure(np.asarray(one)) for one in pictures]))[0]


@pytest.mark.parametrize("scene", ["coffee", "chelsea", "astronaut"])
def test_a_spoilt_frame_loses_also_under_grain_and_to_a_blurred_background(scene):
    rng = np.random.default_rng(0)
    good, other = np.asarray(frame(scene, 0)), np.asarray(frame(scene, 1))
    portrait = cv2.blur(good, (15, 15))
    portrait[60:220, 120:280] = good[60:220, 120:280]
    shakes = [np.ones((1, 5)), np.ones((5, 1)), np.eye(4), np.eye(4)[::-1], np.ones((3, 3))]
    for shake in shakes:
        bad = cv2.filter2D(other, -1, shake / shake.sum())
        grainy = np.uint8((bad + rng.normal(0, 5, bad.shape)).clip(0, 255))
        assert best_of(bad, grainy, good) == 2
        assert best_of(bad, portrait) == 1
    assert best_of(frame(scene, 1, stops=-2), frame(scene, 1, stops=2), good) == 2


def test_a_small_picture_is_compared_at_its_own_size():
    sharp, soft = frame("coffee", 0), frame("coffee", 1, blur=1)
    assert best_of(soft, frame("coffee", 2).reduce(4), sharp) == 2
    assert best_of(np.zeros((1, 1, 3), np.uint8), np.zeros((20, 900, 3), np.uint8), sharp) == 2
