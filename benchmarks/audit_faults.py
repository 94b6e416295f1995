"""Faults to plant in photos, and sound pictures that look like faults. Pictures are RGB arrays."""

import cv2
import numpy as np

from benchmarks.crops import shared_data

SETS = ("wang", "flowers17", "holidays")


def half_of(name, half):
    """Thresholds are fitted on half 0 and reported on half 1. No scene of holidays is in both."""
    paths = sorted((shared_data() / name).rglob("*.jpg"))
    if name != "holidays":
        return paths[half::2]
    scenes = set(sorted({path.parent for path in paths})[half::2])
    return [path for path in paths if path.parent in scenes]


def read(path, longest=None):
    return shrunk(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB), longest)


def shrunk(picture, longest):
    scale = (longest or np.inf) / max(picture.shape)
    if scale >= 1:
        return picture
    size = [max(1, round(side * scale)) for side in picture.shape[1::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def as_jpeg(picture, rng):
    options = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(75, 96))]
    return cv2.imencode(".jpg", picture[..., ::-1], options)[1].tobytes()


def _bytes(values):
    return np.rint(values).clip(0, 255).astype(np.uint8)


def _grainy(picture, rng):
    """A third get a sensor's noise, which is as fine in a blurred photo as in a sharp one."""
    strength = rng.uniform(1, 4) if rng.random() < 1 / 3 else 0
    return _bytes(picture + strength * rng.standard_normal((*picture.shape[:2], 1), np.float32))


def defocus(picture, rng):
    """A Gaussian of 0.5 to 1.5% of the longer side and at least 1 px, or a disc like it."""
    sigma = max(1, max(picture.shape) * 0.005) * 3 ** rng.random()
    if rng.random() < 0.5:
        return _grainy(cv2.GaussianBlur(picture, (0, 0), sigma), rng)
    reach = np.arange(-int(2 * sigma + 1), int(2 * sigma + 1) + 1)
    disc = (2 * sigma + 0.5 - np.hypot(reach, reach[:, None])).clip(0, 1)
    return _grainy(cv2.filter2D(picture, -1, disc / disc.sum()), rng)


def shake(picture, rng):
    """A streak of 2.5 to 6% of the longer side and at least 5 px, at any angle."""
    length = int(max(5, max(picture.shape) * 0.025) * 2.4 ** rng.random()) | 1
    streak = np.zeros((length, length), np.float32)
    streak[length // 2] = 1
    angle = rng.choice([0, 90]) if rng.random() < 0.3 else rng.uniform(0, 180)
    turn = cv2.getRotationMatrix2D((length // 2, length // 2), float(angle), 1)
    streak = cv2.warpAffine(streak, turn, (length, length))
    return _grainy(cv2.filter2D(picture, -1, streak / streak.sum()), rng)


def dark(picture, rng):
    return _grainy(picture * np.float32(rng.uniform(0.04, 0.3)), rng)


def bright(picture, rng):
    """Values times 2.5 to 5, or raised by 110 to 170, or lifted by a gamma, or faded to white."""
    values, way = picture.astype(np.float32), rng.random()
    if way < 0.6:
        return _bytes(values * rng.uniform(2.5, 5))
    if way < 0.82:
        return _bytes(values + rng.uniform(110, 170))
    if way < 0.87:
        return _bytes(255 * (values / 255) ** rng.uniform(0.1, 0.2))
    return _bytes(255 - (255 - values) * rng.uniform(0.15, 0.35))


def blank(picture, rng):
    colour = [np.zeros(3), np.full(3, 255), np.full(3, 128), rng.uniform(0, 255, 3)]
    return _grainy(np.broadcast_to(colour[rng.integers(4)], picture.shape), rng)


def tiny(picture, rng):
    return shrunk(picture, min(64, max(picture.shape) / 3) * rng.uniform(0.4, 1))


FAULTS = {
    "defocus": ("blurry", defocus),
    "shake": ("blurry", shake),
    "dark": ("dark", dark),
    "bright": ("bright", bright),
    "blank": ("blank", blank),
    "tiny": ("tiny", tiny),
}
"""By name: the kind of finding that it should give, and how it is planted."""


def _subject(picture, rng, least, most):
    """(h, w, 1) from 0 to 1: an oval or a box near the middle, that share of each side."""
    height, width = picture.shape[:2]
    across, down = rng.uniform(least, most, 2)
    x = np.abs(np.linspace(-1, 1, width) - rng.uniform(-0.1, 0.1)) / across
    y = np.abs(np.linspace(-1, 1, height) - rng.uniform(-0.1, 0.1))[:, None] / down
    inside = (np.hypot(x, y) if rng.random() < 0.5 else np.maximum(x, y)) < 1
    return cv2.GaussianBlur(inside.astype(np.float32), (0, 0), 0.5)[..., None]


def _blotches(picture, rng):
    coarse = rng.standard_normal((rng.integers(5, 14),) * 2, np.float32)
    return cv2.resize(coarse, picture.shape[1::-1], interpolation=cv2.INTER_CUBIC)[..., None]


def on_white(picture, rng):
    """Some have a ragged outline and holes, like a bicycle, and some are pale themselves."""
    mask = _subject(picture, rng, 0.25, 1.1)
    if rng.random() < 0.4:
        mask = mask * (_blotches(picture, rng) > -0.3)
    if rng.random() < 0.3:
        picture = 240 - (255 - picture) * rng.uniform(0.6, 0.9)
    paper = np.full_like(mask, 255 if rng.random() < 0.7 else rng.uniform(240, 255))
    if rng.random() < 0.4:
        shadow = cv2.GaussianBlur(np.roll(mask, len(mask) // 30, 0), (0, 0), len(mask) / 30)
        paper *= 1 - 0.3 * shadow[..., None]
    return _bytes(picture * mask + paper * (1 - mask))


def night(picture, rng):
    """Dim, but for some glowing lamps, or for its brightest few hundredths, which are lit."""
    if rng.random() < 0.5:
        lamps = np.zeros(picture.shape[:2], np.float32)
        lamps[tuple(rng.integers(lamps.shape, size=(rng.integers(4, 25), 2)).T)] = 1
        glow = max(0.7, max(picture.shape) * rng.uniform(0.003, 0.015))
        lamps = cv2.GaussianBlur(lamps, (0, 0), glow)[..., None] * 2 * np.pi * glow**2
        return _grainy(picture * rng.uniform(0.1, 0.3) + lamps * (330, 300, 200), rng)
    grey = cv2.GaussianBlur(picture.max(axis=2).astype(np.float32), (0, 0), 0.7)
    grey += rng.random(grey.shape, np.float32)
    lit = (grey >= np.quantile(grey, 1 - rng.uniform(0.005, 0.05)))[..., None]
    return _grainy(np.where(lit, picture * (250 / grey.max()), picture * 0.12), rng)


def shallow_focus(picture, rng):
    side = max(picture.shape)
    mask = cv2.GaussianBlur(_subject(picture, rng, 0.35, 0.7), (0, 0), side / 100)[..., None]
    behind = cv2.GaussianBlur(picture, (0, 0), max(1.5, side * rng.uniform(0.008, 0.025)))
    return _bytes(picture * mask + behind * (1 - mask))


def page(picture, rng):
    sheet = np.full((400, 300, 3), 255, np.uint8)
    for top in range(40, int(rng.integers(140, 380)), 16):
        words = "".join(rng.choice(list("etaoin shrdlu "), rng.integers(25, 45)))
        cv2.putText(sheet, words, (20, top), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (20, 20, 20))
    return shrunk(sheet, max(128, *picture.shape))


def drawing(picture, rng):
    """Dark outlines on white, half of them filled with flat, strong colours."""
    sheet = np.full((300, 300, 3), 255, np.uint8)
    is_filled, ink = rng.random() < 0.5, [int(rng.integers(70))] * 3
    for _ in range(rng.integers(3, 12)):
        oval = rng.uniform(90, 210, 2), rng.uniform(20, 200, 2), rng.uniform(0, 180)
        if is_filled:
            cv2.ellipse(sheet, oval, rng.choice([0, 90, 170, 220, 255], 3).tolist(), -1)
        cv2.ellipse(sheet, oval, ink, int(rng.integers(1, 4)), cv2.LINE_AA)
    return shrunk(sheet, max(picture.shape))


SOUND = {
    "on white": on_white,
    "night": night,
    "shallow focus": shallow_focus,
    "page": page,
    "drawing": drawing,
}
