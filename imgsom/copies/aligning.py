"""Make a placement exact by the pixels, and measure what no placement explains."""

import cv2
import numpy as np

from imgsom.copies.frames import WHOLE, Placement, resample, size_of
from imgsom.copies.margins import Plane

_SAMPLES = 2500
_ROUNDS = 5
_SHADING_SIDE = 11
_SETTLED = 0.15  # pixels
_DAMPING = 2
_STRONG_DETAIL, _MIN_AGREEMENT = 4, 0.68
_TILES = 4


def align(outer: Plane, inner: Plane, placement: Placement) -> Placement | None:
    """Improve the `placement` of one soft grey picture in another, from within a few pixels.

    Inverse compositional Lucas-Kanade (Baker and Matthews, 2004). Only detail is compared, which
    a filter or a vignette leaves in place. Large residuals weigh less, so a sticker does not pull.
    None if much of the detail disagrees even then.
    """
    size = size_of(inner)
    step = max(1, round(np.sqrt(inner.size / _SAMPLES)))
    grid = np.s_[2:-2:step, 2:-2:step]
    detail = _detail(inner)
    wanted = detail[grid].ravel()
    x, y = (
        ((2 * np.arange(side, dtype=np.float32) + 1) / side - 1)[2:-2:step]
        for side in size.tolist()
    )
    across = (detail[2:-2:step, 3:-1:step] - detail[2:-2:step, 1:-3:step]) * (int(size[0]) / 4)
    down = (detail[3:-1:step, 2:-2:step] - detail[1:-3:step, 2:-2:step]) * (int(size[1]) / 4)
    moves = [slope * along for slope in (across, down) for along in (x, y[:, None], 1)]
    terms = np.stack([*moves, across]).reshape(7, -1)
    for _ in range(_ROUNDS):
        terms[6] = seen = _detail(resample(outer, placement, size))[grid].ravel()
        # By square roots, on which a sticker's few strong edges weigh little.
        gain = (np.sqrt(np.abs(wanted)).mean() / (np.sqrt(np.abs(seen)).mean() + 1e-3)) ** 2
        residual = wanted - gain * seen
        spread = 0.5 + 3 * np.sqrt(np.abs(residual)).mean() ** 2
        weighted = terms / (1 + (residual / spread) ** 2)
        normal = weighted @ terms.T + _DAMPING * len(wanted) * np.diag([1] * 6 + [1e-3])
        change = np.linalg.solve(normal, weighted @ residual)[:6].reshape(2, 3)
        placement = placement @ (WHOLE + np.vstack([change, np.zeros(3)]))
        if (np.abs(change).sum(axis=1) * size / 2).max() < _SETTLED:
            break
    strength = np.minimum(np.maximum(np.abs(wanted), gain * np.abs(seen)), _STRONG_DETAIL)
    is_alike = strength @ np.sign(wanted * seen) > _MIN_AGREEMENT * strength.sum()
    return placement if is_alike else None


def bend(a: Plane, b: Plane) -> float:
    """How far, in pixels, the parts of two aligned grey pictures move against each other.

    A crop moves them all alike. Another shot, zoomed in from the same spot, bends them a little,
    by its lens and its perspective.
    """
    first, second = a.astype(np.float32), b.astype(np.float32)
    across, down = (cv2.Sobel(first + second, -1, *axes, scale=1 / 16) for axes in ((1, 0), (0, 1)))
    difference = first - second
    unexplained = cv2.blur(np.abs(difference), (7, 7))
    unexplained /= 1 + 3 * np.median(unexplained[::4, ::4])
    trust = 1 / (1 + np.square(np.square(unexplained)))
    difference -= cv2.blur(difference, (9, 9))
    xx, xy, xd, yy, yd = (
        cv2.resize(product, (_TILES, _TILES), interpolation=cv2.INTER_AREA).ravel()
        for slope, others in ((across, (across, down, difference)), (down, (down, difference)))
        for product in slope * trust * np.array(others)
    )
    stiffness = np.array([[xx + 0.1, xy], [xy, yy + 0.1]]).transpose(2, 0, 1)
    pull, texture = np.c_[xd, yd], np.sqrt(xx + yy + 0.2)
    # Less what one more step of aligning would take away.
    places = np.c_[np.indices((_TILES, _TILES)).reshape(2, -1).T, np.ones(_TILES**2)]
    normal = np.einsum("tab,ti,tj->aibj", stiffness, places / texture[:, None], places)
    step = np.linalg.solve(normal.reshape(6, 6), ((pull.T / texture) @ places).ravel())
    pull = pull - np.einsum("tab,tb->ta", stiffness, places @ step.reshape(2, 3).T)
    moves = np.linalg.solve(stiffness, pull[..., None])[..., 0]
    return float(np.sqrt(np.maximum((moves * pull).sum(axis=1), 0)).sum() / texture.sum())


def _detail(grey: Plane) -> Plane:
    levels = grey.astype(np.float32)
    return levels - cv2.blur(levels, (_SHADING_SIDE, _SHADING_SIDE))
