"""Check that no supported platform needs a compiler or a pre-release to install imgsom.

Resolving for wheels alone would not show that: it falls back to an older release, where a real
install takes the newest and compiles it. So versions are chosen as an install chooses them, and
then each must have a wheel. An argument names another pyproject.toml to check.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from packaging.specifiers import SpecifierSet

# uv's name for each platform, and the newest Python that it is supported with, if there is one.
PLATFORMS = {
    "x86_64-pc-windows-msvc": None,
    "aarch64-apple-darwin": None,
    "x86_64-apple-darwin": 13,
    "x86_64-manylinux_2_28": None,
    "aarch64-manylinux_2_28": None,
}
OLDEST_MACOS = "14.0"
EXTRAS = ["--extra=jxl", "--extra=cluster", "--extra=neural", "--extra=plots"]


def uv(folder, *arguments, pins=None):
    command = ["uv", *arguments, "--quiet", "--prerelease=disallow"]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
    return subprocess.run(
        command, cwd=folder, env=environment, input=pins, capture_output=True, text=True, check=True
    ).stdout


def problem(folder, platform, python, locked):
    """What stands in the way of `uv run`, whose pins are `locked`, or of `uv tool install`."""
    resolve = ["pip", "compile", f"--python-platform={platform}", f"--python-version={python}"]
    try:
        with_extras = uv(folder, *resolve, "pyproject.toml", *EXTRAS)
        # That has cached all that the rest needs, and asking the index again is slow.
        plain = uv(folder, *resolve, "pyproject.toml", "--offline")
        for pins in (locked, with_extras, plain):
            uv(folder, *resolve, "-", "--only-binary=:all:", "--no-deps", "--offline", pins=pins)
    except subprocess.CalledProcessError as error:
        return " ".join(error.stderr.partition("hint:")[0].split())
    return None


def main(project):
    allowed = SpecifierSet(tomllib.loads(project.read_text("utf-8"))["project"]["requires-python"])
    if "3.99" in allowed:
        return "requires-python needs an upper bound, or uv picks a Python that has no wheels yet"
    targets = [
        (platform, f"3.{minor}")
        for platform, newest in PLATFORMS.items()
        for minor in range((newest or 99) + 1)
        if f"3.{minor}" in allowed
    ]
    # In an empty folder, where no earlier uv.lock holds versions back.
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(4) as threads:
        shutil.copy(project, Path(folder, "pyproject.toml"))
        locked = uv(folder, "export", "--no-hashes", "--no-emit-project", *EXTRAS)
        problems = list(threads.map(lambda target: problem(folder, *target, locked), targets))
    for (platform, python), found in zip(targets, problems, strict=True):
        print(f"{platform}, Python {python}: {found or 'wheels for everything'}")
    return any(problems)


if __name__ == "__main__":
    try:
        sys.exit(main(Path(sys.argv[1] if sys.argv[1:] else "pyproject.toml")))
    except subprocess.CalledProcessError as error:
        sys.exit(error.stderr)
