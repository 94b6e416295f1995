import json
from dataclasses import asdict
from pathlib import Path

import pytest
from PIL import ExifTags, Image

from fixtures.photos import draw, fill, put
from imgsom import Library
from imgsom.cli import main
from tests.systems import WINDOWS, allowed

TAKEN = {"2023.jpg": "2023:12:31", "leap.jpg": "2024:02:29", "march.jpg": "2024:03:01"}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("similar")
    fill(home / "photos", 20)
    for seed, (name, day) in enumerate(TAKEN.items(), 50):
        exif = Image.Exif()
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{day} 23:59:59"
        put(home / "photos/trips" / name, seed, exif=exif)
    Image.new("RGB", (40, 30), "#d22").save(home / allowed("photos/red\x1b[2J\n.png"))
    draw(5).save(home / "sketch.png")
    with Library(home / "library", workers=1) as library:
        library.index(home / "photos")
    return home


@pytest.fixture
def similar(home, monkeypatch, capsys):
    monkeypatch.chdir(home)

    def run(*arguments):
        status = main(["similar", "--library", "library", *arguments])
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("arguments", "call"),
    [
        ("photos/0001.jpg -k 3", lambda it: it.similar("photos/0001.jpg", 3)),
        ("sketch.png --extractor rgb --rings 0", lambda it: it.similar("sketch.png", 10, "rgb", 0)),
        ("sketch.png --exact", lambda it: it.similar("sketch.png", exact=True)),
        (
            "sketch.png --region 0,.5,.4,1",
            lambda it: it.find("sketch.png", region=(0, 0.5, 0.4, 1)),
        ),
        ("--colour #d22:70 --color teal", lambda it: it.find_colours([("#d22", 70), ("teal", 30)])),
        ("--sketch sketch.png -k 2", lambda it: it.find_sketch("sketch.png", 2)),
        (
            "--more photos/0001.jpg --more sketch.png --less photos/0002.jpg",
            lambda it: it.find(more=["photos/0001.jpg", "sketch.png"], less=["photos/0002.jpg"]),
        ),
    ],
)
def test_each_way_to_ask_prints_what_python_returns(similar, arguments, call):
    status, out, _ = similar(*arguments.split(), "--json")
    with Library("library") as library:
        expected = list(map(asdict, call(library)))
    assert expected
    assert (status, json.loads(out)) == (0, [pytest.approx(one, abs=1e-4) for one in expected])


def test_a_name_with_control_characters_stays_one_inert_line(similar):
    _, out, _ = similar("--colour", "#d22", "-k", "1")
    assert out.splitlines()[1].endswith(r"red\x9b[2J\x85.png" if WINDOWS else r"red\x1b[2J\n.png")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("--folder photos/trips", set(TAKEN)),
        ("--folder TRIP --name LEAP", {"leap.jpg"}),
        ("--name 001?.jpg", {f"00{n}.jpg" for n in range(10, 20)}),
        ("--taken-from 2024", {"leap.jpg", "march.jpg"}),
        ("--taken-to 2023", {"2023.jpg"}),
        ("--taken-from 2024-02 --taken-to 2024/2", {"leap.jpg"}),
        ("--taken-from 2024.03.01", {"march.jpg"}),
        ("--taken-to 1999-12", set()),
    ],
)
@pytest.mark.parametrize("query", ["sketch.png", "--colour=red"])
def test_filters(similar, query, arguments, expected):
    _, out, err = similar(query, *arguments.split(), "--json", "-k", "99")
    assert {Path(match["path"]).name for match in json.loads(out)} == expected
    assert ("filters" in err) == (not expected)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "say what to look for"),
        ("--colour #d22 #22d", "its own --colour"),
        ("--colour red --sketch sketch.png", "does not go with --sketch"),
        ("--sketch sketch.png --rings 0", "does not go with --rings"),
        ("--colour reddish", "not a colour"),
        ("sketch.png --region 1,2", "four numbers"),
        ("sketch.png --taken-from 01/02/2024", "year first"),
        ("sketch.png --taken-from 2025 --taken-to 2024", "is after"),
        ("sketch.png --structure 2", "from 0"),
        ("absent.jpg", "absent.jpg"),
        ("--colour red --library absent", "there is no library at"),
    ],
)
def test_errors_take_one_line(similar, arguments, cause):
    status, out, err = similar(*arguments.split())
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert cause in err
