"""Taking in an uploaded file: the only kind of original that a library owns."""

import os
import re
import sys
import tempfile
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

from blake3 import blake3

from imgsom import filetypes
from imgsom.errors import ImageError, InputError
from imgsom.images import MAX_FILE_BYTES, read_file
from imgsom.images.formats import identify
from imgsom.library.indexing.ignore import is_hidden, is_junk_folder
from imgsom.library.results import Damage, Received
from imgsom.library.storage.catalogue import PATH_WITHIN
from imgsom.library.storage.context import Context
from imgsom.library.storage.layout import Storage, sync_folder
from imgsom.library.storage.originals import digest_of, true_spelling

MAX_NAME_BYTES = 255
MAX_PATH_BYTES = 2048
MAX_DEPTH = 64
_CHUNK_BYTES = 1 << 20
_ABANDONED_SECONDS = 24 * 3600
_SEPARATORS = r"[/\\]" if os.name == "nt" else "/"
# What a name cannot hold, and how long a path may be, with room for a folder that sets it apart.
_FORBIDDEN = {"win32": r'[<>:"|?*\x00-\x1f\ud800-\udfff]|[. ]$', "darwin": r"[\ud800-\udfff]"}
_LONGEST_PATH = {"win32": 230, "darwin": 1000}
_DEVICE = re.compile(r"(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[\d¹²³]) *(\.|$)", re.IGNORECASE)
_SHORTEST_STEM = 8


def save_upload(storage: Storage, name: str, stream: BinaryIO) -> Received | None:
    """Put `stream` on disk under the relative path `name`, and return where.

    None means that the file is no photo and was not kept: a video, a sidecar, a hidden file.
    Another file of the same name is never replaced.
    """
    parts = _safe_parts(name)
    start = stream.read(_CHUNK_BYTES)
    if not _is_wanted(parts, start):
        return None
    with storage.writing():
        descriptor, scratch = tempfile.mkstemp(dir=storage.incoming)
    try:
        with open(descriptor, "wb", buffering=0) as file:
            digest = _copy(storage, start, stream, file)
        with storage.lock("uploads"), storage.writing():
            allowed = _allowed(parts, storage.uploads, sys.platform)
            path, is_new = _place(storage, Path(scratch), allowed, digest)
    finally:
        Path(scratch).unlink(missing_ok=True)
    return Received(os.path.join(true_spelling(os.fspath(path.parent)), path.name), is_new)


def check_uploads(context: Context) -> list[Damage]:
    """Those that no longer have the bytes that were indexed. Nothing can repair them."""
    catalogue, found = context.catalogue, []
    rows = catalogue.database.rows(
        "SELECT path, name, hash FROM folders JOIN files ON folder = folders.id"
        f" JOIN contents ON content = contents.id WHERE {PATH_WITHIN}",
        catalogue.bounds(catalogue.uploads),
    )
    for done, (folder, name, digest) in enumerate(rows):
        context.progress("Checking uploads", done, len(rows))
        path = catalogue.text_path(folder, name)
        try:
            if digest_of(read_file(path)) != digest:
                found.append(Damage(path, "the upload has changed since it was indexed"))
        except ImageError as error:
            found.append(Damage(path, str(error)))
    return found


def clear_abandoned(storage: Storage) -> None:
    """Remove the halves of uploads that a killed server never acknowledged."""
    for path in storage.incoming.iterdir():
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                path.unlink()


def _safe_parts(name: str) -> list[str]:
    """The name's steps, less those that could lead out of the upload folder."""
    parts = [part for part in re.split(_SEPARATORS, name) if part.strip(". ")]
    try:
        lengths = [len(os.fsencode(part)) for part in parts]
    except UnicodeError as error:
        raise InputError("the name is not valid text") from error
    if not parts or "\0" in name:
        raise InputError("the file has no usable name")
    if max(lengths) > MAX_NAME_BYTES or sum(lengths) > MAX_PATH_BYTES or len(parts) > MAX_DEPTH:
        raise InputError(
            f"the name is over the limit of {MAX_NAME_BYTES} bytes for one part,"
            f" {MAX_PATH_BYTES} in all, or {MAX_DEPTH} folders deep"
        )
    return parts


def _allowed(parts: list[str], home: Path, platform: str) -> list[str]:
    """The nearest name that this system can keep below `home`."""
    if platform in _FORBIDDEN:
        parts = [re.sub(_FORBIDDEN[platform], "_", part) for part in parts]
    if platform == "win32":
        parts = [f"_{part}" if _DEVICE.match(part) else part for part in parts]

    def excess() -> int:
        path = os.fspath(home.joinpath(*parts))
        length = len(path) if platform == "win32" else len(os.fsencode(path))
        return length - _LONGEST_PATH.get(platform, length)

    while excess() > 0 and len(parts) > 1:
        del parts[-2]  # the outermost folder is the one that the user knows the upload by
    stem, suffix = os.path.splitext(parts[-1])
    while excess() > 0 and len(stem) > _SHORTEST_STEM:
        stem = stem[:-1]
        parts[-1] = stem + suffix
    return parts


def _is_wanted(parts: list[str], start: bytes) -> bool:
    """Whether a scan would open this file."""
    folders = pairwise(["", *parts[:-1]])
    if is_hidden(parts[-1]) or any(is_junk_folder(name, parent) for parent, name in folders):
        return False
    extension = filetypes.extension(parts[-1])
    if filetypes.says_nothing(extension):
        return identify(start) is not None
    return extension in filetypes.OPENED_EXTENSIONS


def _copy(storage: Storage, chunk: bytes, stream: BinaryIO, file: BinaryIO) -> bytes:
    hasher, size = blake3(), 0
    while chunk:
        size += len(chunk)
        if size > MAX_FILE_BYTES:
            raise InputError(f"the file is over the limit of {MAX_FILE_BYTES // 1024**3} GiB")
        hasher.update(chunk)
        with storage.writing():
            while chunk:
                chunk = chunk[file.write(chunk) :]
        chunk = stream.read(_CHUNK_BYTES)
    with storage.writing():
        os.fsync(file.fileno())
    return hasher.digest()


def _place(storage: Storage, scratch: Path, parts: list[str], digest: bytes) -> tuple[Path, bool]:
    """Move the file to its name or, if that is taken, to the same name in a folder of its own.

    Also returns whether it is new there.
    """
    attempt = 0
    while True:
        aside = [f"{digest.hex()[:8]}-{attempt}"] if attempt else []
        path = storage.uploads.joinpath(*aside, *parts)
        if path.is_file() and blake3().update_mmap(path).digest() == digest:
            return path, False
        if not os.path.lexists(path) and not any(folder.is_file() for folder in path.parents):
            new_folders = [folder for folder in path.parents if not folder.exists()]
            path.parent.mkdir(parents=True, exist_ok=True)
            scratch.rename(path)
            for changed in (path, *new_folders):
                sync_folder(changed.parent)
            return path, True
        attempt += 1
