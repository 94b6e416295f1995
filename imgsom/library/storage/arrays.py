"""Named arrays as a folder of .npy files, written durably and read by memory mapping."""

import mmap
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import DTypeLike, NDArray

from imgsom.library.storage.layout import file_name


def save_arrays(folder: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
    for name, array in arrays.items():
        with array_writer(folder, name, array.shape, array.dtype) as write:
            write(array)


@contextmanager
def array_writer(
    folder: Path, name: str, shape: tuple[int, ...], dtype: DTypeLike
) -> Iterator[Callable[[NDArray[Any]], object]]:
    """Write one array in consecutive runs of rows, so that it is never held whole."""
    # Plain writes, since a write through a memory map crashes the process on a full disk.
    with open(folder / f"{file_name(name)}.npy", "wb") as file:
        write_header(file, shape, dtype)
        yield lambda rows: file.write(np.ascontiguousarray(rows, dtype).ravel().view(np.uint8).data)
        file.flush()
        os.fsync(file.fileno())


def write_header(file: IO[bytes], shape: tuple[int, ...], dtype: DTypeLike) -> None:
    """Start a .npy file, whose rows the caller then appends."""
    header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)


def load_arrays(folder: Path) -> dict[str, NDArray[Any]]:
    # As plain arrays: slicing the `memmap` subclass costs microseconds that searches would feel.
    paths = [path for path in folder.iterdir() if path.suffix == ".npy"]
    return {unquote(path.stem): np.asarray(np.load(path, mmap_mode="r")) for path in paths}


def release(array: NDArray[Any]) -> None:
    """After a pass over a mapped array, let its pages go. Reading brings them back."""
    owner: object = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    if isinstance(owner, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
        owner.madvise(mmap.MADV_DONTNEED)
