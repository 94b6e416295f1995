"""Writing a picture or an animation where the user asks, but never over one of their files."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from imgsom.errors import InputError

if TYPE_CHECKING:
    from PIL.Image import Image

_SIGNATURE = "imgsom"
_SOFTWARE_TAG = 0x0131


def check_destination(path: Path, suffixes: Collection[str]) -> None:
    """Refuse before the work starts. Only a picture that imgsom drew may be replaced."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path} must end in one of {', '.join(suffixes)}")
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}")
    if os.path.lexists(path) and not _is_ours(path):
        raise InputError(f"{path} exists and imgsom did not draw it; choose another name")


def save_picture(path: Path, picture: "Image", **options: Any) -> None:
    """Write with Pillow's `options`, in the format that the suffix names, all or nothing."""
    from PIL import Image

    exif = Image.Exif()
    exif[_SOFTWARE_TAG] = _SIGNATURE
    unfinished = path.with_name(f".imgsom-{os.getpid()}{path.suffix}")
    try:
        picture.save(unfinished, exif=exif.tobytes(), comment=_SIGNATURE, **options)
        check_destination(path, [path.suffix.lower()])
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def _is_ours(path: Path) -> bool:
    from PIL import Image

    if not path.is_file():
        return False
    try:
        with Image.open(path, formats=["PNG", "JPEG", "WEBP", "GIF"]) as picture:
            if picture.format == "GIF":  # which has no EXIF
                return picture.info.get("comment") == _SIGNATURE.encode()
            return "exif" in picture.info and picture.getexif().get(_SOFTWARE_TAG) == _SIGNATURE
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        return False
