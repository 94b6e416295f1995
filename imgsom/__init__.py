"""See a photo collection whole and find what looks alike."""

from importlib import import_module
from typing import TYPE_CHECKING

from imgsom.errors import ExtractorError as ExtractorError
from imgsom.errors import ImageError as ImageError
from imgsom.errors import ImgsomError as ImgsomError
from imgsom.errors import InputError as InputError
from imgsom.errors import LibraryError as LibraryError
from imgsom.errors import NotFoundError as NotFoundError

if TYPE_CHECKING:
    from imgsom.features import Extractor as Extractor
    from imgsom.features import extract as extract
    from imgsom.images import load_image as load_image
    from imgsom.library import Filter as Filter
    from imgsom.library import Finding as Finding
    from imgsom.library import Group as Group
    from imgsom.library import Library as Library
    from imgsom.library import Match as Match
    from imgsom.som import SOM as SOM
    from imgsom.som import mosaic as mosaic

# Loaded on first use, so that `imgsom --help` imports nothing numeric.
_HOMES = {
    "Extractor": "features",
    "extract": "features",
    "load_image": "images",
    "Filter": "library",
    "Finding": "library",
    "Group": "library",
    "Library": "library",
    "Match": "library",
    "SOM": "som",
    "mosaic": "som",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'imgsom' has no attribute {name!r}")
    return getattr(import_module(f"imgsom.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *_HOMES])
