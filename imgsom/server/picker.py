"""The folder picker, and the bounds within which the app may list and add folders."""

import glob
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from starlette.exceptions import HTTPException

from imgsom import filetypes
from imgsom.errors import InputError, NotFoundError
from imgsom.library import is_passed_over
from imgsom.server.drives import drives


@dataclass(frozen=True)
class Place:
    name: str
    path: str


class Picker:
    def __init__(self, named: Sequence[Path], *, is_local: bool) -> None:
        """`named` are the folders given at the start. `is_local`: only this machine can ask."""
        self._named = [_resolved(str(folder)) for folder in named]
        self._is_local = is_local

    def starting_places(self) -> list[Place]:
        folders = [folder for folder in dict.fromkeys(self._bounds()) if os.path.isdir(folder)]
        return [Place(folder.name or str(folder), str(folder)) for folder in folders]

    def allows(self, folder: Path) -> bool:
        """Of a path that has no links in it."""
        return any(map(folder.is_relative_to, self._bounds()))

    def folder(self, typed: str) -> Path:
        """The real folder that a typed or pasted path means. Raises unless it is in bounds."""
        spellings = [typed, typed.strip(), typed.strip().strip("\"'")]
        if "\ufffd" in typed and _is_whole(typed):
            # All that a URL can make of a byte in a name that is not UTF-8.
            spellings += glob.glob(glob.escape(typed).replace("\ufffd", "[\udc80-\udcff]"))
        paths = [_resolved(one) for one in spellings if _is_whole(one)]
        if not paths:
            raise InputError(f"give a folder's whole path, such as {Path('~', 'Pictures')}")
        # The bounds come first, so that the answer tells nothing of what exists beyond them.
        paths = [path for path in paths if self.allows(path)]
        if not paths:
            raise HTTPException(
                403,
                "the app reaches only your home folder, your drives and the folders named at its"
                " start; name this one when you start imgsom"
                if self._is_local
                else "other machines can reach this imgsom, so the app keeps to the folders that"
                " were named at its start",
            )
        for path in paths:
            if os.path.isdir(path):
                return path
        if os.path.exists(paths[-1]):
            raise InputError(f"{paths[-1]} is not a folder")
        raise NotFoundError(f"no such folder: {paths[-1]}")

    def look_into(self, folder: Path) -> tuple[list[Place], int]:
        """Its subfolders, and the number of pictures directly in it. No file is opened."""
        subfolders, pictures = [], 0
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    with suppress(OSError):
                        if entry.is_dir():
                            if self._shows(entry):
                                subfolders.append(Place(entry.name, entry.path))
                        elif filetypes.extension(entry.name) in filetypes.PICTURE_EXTENSIONS:
                            pictures += not is_passed_over(entry.path, is_folder=False)
        except OSError as error:
            raise InputError(f"cannot read {folder}: {error.strerror}") from error
        return sorted(subfolders, key=lambda place: place.name.casefold()), pictures

    def _shows(self, entry: os.DirEntry[str]) -> bool:
        if is_passed_over(entry.path, is_folder=True):
            return False
        return not entry.is_symlink() or self.allows(_resolved(entry.path))

    def _bounds(self) -> Iterator[Path]:
        """One by one: resolving a network drive that is down takes long, and is seldom needed."""
        if self._is_local:
            home = _resolved("~")
            if home != home.parent:  # as for a service with no home of its own
                yield _resolved(platformdirs.user_pictures_dir())
                yield home
        yield from self._named
        if self._is_local:
            yield from (_resolved(str(drive.path)) for drive in drives() if drive.is_the_users)


def _is_whole(path: str) -> bool:
    with suppress(ValueError):
        return "\0" not in path and os.path.isabs(os.path.expanduser(path))
    return False


def _resolved(path: str) -> Path:
    try:
        return Path(os.path.realpath(os.path.expanduser(path)))
    except (ValueError, OSError):
        raise InputError(f"{path!r} is not a folder's name") from None
