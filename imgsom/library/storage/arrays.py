"""Named arrays as a folder of .npy files, each with a checksum at its end."""

import io
import mmap
import os
import secrets
import struct
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote
from weakref import WeakValueDictionary

import numpy as np
from blake3 import blake3
from numpy.typing import DTypeLike, NDArray

from imgsom.library.storage.database import DamagedError
from imgsom.library.storage.layout import Storage, file_name, sync_folder
from imgsom.library.storage.originals import size_and_mtime

Array = NDArray[Any]

# The seal: a mark, the mtime that the file was given, and the hash of all before the seal.
_SEAL = struct.Struct("<8sq32s")
_MARK = b"imgsom\0\1"
_MANIFEST = "manifest"
# A mapped file stays open, so small ones are simply read.
_LARGEST_READ = 1 << 20
_CHUNK_BYTES = 1 << 22
_mappings: WeakValueDictionary[int, mmap.mmap] = WeakValueDictionary()


class Arrays:
    """Read-only once written. Without a `folder` they are held in memory only."""

    def __init__(self, storage: Storage, folder: Path | None) -> None:
        self.folder = folder
        self.name = folder.name if folder else secrets.token_hex(6)
        self._storage = storage
        self._loaded: dict[str, Array] = {}
        self._mapped: dict[str, tuple[Path, tuple[int, int] | None]] = {}

    @classmethod
    def open(cls, storage: Storage, folder: Path) -> "Arrays":
        """Raises DamagedError unless every array that was written at first is whole."""
        arrays = cls(storage, folder)
        for name in arrays.names():
            arrays[name]
        return arrays

    def names(self) -> list[str]:
        """Of the arrays that were there at `finish`."""
        return list(map(unquote, self[_MANIFEST].tobytes().decode().split()))

    def __getitem__(self, name: str) -> Array:
        if (array := self._loaded.get(name)) is None:
            if self.folder is None:
                raise DamagedError(f"the array {name!r} was never made")
            path = self._path(name)
            self._loaded[name] = array = load_array(path)
            if _mapping(array) is not None:
                self._mapped[name] = path, size_and_mtime(path)
        return array

    def get(self, name: str) -> Array | None:
        """None if it is absent or damaged."""
        with suppress(DamagedError):
            return self[name]
        return None

    def hold(self, name: str, array: Array) -> None:
        """Keep an array in memory, without writing it."""
        self._loaded[name] = array
        self._mapped.pop(name, None)

    def save(self, arrays: Mapping[str, Array]) -> None:
        for name, array in arrays.items():
            with self.writer(name, array.shape, array.dtype) as write:
                write(array)

    @contextmanager
    def writer(
        self, name: str, shape: tuple[int, ...], dtype: DTypeLike
    ) -> Iterator[Callable[[Array], object]]:
        """Write one array in consecutive runs of rows, so that it is never held whole."""
        if self.folder is None:
            parts = [np.empty(0, dtype)]
            yield lambda rows: parts.append(np.asarray(rows, dtype).ravel())
            whole = np.concatenate(parts).reshape(shape)
            whole.flags.writeable = False
            self.hold(name, whole)
            return
        with self._storage.writing(), _sealed_file(self._path(name)) as write:
            write(_header(shape, dtype))
            yield lambda rows: write(np.ascontiguousarray(rows, dtype).ravel().view(np.uint8).data)
            self._loaded.pop(name, None)  # Windows cannot replace a file that is mapped
            self._mapped.pop(name, None)

    def finish(self, names: Iterable[str] | None = None) -> None:
        """Note which arrays there are, so that `open` misses none."""
        if names is None and self.folder is not None:
            names = [path.stem for path in self.folder.glob("*.npy")]
        text = " ".join(map(file_name, self._loaded) if names is None else names)
        self.save({_MANIFEST: np.frombuffer(text.encode(), np.uint8)})
        if self.folder is not None:
            with self._storage.writing():
                sync_folder(self.folder)
                sync_folder(self.folder.parent)

    def was_overwritten(self) -> bool:
        """Whether a mapped file has changed since. Reading one that was cut would crash."""
        mapped = list(self._mapped.values())
        # A deleted file stays mapped as it was.
        return any(size_and_mtime(path) not in (stamp, None) for path, stamp in mapped)

    def unmap(self) -> None:
        """Let go of the files, which Windows cannot delete until then. Reading maps them again."""
        while self._mapped:
            self._loaded.pop(self._mapped.popitem()[0], None)

    def _path(self, name: str) -> Path:
        assert self.folder is not None
        return self.folder / f"{file_name(name)}.npy"


def load_array(path: Path, *, thorough: bool = False) -> Array:
    """Raises DamagedError. A large file's hash is checked only if it was written to, or asked."""
    try:
        with open(path, "rb") as file:
            status = os.fstat(file.fileno())
            sealed_at, digest = _read_seal(file)
            is_small, is_touched = status.st_size <= _LARGEST_READ, status.st_mtime != sealed_at
            file.seek(0)
            if (is_small or is_touched or thorough) and digest != _hash(
                file, status.st_size - _SEAL.size
            ):
                raise ValueError("its checksum is wrong")
            if is_touched and not is_small:  # merely copied: spare the next reader the check
                with suppress(OSError):
                    os.utime(path, (sealed_at, sealed_at))
            file.seek(0)
            np.lib.format.read_magic(file)
            shape, _, dtype = np.lib.format.read_array_header_1_0(file)
            if dtype.hasobject:
                raise ValueError("it holds no plain array")
            if is_small:
                return np.ndarray(shape, dtype, file.read())
            start = file.tell()  # on Windows, mapping moves the position
            mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            _mappings[id(mapping)] = mapping
            return np.ndarray(shape, dtype, mapping, start)
    # On Windows, opening a file that is being deleted is not permitted.
    except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
        raise DamagedError(f"{path} is missing") from error
    except (ValueError, TypeError) as error:
        raise DamagedError(f"{path} is damaged: {error}") from error


def seal(path: Path) -> None:
    """Give a plain .npy file its checksum, unless it has one."""
    with open(path, "r+b") as file:
        with suppress(ValueError):
            _read_seal(file)
            return
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
        sealed_at = _write_seal(file, _hash(file, size))
    os.utime(path, (sealed_at, sealed_at))


def write_header(file: IO[bytes], shape: tuple[int, ...], dtype: DTypeLike) -> None:
    """Start a .npy file, whose rows the caller then appends."""
    header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)


def release(array: Array) -> None:
    """After a pass over a mapped array, let its pages go. Reading brings them back."""
    _drop_pages(_mapping(array))


def release_mapped_pages() -> None:
    """`release` every array that this process has mapped."""
    for reference in _mappings.valuerefs():
        _drop_pages(reference())


def _drop_pages(mapping: mmap.mmap | None) -> None:
    if mapping is not None and hasattr(mmap, "MADV_DONTNEED"):
        mapping.madvise(mmap.MADV_DONTNEED)


def _mapping(array: Array) -> mmap.mmap | None:
    owner: object = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    return owner if isinstance(owner, mmap.mmap) else None


def _header(shape: tuple[int, ...], dtype: DTypeLike) -> bytes:
    header = io.BytesIO()
    write_header(header, shape, dtype)
    return header.getvalue()


@contextmanager
def _sealed_file(path: Path) -> Iterator[Callable[[Any], None]]:
    """The file appears whole or not at all."""
    unfinished, hasher = path.with_suffix(f".{secrets.token_hex(4)}"), blake3()

    def write(data: Any) -> None:
        hasher.update(data)
        file.write(data)

    try:
        # Plain writes, since a write through a memory map crashes the process on a full disk.
        with open(unfinished, "wb") as file:
            yield write
            sealed_at = _write_seal(file, hasher.digest())
        os.utime(unfinished, (sealed_at, sealed_at))
        unfinished.replace(path)
    finally:
        with suppress(OSError):
            unfinished.unlink()


def _write_seal(file: IO[bytes], digest: bytes) -> int:
    # An even second in the past: every file system can hold it, and any later write changes it.
    sealed_at = int(time.time()) // 2 * 2 - 2
    file.write(_SEAL.pack(_MARK, sealed_at, digest))
    file.flush()
    os.fsync(file.fileno())
    return sealed_at


def _read_seal(file: IO[bytes]) -> tuple[int, bytes]:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _SEAL.size))
    mark, sealed_at, digest = _SEAL.unpack(file.read().rjust(_SEAL.size))
    if mark != _MARK:
        raise ValueError("its end is cut off or overwritten")
    return sealed_at, digest


def _hash(file: IO[bytes], size: int) -> bytes:
    hasher = blake3()
    for start in range(0, size, _CHUNK_BYTES):
        hasher.update(file.read(min(_CHUNK_BYTES, size - start)))
    return hasher.digest()
