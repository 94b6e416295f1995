"""A list of a folder's files, by which one that is lost, cut or overwritten is noticed."""

import json
import os
from functools import cache
from pathlib import Path

from blake3 import blake3

_NAME = "manifest.json"


def seal(folder: Path) -> None:
    """Flush the files to disk, and list them."""
    listed = {}
    for path in list(folder.iterdir()):
        with path.open("r+b") as file:
            os.fsync(file.fileno())
        listed[path.name] = [*_stamp(path), _digest(path, _stamp(path))]
    with (folder / _NAME).open("w") as manifest:
        json.dump(listed, manifest)
        manifest.flush()
        os.fsync(manifest.fileno())


def is_whole(folder: Path) -> bool:
    """A file is read only if it was written to since, and then once in each process."""
    try:
        for name, (size, modified, digest) in json.loads((folder / _NAME).read_bytes()).items():
            stamp = _stamp(folder / name)
            if stamp != (size, modified) and _digest(folder / name, stamp) != digest:
                return False
    except (OSError, ValueError):
        return False
    return True


def _stamp(path: Path) -> tuple[int, int]:
    found = path.stat()
    return found.st_size, found.st_mtime_ns


@cache
def _digest(path: Path, stamp: tuple[int, int]) -> str:
    hasher = blake3()
    with path.open("rb") as file:
        while chunk := file.read(2**20):
            hasher.update(chunk)
    return hasher.hexdigest()
