import json
import os
import subprocess
import sys

import pytest

from fixtures.photos import fill, put, run
from imgsom.cli import main
from imgsom.cli.output import printable
from tests.systems import CAN_LINK, WINDOWS, allowed


@pytest.fixture
def imgsom(capsys):
    """Runs a command in this process; gives its status, output and error output."""

    def call(*arguments):
        return main([os.fspath(argument) for argument in arguments]), *capsys.readouterr()

    return call


def test_index_similar_and_info_as_json(imgsom, tmp_path):
    paths = fill(tmp_path / "photos", 5)
    (tmp_path / "photos/bad.jpg").touch()
    skipped = [[str(tmp_path / "photos/bad.jpg"), "the file is empty"]]
    report = json.loads(imgsom("index", tmp_path / "photos", "--json")[1])
    assert (report["added"], report["unchanged"], report["skipped"]) == (5, 0, skipped)
    matches = json.loads(imgsom("similar", paths[0], "-k", "3", "--json")[1])
    assert [list(match) for match in matches] == [
        ["id", "path", "distance", "cell", "relation", "copies", "same_picture", "is_guess"]
    ] * 3
    info = json.loads(imgsom("info", "--json")[1])
    assert (info["photos"], info["skipped"], info["roots"][0]["photos"]) == (5, 1, 5)
    assert json.loads(imgsom("info", "--skipped", "--json")[1]) == skipped


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["index", "nowhere"], "no such folder"),
        (["index", "--workers", "0"], "workers must be"),
        (["index", "--extractor", "sift"], "choose from grey, rgb, lab"),
        (["similar", __file__], "not a picture"),
        (["similar", "absent.jpg"], "No such file"),
        (["similar", "a.jpg", "-k", "many"], "'-k'"),
        (["remove", "nowhere"], "not one of the library's folders"),
        (["index", "--library", __file__], "cannot write to the library"),
        (["info", "--library", "mistyped"], "there is no library at"),
        (["info", "--library", ""], "is empty"),
        (["info", "--library="], "is empty"),
        (["index", ""], "is empty"),
        (["list", "--copy-to", ""], "is empty"),
        (["list", "--order", "colour"], "unknown order"),
        (["tag", "holiday", "--remove"], "photos or folders"),
        (["tag", "holiday", __file__], "no photo at"),
        (["nonsense"], "No such command"),
    ],
)
def test_errors_take_one_line(imgsom, arguments, message):
    imgsom("index")
    status, output, errors = imgsom(*arguments)
    assert (status > 0, output, errors.count("\n")) == (True, "", 1)
    assert message in errors


def test_names_stay_text_in_a_terminal_and_in_json(tmp_path):
    name = allowed("\x1b[2Jnew\nline [red]\udcff")
    shown = r"\x9b[2Jnew\x85line [red]ÿ" if WINDOWS else r"\x1b[2Jnew\nline [red]\xff"
    query, odd = put(tmp_path / "photos/a.jpg", 1), put(tmp_path / f"photos/{name}.jpg", 2)
    (tmp_path / f"photos/{name}.png").touch()
    outputs = [run(*words).stdout for words in (["index", query.parent], ["similar", query])]
    for output in outputs:
        assert shown in output
    as_json = run("similar", query, "--json").stdout
    assert as_json.isascii()
    assert json.loads(as_json)[0]["path"] == str(odd)


def test_ordinary_names_are_printed_as_they_are():
    assert printable("Café 写真 9.41\u202fAM.png") == "Café 写真 9.41\u202fAM.png"


def test_prune_asks_first_and_spares_moved_and_offline_photos(imgsom, tmp_path):
    paths = fill(tmp_path / "photos", 3)
    fill(tmp_path / "drive", 2, first=10)
    imgsom("index", tmp_path / "photos", tmp_path / "drive")
    paths[0].unlink()
    paths[1].rename(tmp_path / "photos/renamed.jpg")
    (tmp_path / "drive").rename(tmp_path / "unplugged")
    for answer in ("n\n", ""):
        declined = run("prune", input=answer)
        assert (declined.returncode, "1 missing file" in declined.stderr) == (1, True)
    assert json.loads(imgsom("info", "--json")[1])["missing"] == 1
    assert run("prune", input="y\n").stdout.endswith("Forgot 1 missing file.\n")
    info = json.loads(imgsom("info", "--json")[1])
    assert (info["photos"], info["offline"], info["missing"]) == (4, 2, 0)
    assert "Offline" in imgsom("index", tmp_path / "drive")[1]


def test_no_command_changes_an_original(imgsom, tmp_path):
    photos = tmp_path / "photos"
    paths = fill(photos / "one", 6) + fill(photos / "two", 6, first=5)

    def state():
        return {
            path: (
                path.is_file() and path.read_bytes(),
                path.stat().st_mtime_ns,
                path.stat().st_ctime_ns,
            )
            for path in (photos, *photos.rglob("*"))
        }

    before = state()
    for arguments in (
        ["index", photos],
        ["similar", paths[0], "--extractor", "haar"],
        ["info"],
        ["train"],
        ["map", "--out", tmp_path / "poster.png"],
        ["duplicates"],
        ["outliers"],
        ["sample", "-n", "3"],
        [
            "export",
            tmp_path / "table.csv",
            "--link-to" if CAN_LINK else "--copy-to",
            tmp_path / "regions",
        ],
        ["compare", photos, "--extractors", "grey"],
        ["prune", "--yes"],
        ["remove", photos],
    ):
        assert imgsom(*arguments)[0] == 0, arguments
        assert state() == before, arguments


def test_help_imports_nothing_numeric():
    script = "import sys; from imgsom.cli import main; main(['--help']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "imgsom.cli.commands.index" in loaded
    assert not {"numpy", "scipy", "cv2", "PIL", "fastapi", "numba"}.intersection(loaded)
