"""Fits the weights in `imgsom/library/duplicates/links.py`, on the tuning half of `series_sets`.

    IMGSOM_TEST_DATA=... python -m benchmarks.series_fit

Run it when fusion or the keypoints change. The made-up views are left out, as too easy.
"""

import functools

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks import series_sets
from imgsom.copies import keypoints
from imgsom.copies.matching import inliers_in_any_grip
from imgsom.features import get_extractor
from imgsom.images import load_image, pack, unpack
from imgsom.library.duplicates import links, scenes, shots

FUSION = get_extractor(scenes.EXTRACTOR)
RIDGE = 0.05
SURELY_ONE_SCENE = 8


@functools.cache
def described(path):
    picture = unpack(pack(load_image(path)))
    return FUSION.extract(picture), keypoints.describe(picture)


def examples(groups, tuning):
    """The terms of the candidate pairs among the photos `tuning`, and which pairs are true."""
    paths = [path for group in groups for path in group]
    labels = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    raw, records = map(np.array, zip(*map(described, paths), strict=True))
    vectors = FUSION.project(raw, FUSION.learn(raw))
    undated = np.array([(np.nan, 0, 0, np.nan)] * len(paths), shots.EXPOSURES)
    short = scenes.colours_and_descriptors(FUSION, raw)
    looks = links.Looks(vectors, np.zeros(len(paths), np.int64), *short, undated)
    pairs, terms = links.evidence(looks, vectors[:1], lambda: None)
    is_tuning = np.array([path in tuning for path in paths])[pairs].all(axis=1)
    pairs, terms = pairs[is_tuning], terms[is_tuning]
    inliers = inliers_in_any_grip(*records[pairs.T])
    terms[:, -2:] = links.agreement(inliers)
    is_true = np.equal(*labels[pairs.T])
    # The unrelated photos hold some unlabelled series. Only the dinosaurs are known to be none.
    folders = np.array([path.parent.name for path in paths])[pairs.T]
    is_unsure = np.equal(*folders) & (folders[0] != "dinosaurs") & (inliers >= SURELY_ONE_SCENE)
    return terms[is_true | ~is_unsure], is_true[is_true | ~is_unsure]


def main():
    # Also within the whole collections, whose crowds make other scales than a half's.
    sets = [*series_sets.collections(0, 10), *series_sets.collections(None, 0)]
    tuning = {path for _, groups in series_sets.collections(0, 0) for one in groups for path in one}
    found = [examples(groups, tuning) for name, groups in sets if "views" not in name]
    terms, is_true = map(np.concatenate, zip(*found, strict=True))

    def loss(weights):
        odds = terms @ weights
        value = np.logaddexp(0, odds).sum() - odds[is_true].sum() + RIDGE * weights @ weights
        return value, (expit(odds) - is_true) @ terms + 2 * RIDGE * weights

    fitted = minimize(loss, np.zeros(terms.shape[1]), jac=True).x
    for name, weights in {"fitted": fitted, "in use": links.WEIGHTS}.items():
        print(f"{name}: {weights.round(2).tolist()}, loss {loss(weights)[0]:.0f}")


if __name__ == "__main__":
    main()
