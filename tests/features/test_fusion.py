import cv2
import numpy as np
import pytest
from PIL import Image

import imgsom
from imgsom.features import DEFAULT_EXTRACTOR, get_extractor
from imgsom.features.fusion import transform
from imgsom.images import pack, unpack
from tests.features.pictures import PHOTOS, distances, drawn, photo, views

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

fusion = get_extractor("fusion")
EACH = 40
LABELS = np.repeat(np.arange(len(PHOTOS)), EACH)


@pytest.fixture(scope="module")
def raw():
    return fusion.extract_batch([view for name in PHOTOS for view in views(name, EACH)])


def precision(vectors, k):
    ranked = distances(vectors, vectors).argsort(axis=1)[:, 1 : k + 1]
    return np.equal(LABELS[ranked], LABELS[:, None]).mean()


def test_it_is_the_default_and_small_enough_to_store_and_index(raw):
    assert get_extractor(DEFAULT_EXTRACTOR) is fusion
    assert raw.shape[1] <= 1000
    assert fusion.project(raw, fusion.learn(raw)).shape[1] <= 256


def test_learning_draws_views_of_one_photo_together(raw):
    def spread_within_to_between(vectors):
        apart, same = distances(vectors, vectors), np.equal.outer(LABELS, LABELS)
        return apart[same].mean() / apart[~same].mean()

    vectors = fusion.project(raw, fusion.learn(raw))
    assert precision(vectors, EACH - 1) > 0.99
    assert spread_within_to_between(vectors) < 0.7 * spread_within_to_between(raw)


@pytest.mark.parametrize(
    "known",
    [[0], [0, 40], [0, 40, 80, 160, 200], [160] * 300, list(range(160, 200))],
    ids=["one", "two", "five", "one picture 300 times", "bricks only"],
)
def test_a_poor_collection_does_not_spoil_later_additions(raw, known):
    assert precision(fusion.project(raw, fusion.learn(raw[known])), 10) > 0.97


@pytest.mark.parametrize("count", [2, 5, 8])
def test_a_tiny_collection_answers_outside_queries(raw, count):
    stored, queries = raw[::EACH][:count], raw[count > LABELS]
    learned = fusion.learn(stored)
    apart = distances(fusion.project(queries, learned), fusion.project(stored, learned))
    assert (apart.argmin(axis=1) == LABELS[count > LABELS]).mean() > 0.95


def test_one_wild_entry_does_not_decide_a_search(raw):
    learned = fusion.learn(raw)
    wild = raw.copy()
    wild[np.arange(len(raw)), np.arange(len(raw))] += 30
    nearest = distances(fusion.project(wild, learned), fusion.project(raw, learned)).argmin(axis=1)
    assert (LABELS[nearest] == LABELS).all()


def test_a_row_does_not_depend_on_the_other_rows(raw, monkeypatch):
    learned = fusion.learn(raw[::2])
    monkeypatch.setattr(transform, "_BLOCK_ROWS", 7)
    alone = np.concatenate([fusion.project(row[None], learned) for row in raw[:30]])
    np.testing.assert_allclose(alone, fusion.project(raw, learned)[:30], atol=1e-5)
    assert fusion.project(raw[:0], learned).shape == (0, alone.shape[1])


def test_the_order_of_the_collection_does_not_matter(raw):
    forward, backward = (fusion.project(raw[::8], fusion.learn(rows)) for rows in (raw, raw[::-1]))
    np.testing.assert_allclose(
        distances(forward, forward), distances(backward, backward), atol=0.01
    )


def test_what_is_learned_stays_bounded(raw, monkeypatch):
    monkeypatch.setattr(transform, "_MOST_ANCHORS", 50)
    few, many = (fusion.learn(raw[:n]) for n in (60, 320))
    assert {k: v.shape for k, v in few.items()} == {k: v.shape for k, v in many.items()}


def test_nearest_rows_match_sorting(monkeypatch):
    monkeypatch.setattr(transform, "_BLOCK_ROWS", 16)
    points = np.random.default_rng(0).normal(size=(50, 6)).astype(np.float32)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    expected = distances(points, points).argsort(axis=1)[:, 1:5]
    np.testing.assert_array_equal(transform._nearest(points), expected)


@pytest.mark.parametrize(
    "edit",
    [
        lambda picture: picture,
        lambda picture: unpack(pack(picture)),
        lambda picture: cv2.convertScaleAbs(picture, alpha=0.93),
    ],
    ids=["same", "recompressed", "darker"],
)
def test_a_copy_comes_before_other_views_of_the_scene(raw, edit):
    learned = fusion.learn(raw)
    copies = fusion.extract_batch([edit(next(views(name, 1))) for name in PHOTOS])
    apart = distances(fusion.project(copies, learned), fusion.project(raw, learned))
    assert apart.argmin(axis=1).tolist() == list(range(0, len(raw), EACH))


def test_frames_of_a_pan_keep_their_order():
    frames = fusion.extract_batch([photo("coffee")[100:260, x : x + 200] for x in range(300)])
    vectors = fusion.project(frames, fusion.learn(frames))
    nearest = distances(vectors, vectors).argsort(axis=1)[:, 1:5]
    assert np.abs(nearest - np.arange(300)[:, None]).max() <= 12


def test_colour_and_structure_come_apart():
    def parts_apart(*names):
        rows = fusion.extract_batch([drawn(name) for name in names])
        parts = fusion.colour_and_structure(rows, fusion.learn(rows))
        return [np.linalg.norm(first - second) for first, second in parts]

    colour, structure = parts_apart("red-disc", "green-disc")
    assert colour > 3 * structure
    colour, structure = parts_apart("upright-stripes", "level-stripes")
    assert structure > 10 * colour


def test_a_library_of_five_finds_the_other_view(tmp_path):
    for name in PHOTOS[:5]:
        Image.fromarray(next(views(name, 1))).save(tmp_path / f"{name}.png")
    with imgsom.Library(tmp_path / ".library", workers=1) as library:
        library.index(tmp_path)
        for name in PHOTOS[:5]:
            (match,) = library.similar(next(views(name, 1, seed=1)), k=1)
            assert match.path == str(tmp_path / f"{name}.png")
