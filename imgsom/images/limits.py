"""What is too large to read, and reading a file within those limits."""

import io
import os
import stat
from dataclasses import dataclass
from typing import BinaryIO

from imgsom.errors import ImageError

MAX_FILE_BYTES = 1024**3
MAX_PIXELS = 250_000_000


class UnavailableError(ImageError):
    """The cause lies outside the file's bytes, so a later try may succeed."""


class NeedsMemoryError(Exception):
    """Decoding would take `needed` bytes, which is more than the caller allowed."""

    def __init__(self, needed: int) -> None:
        super().__init__(needed)
        self.needed = needed


def check_memory(needed: int, allowed: int | None) -> None:
    if allowed is not None and needed > allowed:
        raise NeedsMemoryError(needed)


@dataclass(frozen=True)
class Budget:
    """How large a picture is wanted, and how much memory the file and its decoding may take."""

    longest: int
    file_bytes: int
    memory: int | None

    def admit(self, size: tuple[int, int], bytes_per_pixel: float, other_bytes: int = 0) -> None:
        """Call it before decoding a picture of `size`. Raises if that would take too much."""
        width, height = size
        if width * height > MAX_PIXELS:
            raise ImageError(
                f"{width} x {height} is over the limit of {MAX_PIXELS // 10**6} million pixels"
            )
        held = round(width * height * bytes_per_pixel) + other_bytes
        check_memory(self.file_bytes + held, self.memory)


def check_file_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise ImageError(f"the file is over the limit of {MAX_FILE_BYTES // 1024**3} GiB")


def read_stream(stream: BinaryIO) -> bytes:
    """The rest of an open file. Raises ImageError past the limit."""
    # In pieces: asking for the limit at once would reserve that much memory.
    data = io.BytesIO()
    while piece := stream.read(1 << 20):
        check_file_size(data.tell() + len(piece))
        data.write(piece)
    return data.getvalue()


def without_waiting(path: str, flags: int) -> int:
    """An `opener` for `open`. Without it, opening a named pipe waits for a writer for ever."""
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))


def read_file(path: str | bytes | os.PathLike[str], *, memory: int | None = None) -> bytes:
    """All the bytes of a regular file. Raises ImageError with the cause."""
    try:
        with open(path, "rb", 0, opener=without_waiting) as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                raise ImageError("not a regular file")
            check_file_size(status.st_size)
            check_memory(status.st_size, memory)
            return file.readall()
    except OSError as error:
        raise UnavailableError(f"cannot read the file: {error.strerror}") from error
    except MemoryError as error:
        raise UnavailableError("not enough memory to read the file") from error
    except ValueError as error:
        raise ImageError(f"not a file name: {error}") from error
