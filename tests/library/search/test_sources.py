import io

import numpy as np
import pytest
from PIL import Image

from fixtures import light_edits as edits
from fixtures import reuses as reuse
from imgsom import Filter, Library
from imgsom.library.search import sources
from imgsom.library.storage.kinds import KEYPOINTS
from tests.copies.scenes import NAMES, photo


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """The photos, a crop of one, and a screenshot of another shot, which lures the extractor."""
    folder, rng = tmp_path_factory.mktemp("photos"), np.random.default_rng(0)
    for name in NAMES:
        photo(name).save(folder / f"{name}.jpg", quality=90)
    photo("astronaut").crop((0, 0, 260, 240)).save(folder / "head.jpg", quality=90)
    _, next_shot = edits.part_moved(photo("coffee"), rng)
    reuse.screenshot(next_shot, np.random.default_rng(0)).save(folder / "screen.jpg")
    with Library(tmp_path_factory.mktemp("library"), workers=1) as library:
        library.index(folder)
        yield library


def outside(image):
    return io.BytesIO(edits.encode(image, quality=80))


def marked(matches):
    names = [match.path.replace("\\", "/").rpartition("/")[2][:-4] for match in matches]
    return [name for name, match in zip(names, matches, strict=True) if match.same_picture]


def test_the_source_of_a_screenshot_comes_ahead_of_smaller_distances(library):
    screen = reuse.screenshot(photo("coffee"), np.random.default_rng(0))
    first, *rest = library.similar(outside(screen), k=len(library))
    unaided = library.similar(outside(screen), k=len(library), exact=True)
    assert marked([first, *rest]) == ["coffee"]
    assert first.distance > rest[0].distance
    # Nothing else changes, the source's own distance included.
    assert rest == [match for match in unaided if match.id != first.id]
    assert [first.distance] == [match.distance for match in unaided if match.id == first.id]


@pytest.mark.parametrize(
    "options", [{"exact": True}, {"rings": 9}, {"extractor": "lab"}, {"structure": 0.9}]
)
def test_any_choice_of_measure_shows_what_the_extractor_sees_alone(library, options):
    matches = library.find(outside(photo("coffee").reduce(2)), k=20, **options)
    assert marked(matches) == []
    assert [match.distance for match in matches] == sorted(match.distance for match in matches)


def test_the_whole_photo_comes_before_a_crop_that_is_nearer(library):
    query = photo("astronaut").crop((5, 5, 250, 230)).transpose(Image.Transpose.ROTATE_90)
    assert marked(library.similar(outside(query))) == ["astronaut", "head"]


def test_another_shot_a_flat_colour_and_a_filtered_source_are_not_marked(library):
    _, moved = edits.part_moved(photo("chelsea"), np.random.default_rng(0))
    assert marked(library.similar(outside(moved))) == []
    assert marked(library.similar(np.full((1, 1, 3), 200, np.uint8))) == []
    small = photo("coffee").reduce(2)
    assert marked(library.similar(outside(small), where=Filter(name="screen"))) == []
    assert library.similar(outside(small), where=Filter(name="nothing")) == []


@pytest.mark.parametrize(
    ("region", "expected"),
    [((0.3, 0.1, 0.6, 0.45), ["head"]), ((0.4, 0.2, 0.45, 0.25), ["head"]), ((0.5, 0.6, 1, 1), [])],
)
def test_a_region_puts_first_the_photos_that_contain_it(library, region, expected):
    [astronaut] = library.photos(Filter(name="astronaut"))
    assert marked(library.find(astronaut.id, region=region)) == expected


def test_a_part_of_a_collage_finds_its_photo(library):
    collage = Image.new("RGB", (800, 267))
    collage.paste(photo("coffee")), collage.paste(photo("chelsea"), (400, 0))
    assert marked(library.find(outside(collage), region=(0.6, 0.1, 0.9, 0.9)))[:1] == ["chelsea"]


def test_a_search_describes_only_a_few_photos_and_the_next_goes_on(library, monkeypatch):
    monkeypatch.setattr(sources, "_MADE_AT_ONCE", (1, 2))
    store = library._context.derived.store(KEYPOINTS)
    store.erase(store.keys())
    stranger = np.random.default_rng(1).integers(256, size=(64, 64, 3), dtype=np.uint8)
    for described in (3, 6):
        library.similar(stranger)
        assert len(store.keys()) == described
