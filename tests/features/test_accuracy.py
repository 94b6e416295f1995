"""The least scores on the public labelled sets, ranking every stored picture against the rest."""

from functools import cache

import cv2
import numpy as np
import pytest
from scipy.spatial.distance import cdist

import imgsom
from imgsom.features import get_extractor
from imgsom.images import pack, unpack


@cache
def labelled(folder):
    paths = sorted(folder.glob("*/*"))
    pictures = [unpack(pack(imgsom.load_image(path))) for path in paths]
    return pictures, np.array([path.parent.name for path in paths])


@cache
def searched(folder, name):
    extractor = get_extractor(name)
    raw = extractor.extract_batch(labelled(folder)[0])
    learned = extractor.learn(raw)
    return extractor.project(raw, learned), learned


def scores(folder, name):
    """mAP, P@1 and P@10."""
    labels, vectors = labelled(folder)[1], searched(folder, name)[0]
    apart = cdist(vectors, vectors)
    np.fill_diagonal(apart, np.inf)
    right = labels[apart.argsort(axis=1)[:, :-1]] == labels[:, None]
    precisions = right.cumsum(axis=1) / np.arange(1, len(labels))
    average = (precisions * right).sum(axis=1) / right.sum(axis=1)
    return np.array([average.mean(), right[:, 0].mean(), right[:, :10].mean()])


@pytest.fixture(scope="module", autouse=True)
def _free_the_pictures():
    yield
    labelled.cache_clear()


@pytest.mark.parametrize(
    ("name", "least"),
    [("grey", 0.40), ("rgb", 0.55), ("lab", 0.65), ("segments", 0.68), ("haar", 0.66)],
)
def test_precision_at_ten_on_wang(shared_data, name, least):
    assert scores(shared_data / "wang", name)[2] >= least


@pytest.mark.parametrize(
    ("folder", "least"),
    [
        ("wang", [0.81, 0.93, 0.91]),
        ("holidays", [0.84, 0.87, 0.185]),
        ("flowers17", [0.62, 0.86, 0.80]),
    ],
)
def test_fusion(shared_data, folder, least):
    measured = scores(shared_data / folder, "fusion")
    assert (measured >= least).all(), measured


@pytest.mark.parametrize(
    "edit",
    [
        lambda picture: cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
        lambda picture: picture[10:-20, 30:-10],
        lambda picture: cv2.convertScaleAbs(picture, alpha=0.65),
    ],
    ids=["half size", "cropped", "darker"],
)
def test_fusion_puts_the_original_of_an_edited_copy_first(shared_data, edit):
    fusion = get_extractor("fusion")
    vectors, learned = searched(shared_data / "wang", "fusion")
    copies = [unpack(pack(edit(picture))) for picture in labelled(shared_data / "wang")[0][::8]]
    first = cdist(fusion.project(fusion.extract_batch(copies), learned), vectors).argmin(axis=1)
    assert (first == np.arange(0, len(vectors), 8)).mean() >= 0.98
