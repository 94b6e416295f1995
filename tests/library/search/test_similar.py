import io
import shutil
from datetime import date

import numpy as np
import pytest
from PIL import ExifTags, Image

import imgsom
from fixtures.photos import draw, fill, put
from imgsom.images import pack, unpack
from imgsom.library import Filter
from tests.systems import needs_links


@pytest.fixture(scope="module")
def indexed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("similar")
    paths = fill(folder / "photos", 120)
    with imgsom.Library(folder / "library", workers=1) as library:
        library.index(folder / "photos")
        yield library, paths


def plain_vector(path):
    return imgsom.extract(unpack(pack(imgsom.load_image(path))), "lab")


@pytest.mark.parametrize("exact", [False, True])
def test_matches_are_ranked_by_true_distance(indexed, exact):
    library, paths = indexed
    distances = {str(p): np.linalg.norm(plain_vector(p) - plain_vector(paths[7])) for p in paths}
    expected = sorted(distances, key=distances.get)[1:11]
    matches = library.similar(paths[7], extractor="lab", exact=exact)
    assert [match.path for match in matches] == expected
    assert [match.distance for match in matches] == pytest.approx([distances[p] for p in expected])


def test_cells_relations_and_rings_follow_the_grid(indexed):
    library, paths = indexed
    photo_map = library.map("lab")

    def unit(path):
        return np.linalg.norm(photo_map.weights - plain_vector(path), axis=1).argmin()

    def steps(cell):
        width = photo_map.grid.shape[1]
        return np.abs(np.subtract(divmod(cell, width), divmod(unit(paths[0]), width))).max()

    everything = library.similar(paths[0], k=1000, extractor="lab")
    assert len(everything) == 119
    for match in everything:
        assert match.cell == unit(match.path)
        assert match.relation == {0: "same", 1: "neighbour"}.get(steps(match.cell), "far")
    for rings in (0, 1, 2, 10**30):
        kept = [match for match in everything if steps(match.cell) <= rings]
        assert library.similar(paths[0], k=1000, extractor="lab", rings=rings) == kept


def test_a_query_may_be_a_path_an_id_a_file_or_a_picture(indexed, tmp_path):
    library, paths = indexed
    own = library.similar(paths[3], k=4)
    outside = library.similar(shutil.copy(paths[3], tmp_path / "copy.jpg"), k=5)
    assert (outside[0].path, outside[0].distance, outside[1:]) == (str(paths[3]), 0, own)
    assert library.similar(outside[0].id, k=4) == own
    assert library.similar(io.BytesIO(paths[3].read_bytes()), k=5) == outside
    by_picture = library.similar(imgsom.load_image(paths[3]), k=5)
    assert [match.id for match in by_picture] == [match.id for match in outside]
    assert library.similar(put(tmp_path / "edited.png", 3))[0].path == str(paths[3])


@needs_links
def test_a_photo_is_itself_through_a_link(indexed, tmp_path, monkeypatch):
    library, paths = indexed
    (tmp_path / "link").symlink_to(paths[3].parent)
    monkeypatch.chdir(tmp_path)
    assert library.similar(f"link/{paths[3].name}", k=4) == library.similar(paths[3], k=4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 0}, "k must be"),
        ({"rings": -1}, "rings must be"),
        ({"rings": 1, "exact": True}, "choose one"),
        ({"extractor": "sift"}, "grey, rgb, lab"),
    ],
)
def test_bad_requests_are_named(indexed, options, message):
    library, paths = indexed
    with pytest.raises(imgsom.InputError, match=message):
        library.similar(paths[0], **options)


def test_bad_queries_are_named(indexed):
    library, _ = indexed
    with pytest.raises(imgsom.ImageError, match=r"test_similar\.py: not a picture"):
        library.similar(__file__)
    with pytest.raises(imgsom.NotFoundError):
        library.similar(10**30)


def test_identical_files_fold_and_come_first_among_equals(library, photos):
    for width in range(1, 31):
        Image.new("RGB", (8 * width, 8), "teal").save(photos / f"{width}.png")
    for name in ("twin.png", "triplet.png"):
        shutil.copy(photos / "17.png", photos / name)
    library.index(photos, extractor="lab")
    [first] = library.similar(photos / "17.png", k=1, extractor="lab")
    assert first.path in (str(photos / "twin.png"), str(photos / "triplet.png"))
    assert (first.distance, first.relation, first.copies) == (0, "same", 1)
    from_another = library.similar(photos / "1.png", k=99, extractor="lab")
    assert sorted(match.copies for match in from_another) == [0] * 28 + [2]


def test_one_photo_is_enough(library, photos, tmp_path):
    [path] = fill(photos, 1)
    library.index(photos)
    assert library.similar(path) == []
    assert [match.path for match in library.similar(put(tmp_path / "q.jpg", 5))] == [str(path)]


def test_the_map_owes_nothing_to_names_or_workers(indexed, tmp_path):
    library, paths = indexed
    (tmp_path / "photos").mkdir()
    for place, path in enumerate(reversed(paths)):
        shutil.copy(path, tmp_path / f"photos/{place}.jpg")
    with imgsom.Library(tmp_path / "other", workers=2) as other:
        other.index(tmp_path / "photos")
        assert np.array_equal(other.map().weights, library.map().weights)


def test_cells_list_every_picture_once_the_most_typical_first(indexed):
    library, paths = indexed
    photo_map = library.map("lab")
    listed = []
    for cell, typical in enumerate(photo_map.most_typical()):
        members = library.photos_showing(photo_map.members(cell))
        errors = [np.linalg.norm(plain_vector(p.path) - photo_map.weights[cell]) for p in members]
        assert (len(members), errors) == (photo_map.counts[cell], sorted(errors))
        assert typical == (members[0].content if members else -1)
        listed += [photo.path for photo in members]
    assert sorted(listed) == list(map(str, paths))


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (Filter(folder="ROME"), {"Rome/Day_1.jpg", "Rome/night/b.jpg", "Rome 2/c.jpg"}),
        (Filter(name="day_"), {"Rome/Day_1.jpg"}),
        (Filter(name="?.JPG"), {"Rome/night/b.jpg", "Rome 2/c.jpg", "d.jpg"}),
        (Filter(taken_from=date(2020, 1, 2), taken_to=date(2020, 1, 2)), {"Rome/night/b.jpg"}),
        (Filter(folder="night", name="c"), set()),
    ],
)
def test_filters(library, photos, where, expected):
    for day, name in enumerate(["Rome/Day_1.jpg", "Rome/night/b.jpg", "Rome 2/c.jpg"], 1):
        exif = Image.Exif()
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"2020:01:0{day} 23:59:59"
        put(photos / name, day, exif=exif)
    shutil.copy(put(photos / "d.jpg", 9), photos / "also d.jpg")
    library.index(photos)
    matches = library.similar(np.asarray(draw(50)), where=where)
    assert {match.path for match in matches} == {str(photos / name) for name in expected}
    assert len(library.similar(np.asarray(draw(50)), where=Filter(folder=f"{photos}/Rome"))) == 2
