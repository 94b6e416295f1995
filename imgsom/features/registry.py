"""The name table: built-in extractors, and those that installed packages register."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

from imgsom.errors import ExtractorError
from imgsom.features.base import Extractor

DEFAULT_EXTRACTOR = "fusion"
ENTRY_POINT_GROUP = "imgsom.extractors"

_BUILT_IN = {
    "grey": "imgsom.features.grey:Grey",
    "rgb": "imgsom.features.rgb:Rgb",
    "lab": "imgsom.features.lab:Lab",
    "segments": "imgsom.features.segments:Segments",
    "haar": "imgsom.features.haar:Haar",
    "fusion": "imgsom.features.fusion:Fusion",
    "dino": "imgsom.features.dino:Dino",
    "siglip": "imgsom.features.siglip:Siglip",
}
_in_use: dict[str, Extractor] = {}


def extractor_names() -> list[str]:
    """Every known name in lower case, built-in ones first. Loads no extractor."""
    return [*_BUILT_IN, *sorted(_plug_ins().keys() - _BUILT_IN.keys())]


def get_extractor(name: str) -> Extractor:
    """The one instance of the extractor with this name, in any letter case."""
    key = name.strip().lower() if isinstance(name, str) else ""
    # Built-in names come first, so that a plug-in cannot replace one under its stored vectors.
    if key in _BUILT_IN:
        return _load(key, _BUILT_IN[key])
    if key in _plug_ins():
        return _load(key, _plug_ins()[key])
    raise ExtractorError(f"unknown extractor {name!r}; choose from {', '.join(extractor_names())}")


def extractors_in_use() -> list[Extractor]:
    """Those that this process has asked for so far."""
    return list(_in_use.values())


@cache
def _plug_ins() -> dict[str, str]:
    return {point.name.lower(): point.value for point in entry_points(group=ENTRY_POINT_GROUP)}


@cache
def _load(name: str, target: str) -> Extractor:
    try:
        extractor = EntryPoint(name, target, ENTRY_POINT_GROUP).load()()
    except Exception as error:
        raise ExtractorError(
            f"cannot load the extractor {name!r} from {target}: {error}"
        ) from error
    if not isinstance(extractor, Extractor):
        raise ExtractorError(f"the extractor {name!r} ({target}) must subclass imgsom.Extractor")
    if not isinstance(extractor.version, int):
        raise ExtractorError(f"the version of the extractor {name!r} must be a whole number")
    # Workers and stored vectors find an extractor by this name, so the table's name decides.
    extractor.name = name
    _in_use[name] = extractor
    return extractor
