"""Collections whose series are known, in two halves that share no scene and no photo.

Half 0 is for tuning and half 1 for reporting. The scenes of `holidays` are its authors'. No shared
set has close views of one object, so those are made: four of each of some flowers and objects,
each from another place, turned, unevenly warped and otherwise lit.
"""

import functools

import cv2
import numpy as np

from benchmarks import photosets
from benchmarks.crops import shared_data

OBJECTS = 240
VIEWS = 4
# These classes of WANG are full of real series, which no label tells apart.
NOT_UNRELATED = "horses", "elephants", "buildings"
# Scenes with adjacent numbers are often hard to tell apart, so they go into one half together.
BLOCK = 10


def photos_of(name):
    return sorted(
        p for p in (shared_data() / name).rglob("*.jpg") if p.parent.name not in NOT_UNRELATED
    )


@functools.cache
def objects_and_others():
    every = photos_of("wang") + photos_of("flowers17")
    order = np.random.default_rng(0).permutation(len(every))
    return [every[at] for at in order[:OBJECTS]], [every[at] for at in order[OBJECTS:]]


def write_view(number, path):
    source = cv2.imread(str(objects_and_others()[0][number // VIEWS]))
    rng, size = np.random.default_rng(number), np.array(source.shape[1::-1])
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * size / 2
    turn = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 20), rng.uniform(0.6, 0.85))[:, :2]
    seen = (corners * rng.normal(1, 0.13, (4, 2))) @ turn.T + rng.normal(0, 0.05, 2) * size
    warp = cv2.getPerspectiveTransform(*(np.float32(one + size / 2) for one in (corners, seen)))
    places = cv2.perspectiveTransform(np.float32(np.dstack(np.indices(size).swapaxes(1, 2))), warp)
    depth = np.float32(rng.normal(0, 0.015 * size[0], (3, 4, 2)))
    places += cv2.resize(depth, size.tolist(), interpolation=cv2.INTER_CUBIC)
    view = cv2.remap(source, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    light = rng.uniform(0.8, 1.15) * rng.uniform(0.95, 1.05, 3)
    cv2.imwrite(str(path), np.clip(view * light, 0, 255).astype(np.uint8))


def write_grey(number, path):
    cv2.imwrite(str(path), cv2.imread(str(photos_of("holidays")[number]), cv2.IMREAD_GRAYSCALE))


def scenes(*, grey=False):
    """Of `holidays`, each as a list of paths."""
    photos = photos_of("holidays")
    shown = (
        sorted(photosets.cached("grey", len(photos), write_grey).rglob("*.jpg")) if grey else photos
    )
    found = {}
    for photo, path in zip(photos, shown, strict=True):
        found.setdefault(photo.parent, []).append(path)
    return list(found.values())


def views():
    paths = sorted(photosets.cached("views", OBJECTS * VIEWS, write_view).rglob("*.jpg"))
    return [paths[start : start + VIEWS] for start in range(0, len(paths), VIEWS)]


def half_of(items, half):
    """`half` is 0, 1, or None for both."""
    return [item for at, item in enumerate(items) if half in (None, at // BLOCK % 2)]


def collections(half, small_ones):
    """Each as a name and its true groups."""
    rng = np.random.default_rng(0)
    every = scenes(), scenes(grey=True), views(), objects_and_others()[1]
    holidays, grey, objects, others = (half_of(items, half) for items in every)
    wang, flowers = ([[p] for p in others if p.parts[-3] == name] for name in ("wang", "flowers17"))
    count = sum(map(len, holidays))

    def some(groups, number):
        return [groups[at] for at in rng.permutation(len(groups))[:number]]

    def singles(groups):
        return [[group[rng.integers(len(group))]] for group in groups]

    yield "holidays", holidays
    yield "holidays and wang", holidays + wang
    yield "holidays and as many of wang and flowers17", holidays + some(wang + flowers, count)
    yield (
        "views among unrelated photos",
        some(objects, 60) + some(wang, 200) + singles(holidays),
    )
    yield "views alone", objects
    yield "holidays in grey", grey
    yield "no series", singles(holidays) + some(wang, 150)
    yield "no series, in grey", singles(grey)
    for _ in range(small_ones):
        yield "7 scenes", some(holidays, 7)
        yield "3 scenes and 12 of wang", some(holidays, 3) + some(wang, 12)
        yield "2 scenes", some(holidays, 2)
        yield "no series in 20", some(singles(holidays), 20)
        yield "no series in 5", some(singles(holidays), 5)


def pair_counts(true_groups, found_groups):
    """Pairs that are right, found and true."""
    label = {str(path): at for at, group in enumerate(true_groups) for path in group}
    right = sum(
        label[str(a)] == label[str(b)] for one in found_groups for a in one for b in one if a < b
    )
    found, true = (
        sum(len(g) * (len(g) - 1) // 2 for g in gs) for gs in (found_groups, true_groups)
    )
    return np.array([right, found, true])


def verdict(counts):
    right, found, true = counts
    return f"{right / max(found, 1):.3f} at {right / true:.3f}" if true else f"{found} pairs"
