"""Fit the weights in `imgsom/library/datasets/quality.py`, on the half that is not reported on.

python -m benchmarks.audit_fit
"""

import cv2
import numpy as np
from PIL import Image
from sklearn.linear_model import LogisticRegression

from benchmarks.photosets import SETS, half_of
from fixtures.faults import FAULTS, SOUND, as_jpeg, read, shrunk
from imgsom.images import decode
from imgsom.library.datasets import quality

# Of the sound examples, which are harder than most collections.
FALSE_ALARMS = {"blurry": 0.003, "bright": 0.004}


def resized(picture, longest, rng):
    """As data sets do it: to a square or not, by any filter, and now and then in grey."""
    if rng.random() < 0.08:
        picture = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    if longest is None or rng.random() < 0.5:
        return shrunk(picture, longest)
    filters = Image.Resampling.BILINEAR, Image.Resampling.BICUBIC, Image.Resampling.LANCZOS
    return np.asarray(Image.fromarray(picture).resize((longest,) * 2, filters[rng.integers(3)]))


def examples(rng):
    """The kind of each one's fault, or "", and its picture."""
    for path in (path for name in SETS for path in half_of(name, 0)):
        whole = read(path)
        for longest in None, rng.choice([32, 48, 64]), rng.choice([96, 128, 160, 224]):
            picture = resized(whole, longest, rng)
            yield "", picture
            kind, plant = FAULTS[rng.choice(["defocus", "shake", "bright"])]
            yield kind, plant(picture, rng)
            if rng.random() < 0.6:
                yield "", SOUND[rng.choice([*SOUND], p=[0.45, 0.15, 0.2, 0.1, 0.1])](picture, rng)


def fit(name, terms, kinds, kind):
    terms = np.array(terms)[:, :-1]
    model = LogisticRegression(C=10, max_iter=5000).fit(terms, kinds == kind)
    odds = terms @ model.coef_[0]
    limit = np.quantile(odds[kinds == ""], 1 - FALSE_ALARMS[kind])
    weights = " ".join(f"{weight:.2f}" for weight in [*model.coef_[0], -limit])
    print(f"{name} finds {np.mean(odds[kinds == kind] > limit):.1%}: {weights}")


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    kinds, blur, glare = [], [], []
    for kind, picture in examples(rng):
        if rng.random() < 0.8:
            picture = decode(as_jpeg(picture, rng), longest=quality.JUDGED_SIDE).picture
        kinds.append(kind)
        blur.append(quality.blur_terms(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)))
        glare.append(quality.glare_terms(picture))
    fit("BLUR_WEIGHTS", blur, np.array(kinds), "blurry")
    fit("GLARE_WEIGHTS", glare, np.array(kinds), "bright")
