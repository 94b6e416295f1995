"""Filters, orders and pages, against filtering and sorting every photo in plain Python."""

import json
import os
import shutil
from collections import Counter
from datetime import date, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

import imgsom
from fixtures.photos import put
from imgsom import Filter
from imgsom.cli import main
from tests import manual

FOLDERS = ["", "horses", "horses 2", "horses/wild", "sea-horses", "Café/m", "backup", "0"]
NAMES = ["a.jpg", "horses.jpg", "m.jpg", "x[1].JPG", "École.jpg"]


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    root = tmp_path_factory.mktemp("query").resolve() / "photos"
    for seed, (folder, name) in enumerate((f, n) for f in FOLDERS for n in NAMES):
        exif = Image.Exif()
        if seed % 3:
            taken = f"{2018 + seed % 4}:06:{1 + seed % 28:02} 23:59:59"
            exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
        path = put(root / folder / name, seed, exif=exif)
        os.utime(path, (moment := 1.5e9 + seed * 7919 % 40 * 4e6, moment))
    for name in NAMES[:3]:
        shutil.copy(root / "horses" / name, root / "backup" / f"twin {name}")
    with imgsom.Library(root.with_name("library"), workers=1) as library:
        library.index(root, extractor="lab")
        (root / "backup/twin a.jpg").unlink()
        library.index(extractor="lab")
        library.tag([root / "horses/wild", root / "m.jpg"], "Best Shots")
        yield library, root, library.photos_by_id(range(1, 99))


def passes(photo, where, root, everything):
    folder = Path(photo.path).parent
    name, below = Path(photo.path).name.lower(), folder.relative_to(root.parent).as_posix().lower()
    backed_up = {one.content for one in everything if Path(one.path).parent == root / "backup"}
    day = photo.taken and date.fromisoformat(photo.taken[:10])
    searched = [name, f"{below}/", *(tag.lower() for tag in photo.tags)]
    return (
        (not where.folder or where.folder.strip().lower() in f"{folder.as_posix().lower()}/")
        and (not where.name or where.name.lower() in name)
        and (not where.taken_from or (day and day >= where.taken_from))
        and (not where.taken_to or (day and day <= where.taken_to))
        and (not where.not_in or photo.content not in backed_up)
        and (not where.tag or "Best Shots" in photo.tags)
        and all(any(w in text for text in searched) for w in (where.text or "").lower().split())
    )


KEYS = {
    "path": lambda photo: photo.path,
    "name": lambda photo: (Path(photo.path).name.lower(), photo.id),
    "size": lambda photo: (photo.size, photo.id),
    "date": lambda p: (p.taken or datetime.fromtimestamp(p.modified).isoformat(), p.id),
}


def one_of(*values):
    return st.sampled_from([None, None, *values])


@settings(max_examples=150)
@given(
    st.fixed_dictionaries(
        {
            "folder": one_of("/horses", " HORSES/ ", "é/m", "/wild/"),
            "name": one_of("HORSES", "[1]", "éco"),
            "taken_from": one_of(date(2019, 6, 2)),
            "taken_to": one_of(date(2020, 6, 11)),
            "not_in": one_of("backup"),
            "tag": one_of(" best  shots"),
            "text": one_of("horses", "best m", "query", "photos CAFÉ"),
        }
    ),
    st.sampled_from(sorted(KEYS)),
    st.booleans(),
    st.integers(0, 5),
    one_of(0, 3),
)
def test_any_filter_order_and_page(filled, fields, order, backwards, offset, limit):
    library, root, everything = filled
    where = Filter(**fields | {"not_in": fields["not_in"] and root / fields["not_in"]})
    passing = [photo for photo in everything if passes(photo, where, root, everything)]
    expected = sorted(passing, key=KEYS[order], reverse=backwards)
    found = library.photos(where, order="-" * backwards + order, offset=offset, limit=limit)
    assert found == expected[offset:][:limit]
    assert library.count(where) == len(expected)
    matches = library.similar(imgsom.load_image(root / "a.jpg"), 99, "lab", where=where)
    assert {match.id for match in matches} <= {photo.id for photo in passing}
    assert sum(1 + match.copies for match in matches) == len(passing)
    assert len(library.sample(99, "lab", where=where)) == len(matches)


@pytest.mark.parametrize(
    "typed", ["{root}/horses", "{root}/horses/", " {root}/HORSES ", "{root}\\horses", "horses"]
)
def test_a_folder_that_is_named_means_that_folder(filled, typed, monkeypatch, capsys):
    library, root, _ = filled
    monkeypatch.chdir(root)
    text = typed.format(root=root)
    expected = sorted(str(path) for path in (root / "horses").rglob("*.*"))
    assert [photo.path for photo in library.photos(Filter(text))] == expected
    assert main(["list", "--folder", text, "--library", str(library.folder)]) == 0
    assert capsys.readouterr().out.splitlines() == expected
    assert library.count(Filter(root.parent)) == len(library)


def test_years_and_the_shuffled_order(filled):
    library, _, everything = filled
    assert library.years() == Counter(int(one.taken[:4]) for one in everything if one.taken)
    shuffled = library.photos(order="shuffled")
    assert shuffled != everything == sorted(shuffled, key=lambda photo: photo.id)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": "colour"}, "unknown order"),
        ({"offset": -1}, "offset must be"),
        ({"limit": 1.5}, "limit must be"),
        ({"where": Filter(not_in="bakcup")}, "none of the library's folders"),
    ],
)
def test_mistakes_are_named(filled, options, message):
    with pytest.raises(imgsom.InputError, match=message):
        filled[0].photos(**options)


@pytest.mark.parametrize("command", ["list", "similar --colour teal -k 99", "sample", "outliers"])
def test_commands_share_filters_and_outputs(filled, command, tmp_path, capfdbinary):
    library, root, _ = filled
    arguments = [*command.split(), "--library", str(library.folder), "--tag", "best shots"]
    arguments += ["--extractor", "lab"] * (command != "list")
    expected = sorted([*(root / "horses/wild").iterdir(), root / "m.jpg"])
    assert main([*arguments, "--print0"]) == 0
    printed = capfdbinary.readouterr().out.split(b"\0")
    assert sorted(Path(os.fsdecode(path)) for path in printed[:-1]) == expected
    for _ in range(2):
        assert main([*arguments, "--json", "--copy-to", str(tmp_path / "out")]) == 0
        listed = json.loads(capfdbinary.readouterr().out)
        assert sorted(Path(one["path"]) for one in listed) == expected
        copies = sorted(path.read_bytes() for path in (tmp_path / "out").iterdir())
        assert copies == sorted(path.read_bytes() for path in expected)


def test_the_manuals_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IMGSOM_LIBRARY", "library")
    for seed, name in enumerate(["trip/a.jpg", "trip/b.jpg", "beach.jpg", "backup/a.jpg"]):
        put(tmp_path / "photos" / name, seed % 3)
    manual.run_python("Lists and tags")
    manual.run_commands("lists")
    assert sorted(os.listdir("album")) == ["a (2).jpg", "a.jpg", "b.jpg", "beach.jpg"]
    assert capsys.readouterr().out.splitlines()[-2].split() == ["3", "holiday"]
