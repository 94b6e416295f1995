"""However a library is filled, it ends with the map of all its photos, at a bounded cost."""

from dataclasses import replace

import numpy as np
import pytest

import imgsom
from fixtures.generated import generate
from fixtures.photos import fill
from imgsom.features import get_extractor
from imgsom.library.maps import build
from imgsom.library.maps.retraining import Occasion, Training
from imgsom.library.storage.kinds import vectors_of


def vectors_by_path(library):
    return library.map().vectors_of(np.array([photo.content for photo in library.photos()]))


def test_folders_added_in_turn_are_searched_as_if_added_at_once(library, photos, tmp_path):
    for first, count in (0, 50), (50, 10), (60, 10):
        fill(photos / str(first), count, first)
        library.index(photos / str(first))
    with imgsom.Library(tmp_path / "at once", workers=1) as at_once:
        at_once.index(photos)
        np.testing.assert_allclose(vectors_by_path(library), vectors_by_path(at_once), atol=1e-5)


def test_a_map_made_to_be_shown_midway_leaves_no_trace(library, photos):
    for number, path in enumerate(fill(photos, 24)):
        with path.open("rb") as file:
            library.save_upload(path.name, file)
        if number in (19, 23):
            library.index_uploads(more=True)
    assert library.map().training.pictures == 20
    library.index()  # as after an interruption: nothing is new
    final = library.map()
    assert library.index().added == 0 and library.map() is final
    np.testing.assert_array_equal(final.weights, library.train().weights)


@pytest.mark.parametrize(
    ("sizes", "most_unseen"),
    [
        ([50_000] * 10, 0),
        ([5000] + [300] * 4, 0),
        ([25] * 40, 0.03),
        ([1000] * 500, 0.12),
        (range(1, 30_000, 7), 0.12),
    ],
)
def test_all_trainings_together_cost_a_few_times_the_last(sizes, most_unseen):
    training, pictures, total = None, 0, 0
    for size in sizes:
        pictures += size
        if training:
            training = replace(training, churn=pictures - training.pictures)
        if (
            not training
            or training.is_worn_out
            or training.is_outgrown(pictures, Occasion.NEW_FOLDER)
        ):
            training = Training({}, pictures, 0, earlier=training.spent if training else 0)
            total += pictures
        assert total <= 9 * pictures + 50_000
    assert training.pictures >= (1 - most_unseen) * pictures


def test_a_library_too_large_to_hold_gets_every_vector_into_its_cell(tmp_path, monkeypatch):
    monkeypatch.setattr(build, "_TRAINED_ON", 1500)
    monkeypatch.setattr(build, "_ROWS_IN_A_LOT", 1100)
    vectors = np.random.default_rng(0).random((5000, 6), np.float32)
    blobs = {vectors_of(get_extractor("lab")): lambda rows: map(bytes, vectors[rows])}
    with generate(tmp_path, len(vectors), blobs) as library:
        photo_map, contents = library.map("lab"), np.arange(1, len(vectors) + 1)
        assert photo_map.grid.shape == imgsom.som.choose_shape(len(vectors))
        np.testing.assert_array_equal(photo_map.vectors_of(contents), vectors)
        distances = np.linalg.norm(vectors[:, None] - photo_map.weights, axis=2)
        to_own = distances[contents - 1, photo_map.cells_of(contents)]
        np.testing.assert_allclose(to_own, distances.min(axis=1), atol=1e-5)
        assert list(tmp_path.glob("maps/*/*")) == [photo_map.arrays.folder]
