import os
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageDraw, ImageFont, ImageOps

from fixtures import light_edits as edits
from fixtures.pairs import original_and_copy
from imgsom.library.duplicates import sources
from tests.copies.scenes import photo

REASONS = {
    "shrink": ("most pixels", "smaller"),
    "enlarge": ("enlarged from it", "larger"),
    "contrast": ("came first", "other tone"),
    "quality": ("came first", "saved again"),
    "turn": ("came first", "turned or mirrored"),
    "crop": ("whole frame", "cropped"),
    "grey": ("its colour", "grey"),
    "watermark": ("no added lettering", "lettering"),
    "cut short": ("not cut short", "cut short"),
    "stripped": ("a position", "no caption"),
    "HEIC export": ("format", "other format"),
}


def write_pair(shelf, kind, scene="coffee"):
    data = edits.encode(photo(scene), quality=80)
    original, copy = original_and_copy(data, kind, np.random.default_rng(2))
    paths = [shelf.write(f"{scene}-z.jpg", original), shelf.write(f"{scene}-a.jpg", copy)]
    os.utime(paths[1], (1e9, 1e9))
    return paths


@pytest.mark.parametrize("kind", REASONS)
def test_the_original_is_kept_though_its_copy_is_older(shelf, kind):
    pairs = [write_pair(shelf, kind, scene) for scene in ("astronaut", "chelsea", "coffee")]
    reviews = shelf.index().reviews()
    assert sorted(review.group.paths for review in reviews) == pairs
    reason, edit = REASONS[kind]
    for review in reviews:
        assert reason in review.reason
        assert edit in review.members[1].edits


def test_originals_are_read_once_and_only_when_in_reach(shelf, monkeypatch):
    paths = write_pair(shelf, "enlarge")
    library, unplugged = shelf.index(), shelf.root.with_name("unplugged")
    shelf.root.rename(unplugged)
    assert library.duplicates()[0].paths == paths[::-1]
    unplugged.rename(shelf.root)
    assert library.duplicates()[0].paths == paths
    monkeypatch.setattr(sources, "run_batches", None)
    shelf.save("another.jpg", "rocket")
    assert shelf.index().duplicates()[0].paths == paths


def spare_if_nothing_is_added(library):
    plan = library.plan(library.reviews(), "confirmed", keep_edited=True)
    return [Path(member.photo.path).name for member, _ in plan.given_up]


def test_a_form_with_another_sum_adds_something(shelf):
    for name, total in ("a.png", "100"), ("b.png", "700"), ("c.jpg", "100"):
        form = Image.new("RGB", (1240, 1754), "white")
        form.paste(photo("coffee").resize((1000, 700)), (120, 120))
        font = ImageFont.load_default(24)
        ImageDraw.Draw(form).text((120, 1600), f"Total {total}", "black", font)
        form.reduce(1 + (name == "c.jpg")).save(shelf.path(name), quality=40, compress_level=1)
    os.utime(shelf.path("a.png"), (1e9, 1e9))
    library, unplugged = shelf.index(), shelf.root.with_name("unplugged")
    shelf.root.rename(unplugged)
    assert spare_if_nothing_is_added(library) == []
    unplugged.rename(shelf.root)
    assert spare_if_nothing_is_added(library) == ["c.jpg"]
    [group] = library.duplicates()
    assert "differs in detail" in group.edits[group.paths.index(shelf.path("b.png"))]


def test_a_file_that_changed_since_indexing_is_no_evidence(shelf):
    original, _ = write_pair(shelf, "enlarge")
    library, data = shelf.index(), Path(original).read_bytes()
    photo("rocket").save(original)
    library.duplicates()
    shelf.write(original, data)
    assert library.duplicates()[0].paths[0] == original


def test_frames_within_one_second_are_apart_and_a_stripped_copy_is_a_copy(shelf):
    for fraction in ("10", "35"):
        exif = Image.Exif()
        exif[ExifTags.IFD.Exif] = {
            ExifTags.Base.DateTimeOriginal: "2020:05:05 10:00:00",
            ExifTags.Base.SubsecTimeOriginal: fraction,
        }
        shelf.save(f"{fraction}.jpg", exif=exif)
    assert shelf.index().duplicates() == []
    stripped = shelf.save("stripped.jpg")
    [group] = shelf.index().duplicates()
    assert group.paths[1:] == [stripped]


@pytest.mark.parametrize("suffix", ["gif", "webp", "tif"])
def test_files_that_share_only_their_first_frame_are_not_copies(shelf, suffix):
    first = photo("coffee").reduce(2)
    first.save(shelf.path("still.png"))
    for turn in (ImageOps.mirror, ImageOps.flip):
        path = shelf.path(f"{turn.__name__}.{suffix}")
        first.save(path, save_all=True, append_images=[turn(first)])
    assert shelf.index().duplicates() == []
