"""Tags through moves, edits, removal and upgrades."""

import shutil

import pytest
from PIL import ExifTags, Image

import imgsom
from fixtures.photos import fill, put
from imgsom import Filter
from imgsom.library.indexing import read, record, run, scan


def tagged(library, name="keep"):
    return [photo.path for photo in library.photos(Filter(tag=name))]


def shot(path, seed, year):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{year}:01:01 12:00:00"
    return put(path, seed, exif=exif)


def test_a_tag_follows_its_photo_everywhere(library, photos, tmp_path):
    path, _ = fill(photos, 2)
    library.index(photos)
    before = library.revision(), library.map().version
    library.tag(path, "keep")
    assert (library.revision(), library.map().version) == before

    path = path.rename(photos / "renamed.jpg")
    library.index()
    assert tagged(library) == [str(path)]
    put(path, 50)
    library.index()
    library.train(shape=2)
    assert tagged(library) == [str(path)]

    shutil.copytree(photos, tmp_path / "drive")
    library.remove(photos)
    assert library.tags() == {}
    library.index(tmp_path / "drive")
    assert tagged(library) == [str(tmp_path / "drive/renamed.jpg")]


def test_an_edit_leaves_the_twin_its_tag_and_undoing_it_brings_none_back(library, photos):
    edited, twin, alone = (
        put(photos / "a.jpg", 1),
        put(photos / "b.jpg", 1),
        put(photos / "c.jpg", 2),
    )
    library.index(photos)
    library.tag([edited, alone], "keep")
    put(edited, 11), put(alone, 12)
    library.index()
    library.untag(alone, "keep")
    put(alone, 2)
    library.index()
    assert tagged(library) == [str(edited), str(twin)]


def test_another_shot_under_the_same_name_gets_no_tag_but_a_corrected_date_keeps_it(
    library, photos
):
    replaced, corrected = shot(photos / "a.jpg", 1, 2001), shot(photos / "b.jpg", 2, 2001)
    library.index(photos)
    library.tag(photos, "keep")
    shot(replaced, 3, 2020), shot(corrected, 2, 2020)
    library.index()
    assert tagged(library) == [str(corrected)]


def upside_down(path, **options):
    new = read.read_photo(path, **options)
    if not path.endswith("0000.jpg"):
        return new
    picture = imgsom.images.pack(imgsom.images.unpack(new.picture)[::-1].copy())
    return read.New(**vars(new) | {"picture": picture})


def test_a_new_decoder_keeps_tags_and_all_that_it_does_not_change(library, photos, monkeypatch):
    paths = fill(photos, 40)
    twin = shutil.copy(paths[0], photos / "twin 0000.jpg")
    library.index(photos)
    library.tag(paths[0], "keep")
    before, weights = library.photos(), library.map().weights.copy()
    for module in (record, run, scan):
        monkeypatch.setattr(module, "DECODER_VERSION", 10**6)
    monkeypatch.setattr(run, "read_photo", upside_down)
    assert library.index().updated == 41
    after = library.photos()
    assert [one.id for one in after] == [one.id for one in before]
    changed = [new.path for old, new in zip(before, after, strict=True) if old != new]
    assert changed == tagged(library) == [str(paths[0]), str(twin)]
    assert (library.map().weights == weights).all()
    assert (len(library.map()), library.forgettable().pictures, library.check()) == (40, 0, [])
    assert library.index().unchanged == 41


def test_names_are_one_however_they_are_typed_and_bad_ones_are_refused(library, photos):
    fill(photos, 3)
    library.index(photos)
    library.tag([1], " Cafe\u0301  <b>days ")
    library.tag([1, 2], "CAFÉ <B>DAYS")
    assert library.tags() == {"Café <b>days": 2}
    assert library.photo(2).tags == ("Café <b>days",)
    for name in ("", "  ", "a\0", "\x1b[2J", "x" * 201, 5):
        with pytest.raises(imgsom.InputError, match="tag's name"):
            library.tag([3], name)
    with pytest.raises(imgsom.NotFoundError, match="99"):
        library.tag([3, 99], "keep")
    library.untag(None, "café <b>days")
    assert library.tags() == {}
