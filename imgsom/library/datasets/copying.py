"""Copying or linking originals into a folder of the user's. Nothing is ever overwritten."""

import filecmp
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from imgsom.errors import InputError
from imgsom.library.results import Photo
from imgsom.library.storage.context import Context
from imgsom.library.storage.originals import is_in_reach, is_on_disk, is_unchanged, typed_path

_LONGEST_NUMBERED_STEM = 200  # bytes, which leaves room under the usual limit of 255


def checked_target(context: Context, target: str | os.PathLike[str]) -> Path:
    path = Path(typed_path(target))
    if any(map(path.resolve().is_relative_to, context.storage.own_folders)):
        raise InputError(f"{path} lies among the library's own files; choose another place")
    return path


def copy_photos(
    context: Context, ids: list[int], target: str | os.PathLike[str]
) -> list[tuple[str, str]]:
    folder = checked_target(context, target)
    if os.path.lexists(folder) and not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    folder.mkdir(parents=True, exist_ok=True)
    return deliver(context, [(id, folder) for id in ids], link=False)


def deliver(
    context: Context, wanted: list[tuple[int, Path]], *, link: bool
) -> list[tuple[str, str]]:
    """Put each photo into its folder. Returns the path and reason of those out of reach.

    A file that is there already with the same name and bytes counts, so a second run goes on
    where the first was stopped.
    """
    skipped = []
    repeats: dict[Path, int] = {}
    for done, (id, folder) in enumerate(wanted):
        context.progress("Linking photos" if link else "Copying photos", done, len(wanted))
        for photo in context.catalogue.photos([id]):
            if (source := reachable(context, photo)) is None:
                skipped.append((photo.path, "the file is out of reach"))
                continue
            path = folder / os.path.basename(photo.path)
            while True:
                repeats[path] = repeats.get(path, 0) + 1
                target = _numbered(path, repeats[path])
                try:
                    # The file system knows best which names clash: some ignore letter case.
                    (os.symlink if link else _copy)(source.path, target)
                except FileExistsError:
                    if not (
                        is_on_disk(os.fspath(target)) and filecmp.cmp(source.path, target, False)
                    ):
                        continue
                break
    return skipped


def reachable(context: Context, photo: Photo) -> Photo | None:
    """The photo or an identical file, as it was indexed; or else the photo as it is now."""
    if (is_there := is_in_reach(photo)) and is_unchanged(photo):
        return photo
    twins = context.catalogue.photos_showing([photo.content]).get(photo.content, [])
    stand_ins = (twin for twin in twins if is_unchanged(twin) and is_in_reach(twin))
    return next(stand_ins, photo if is_there else None)


def _numbered(path: Path, number: int) -> Path:
    if number == 1:
        return path
    stem = path.stem
    while len(os.fsencode(stem)) > _LONGEST_NUMBERED_STEM:
        stem = stem[:-1]
    return path.with_name(f"{stem} ({number}){path.suffix}")


def _copy(source: str, target: Path) -> None:
    with open(source, "rb") as original, new_file(target, "xb") as file:
        shutil.copyfileobj(original, file)
    with suppress(OSError):  # not every file system keeps times and permissions
        shutil.copystat(source, target)


@contextmanager
def new_file(path: Path, mode: str, **options: Any) -> Iterator[IO[Any]]:
    """Half a file would pass for a whole one, so a failure removes it."""
    file = open(path, mode, **options)  # noqa: SIM115
    try:
        with file:
            yield file
    except BaseException:
        path.unlink()
        raise
