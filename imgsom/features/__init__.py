"""Picture to vector. Each extractor's module is loaded when it is first asked for."""

from imgsom.features.base import Extractor, Floats, Learned, Picture, TextExtractor
from imgsom.features.checks import (
    checked_extract,
    checked_extract_batch,
    checked_learn,
    checked_project,
)
from imgsom.features.registry import DEFAULT_EXTRACTOR, extractor_names, get_extractor

__all__ = [
    "DEFAULT_EXTRACTOR",
    "Extractor",
    "Floats",
    "Learned",
    "Picture",
    "TextExtractor",
    "checked_extract",
    "checked_extract_batch",
    "checked_learn",
    "checked_project",
    "extract",
    "extractor_names",
    "get_extractor",
]


def extract(picture: Picture, name: str = DEFAULT_EXTRACTOR) -> Floats:
    """The raw descriptor, float32 (d,), of a uint8 (h, w, 3) picture such as `load_image` gives."""
    return checked_extract(get_extractor(name), picture)
