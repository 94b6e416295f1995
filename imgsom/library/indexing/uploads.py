"""Taking in an uploaded file: the only kind of original that a library owns."""

import os
import re
import tempfile
import time
from contextlib import suppress
from itertools import count, pairwise
from pathlib import Path
from typing import BinaryIO

from blake3 import blake3

from imgsom import filetypes
from imgsom.errors import InputError
from imgsom.images import MAX_FILE_BYTES
from imgsom.images.formats import identify
from imgsom.library.indexing.ignore import is_hidden, is_junk_folder
from imgsom.library.storage.layout import Storage, sync_folder

MAX_NAME_BYTES = 255
MAX_PATH_BYTES = 2048
MAX_DEPTH = 64
_CHUNK_BYTES = 1 << 20
_ABANDONED_SECONDS = 24 * 3600
_SEPARATORS = r"[/\\:]" if os.name == "nt" else "/"


def save_upload(storage: Storage, name: str, stream: BinaryIO) -> str | None:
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
            with open(descriptor, "wb") as file:
                digest = _copy(start, stream, file)
            with storage.lock("uploads"):
                return os.fspath(_place(storage, Path(scratch), parts, digest))
        finally:
            Path(scratch).unlink(missing_ok=True)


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


def _is_wanted(parts: list[str], start: bytes) -> bool:
    """Whether a scan would open this file."""
    folders = pairwise(["", *parts[:-1]])
    if is_hidden(parts[-1]) or any(is_junk_folder(name, parent) for parent, name in folders):
        return False
    extension = filetypes.extension(parts[-1])
    if filetypes.says_nothing(extension):
        return identify(start) is not None
    return extension in filetypes.OPENED_EXTENSIONS


def _copy(chunk: bytes, stream: BinaryIO, file: BinaryIO) -> str:
    hasher, size = blake3(), 0
    while chunk:
        size += len(chunk)
        if size > MAX_FILE_BYTES:
            raise InputError(f"the file is over the limit of {MAX_FILE_BYTES // 1024**3} GiB")
        hasher.update(chunk)
        file.write(chunk)
        chunk = stream.read(_CHUNK_BYTES)
    file.flush()
    os.fsync(file.fileno())
    return hasher.hexdigest()


def _place(storage: Storage, scratch: Path, parts: list[str], digest: str) -> Path:
    """Move the file to its name or, if that is taken, to the same name in a folder of its own."""
    for attempt in count():
        aside = [f"{digest[:8]}-{attempt}"] if attempt else []
        path = storage.uploads.joinpath(*aside, *parts)
        if path.is_file() and blake3().update_mmap(path).hexdigest() == digest:
            break
        with suppress(FileExistsError, NotADirectoryError):
            new_folders = [folder for folder in path.parents if not folder.exists()]
            path.parent.mkdir(parents=True, exist_ok=True)
            if not os.path.lexists(path):
                scratch.rename(path)
                for changed in (path, *new_folders):
                    sync_folder(changed.parent)
                break
    return path
