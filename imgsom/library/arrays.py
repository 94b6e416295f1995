"""Named arrays as a folder of .npy files, written durably and read by memory mapping."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import DTypeLike, NDArray

from imgsom.library.storage import file_name


def save_arrays(folder: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
    for name, array in arrays.items():
        save_pieces(folder, name, array.shape, array.dtype, [array])


def save_pieces(
    folder: Path, name: str, shape: tuple[int, ...], dtype: DTypeLike, pieces: Iterable[Any]
) -> None:
    """Write one array from consecutive runs of its rows, so that it is never held whole."""
    header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape}
    with open(folder / f"{file_name(name)}.npy", "wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for piece in pieces:
            file.write(np.ascontiguousarray(piece, dtype).reshape(-1).view(np.uint8).data)
        file.flush()
        os.fsync(file.fileno())


def load_arrays(folder: Path) -> dict[str, NDArray[Any]]:
    # As plain arrays: slicing the `memmap` subclass costs microseconds that searches would feel.
    paths = [path for path in folder.iterdir() if path.suffix == ".npy"]
    return {unquote(path.stem): np.asarray(np.load(path, mmap_mode="r")) for path in paths}
