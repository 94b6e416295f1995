import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from fixtures.serving import family_of, write_families
from imgsom import Library
from imgsom.features import get_extractor
from imgsom.library.maps.name_votes import votes_of
from imgsom.library.maps.names import _sample, names_in
from imgsom.library.maps.vocabulary import DECOYS, NAMES
from imgsom.library.storage.derived import FINAL, NONE
from tests.library.maps.subjects import SUBJECTS, describe, showing, use_axes


def names_on(subjects):
    """For a mosaic with that subject in each slot."""
    places = np.indices(subjects.shape).reshape(2, -1).T
    return names_in("mosaic", subjects.shape, places, votes_of(showing(subjects.ravel())))


def filled(subject, shape=(20, 30)):
    return np.full(shape, subject, object)


def texts(names):
    return {name.text for name in names}


def test_broad_names_show_from_afar_and_finer_ones_nearer():
    subjects = filled("a blur", (40, 60))
    subjects[:, 30:] = "streets"
    kinds = np.array([["roses", "tulips", "daisies"], ["irises", "poppies", "lilies"]], object)
    subjects[:, :30] = np.tile(kinds.repeat(5, axis=0).repeat(5, axis=1), (4, 2))
    names = names_on(subjects)
    afar, near = ([name for name in names if name.is_shown(scale)] for scale in (6, 60))
    assert "flowers" in texts(afar)
    assert not texts(afar) & set(kinds.ravel())
    assert texts(near) >= set(kinds.ravel())
    assert all(name.side * 60 < 800 for name in near)
    for name in names:
        assert name.text in (subjects[name.row, name.column], "flowers", "plants", "towns")


def test_a_mixture_has_no_name():
    unrelated = ["dogs", "pizza", "buses", "clouds", "castles", "receipts", "roses", "skiing"]
    rows, columns = np.indices((20, 30))
    assert names_on(np.array(unrelated, object)[(3 * rows + columns) % 8]) == []


def test_what_all_photos_show_sets_no_area_apart():
    subjects = filled("roses")
    subjects[:, 15:] = "tulips"
    assert texts(names_on(subjects)) == {"roses", "tulips"}


def test_photos_that_fit_nothing_well_have_no_vote():
    assert votes_of(showing(["roses"]) * 0.07).fits.any()
    assert not votes_of(showing(["roses"]) * 0.05).fits.any()


def test_decoys_are_never_shown():
    subjects = filled("people")
    subjects[:, 15:] = "mosques"
    assert texts(names_on(subjects)) == {"buildings"}
    assert not set(DECOYS) & set(NAMES)


@pytest.mark.parametrize(("beside", "expected"), [("a blur", {"horses"}), ("a face", set())])
def test_an_animal_is_not_named_among_people(beside, expected):
    subjects = filled("a blur")
    subjects[4:16, 4:16] = "horses"
    subjects[4:17:3, 4:17:3] = beside
    assert texts(names_on(subjects)) == expected


def test_names_cover_neither_each_other_nor_the_edge_at_any_scale():
    patches = np.random.default_rng(0).choice(np.array(NAMES, object), (10, 15))
    names = names_on(patches.repeat(3, axis=0).repeat(3, axis=1))
    assert len(names) > 100
    for scale in (5, 12, 25, 41, 60, 200):
        shown = [name for name in names if name.is_shown(scale)]
        assert shown
        for name in shown:
            assert min(name.column + 0.5, 44.5 - name.column) * scale >= 4 * len(name.text)
        for a, b in itertools.combinations(shown, 2):
            is_beside = abs(a.column - b.column) * scale > 4.5 * len(a.text + b.text) + 16
            assert is_beside or abs(a.row - b.row) * scale > 24


def test_a_large_mosaic_is_sampled_where_photos_are_described():
    asked = []

    def so_far(_, contents):
        asked.extend(contents)
        return [(NONE, None) if id % 3 else (FINAL, np.float32([id])) for id in contents]

    slots = np.arange(83 * 122).reshape(83, 122)
    context = SimpleNamespace(derived=SimpleNamespace(vectors_so_far=so_far))
    places, vectors = _sample(context, None, slots, 8)
    assert len({tuple(place) for place in places // 8}) == len(places) == 10 * 15
    assert np.array_equal(slots[tuple(places.T)], vectors[:, 0])
    assert len(asked) < 4 * len(places)


def test_a_library_is_named_by_the_vectors_that_it_has(tmp_path, monkeypatch):
    use_axes(monkeypatch)
    with Library(tmp_path / "library", workers=1) as library:
        library.index(write_families(tmp_path / "photos"))
        photos, photo_map = library.photos(), library.map()
        subjects = {photo.content: SUBJECTS[family_of(photo.path)] for photo in photos}
        assert library.names() == []
        describe(library, photos[:12])
        assert library.names() == []

        describe(library, photos[12:], coarse=True)
        names, slots = library.names(), library.mosaic(photo_map)
        assert {name.view for name in names} == {"mosaic", "clusters"}
        for name in names:
            if name.view == "mosaic":
                assert name.text == subjects[slots[name.row, name.column]]
            else:
                cell = name.row * photo_map.grid.shape[1] + name.column
                assert name.text == subjects[photo_map.members(cell)[0]]

        monkeypatch.setattr(type(get_extractor("siglip").model), "ready", False)
        assert library.names() == []
