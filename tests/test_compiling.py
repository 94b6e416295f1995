"""Compiled code is cached where that is possible, and runs where it is not."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
import os, numba
from imgsom.compiling import compiled

def double(x):
    return 2 * x

def triple(x):
    return 3 * x

before = dict(os.environ), numba.config.CACHE_DIR
print(compiled(double)(4), compiled(triple, (numba.int64,))(4))
assert before == (dict(os.environ), numba.config.CACHE_DIR)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Numba asks Windows for the cache folder")
@pytest.mark.parametrize("writable", ["install", "home", None])
def test_code_is_cached_in_the_first_writable_place_or_not_at_all(tmp_path, writable):
    install, home = tmp_path / "install", tmp_path / "home"
    install.mkdir()
    (install / "program.py").write_text(PROGRAM)
    # A file where a folder should be stops root too, which permissions do not.
    if writable != "install":
        (install / "__pycache__").touch()
    if writable is None:
        home.touch()
    environment = os.environ | {"HOME": str(home), "XDG_CACHE_HOME": str(home)}
    environment.pop("NUMBA_CACHE_DIR", None)
    output = subprocess.check_output([sys.executable, install / "program.py"], env=environment)
    assert output.split() == [b"8", b"12"]
    places = [index.relative_to(tmp_path).parts[0] for index in tmp_path.rglob("*.nbi")]
    assert places == ([writable] * 2 if writable else [])


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on the size of files")
def test_a_full_disk_costs_only_the_cache(tmp_path):
    fill_the_disk = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"
    (tmp_path / "program.py").write_text(
        PROGRAM.replace("before =", f"{fill_the_disk}\nbefore =", 1)
    )
    output = subprocess.check_output([sys.executable, "-B", tmp_path / "program.py"])
    assert (output.split(), list(tmp_path.rglob("*.nbi"))) == ([b"8", b"12"], [])
