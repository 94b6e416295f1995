"""The state of a photo's file."""

import os
from contextlib import suppress

from imgsom.library import Photo


def is_unchanged(photo: Photo) -> bool:
    with suppress(OSError):
        status = os.stat(photo.path)
        return (status.st_size, status.st_mtime) == (photo.size, photo.modified)
    return False
