import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests import manual
from tests.copies.scenes import NAMES, photo


@pytest.fixture(autouse=True)
def _folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IMGSOM_LIBRARY", "library")
    os.mkdir("photos"), os.mkdir("backup")
    for name in NAMES:
        photo(name).save(f"photos/{'beach' if name == 'coffee' else name}.jpg")
    photo("coffee").reduce(2).save("backup/small.jpg")


def test_the_examples_for_duplicates_run():
    names = manual.run_python("Duplicates and series")
    for command in manual.commands("duplicates"):
        if "|" in command:
            path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
            environment = os.environ | {"PATH": path}
            subprocess.run(["bash", "-o", "pipefail", "-c", command], env=environment, check=True)
        else:
            assert manual.status_of(command) == 0, command
    assert (
        [group.kind for group in names["groups"]]
        == [leak.kind for leak in names["leaks"]]
        == ["copy"]
    )
    assert names["moved"].paths == names["spare"].paths == [os.path.realpath("backup/small.jpg")]
    assert (len(os.listdir("photos")), os.listdir("backup")) == (len(NAMES), ["imgsom-set-aside"])


def test_the_examples_for_export_run():
    names = manual.run_python("Export")
    manual.run_commands("datasets", "Export", "Outliers and samples")
    assert len(names["odd"]) == 5
    assert len(names["rows"]) == len(list(Path().glob("sorted/region-*/*"))) == len(NAMES)
    assert {"photos.csv", "photos.npy", "linked"} <= set(os.listdir())


def test_the_examples_for_leaks_run(capsys):
    shutil.move("photos", "train"), shutil.move("backup", "test")
    assert manual.status_of("imgsom index train test --workers 1") == 0
    manual.run_commands("datasets", "Leaks between two folders")
    assert capsys.readouterr().out.count("small.jpg") >= 2
