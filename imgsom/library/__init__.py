"""A collection's catalogue, derived data, maps and search.

This module is the only door: nothing outside the package imports from its subpackages.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from imgsom.library.filters import FLAGS as FLAGS
from imgsom.library.filters import ORDERS as ORDERS
from imgsom.library.filters import Filter as Filter
from imgsom.library.filters import flag_named as flag_named
from imgsom.library.filters import folded as folded
from imgsom.library.results import SAME_SCENE as SAME_SCENE
from imgsom.library.results import Aside as Aside
from imgsom.library.results import Damage as Damage
from imgsom.library.results import Described as Described
from imgsom.library.results import Forgettable as Forgettable
from imgsom.library.results import Group as Group
from imgsom.library.results import IndexReport as IndexReport
from imgsom.library.results import Info as Info
from imgsom.library.results import MapInfo as MapInfo
from imgsom.library.results import Match as Match
from imgsom.library.results import Moved as Moved
from imgsom.library.results import OfflineFolder as OfflineFolder
from imgsom.library.results import Overlap as Overlap
from imgsom.library.results import Photo as Photo
from imgsom.library.results import Progress as Progress
from imgsom.library.results import Received as Received
from imgsom.library.results import Removal as Removal
from imgsom.library.results import Root as Root
from imgsom.library.results import no_progress as no_progress

if TYPE_CHECKING:
    from imgsom.library.datasets.export import write_csv as write_csv
    from imgsom.library.datasets.export import write_json as write_json
    from imgsom.library.datasets.findings import Audit as Audit
    from imgsom.library.datasets.findings import Finding as Finding
    from imgsom.library.datasets.findings import LabelSummary as LabelSummary
    from imgsom.library.datasets.label_folders import Labels as Labels
    from imgsom.library.datasets.label_folders import read_subfolders as read_subfolders
    from imgsom.library.datasets.label_table import LabelsFile as LabelsFile
    from imgsom.library.duplicates.decisions import OutdatedError as OutdatedError
    from imgsom.library.duplicates.redundant import Redundant as Redundant
    from imgsom.library.duplicates.review import Kind as Kind
    from imgsom.library.duplicates.review import Member as Member
    from imgsom.library.duplicates.review import Review as Review
    from imgsom.library.duplicates.review import Status as Status
    from imgsom.library.duplicates.review import with_companions_now as with_companions_now
    from imgsom.library.indexing.ignore import is_passed_over as is_passed_over
    from imgsom.library.library import Library as Library
    from imgsom.library.maps.mosaic import EMPTY as EMPTY
    from imgsom.library.maps.names import MapName as MapName
    from imgsom.library.maps.nearest import Nearest as Nearest
    from imgsom.library.maps.nearest import nearest as nearest
    from imgsom.library.maps.photo_map import PhotoMap as PhotoMap
    from imgsom.library.maps.poster import tile_side as tile_side
    from imgsom.library.maps.poster import u_matrix_poster as u_matrix_poster
    from imgsom.library.search.inputs import Region as Region
    from imgsom.library.search.notebook import Matches as Matches
    from imgsom.library.search.query import Query as Query
    from imgsom.library.search.searcher import Asking as Asking
    from imgsom.library.search.words import word_extractor as word_extractor
    from imgsom.library.storage.arrays import release_mapped_pages as release_mapped_pages
    from imgsom.library.storage.database import Ids as Ids
    from imgsom.library.storage.kinds import PREVIEW_SIDE as PREVIEW_SIDE
    from imgsom.library.storage.originals import is_placeholder as is_placeholder
    from imgsom.library.storage.originals import is_unchanged as is_unchanged
    from imgsom.library.storage.originals import root_path as root_path
    from imgsom.library.storage.originals import size_and_mtime as size_and_mtime

# Loaded on first use: every worker imports this package for one small module.
_HOMES = {
    "write_csv": "datasets.export",
    "write_json": "datasets.export",
    "Audit": "datasets.findings",
    "Finding": "datasets.findings",
    "LabelSummary": "datasets.findings",
    "Labels": "datasets.label_folders",
    "read_subfolders": "datasets.label_folders",
    "LabelsFile": "datasets.label_table",
    "OutdatedError": "duplicates.decisions",
    "Member": "duplicates.review",
    "with_companions_now": "duplicates.review",
    "Kind": "duplicates.review",
    "Review": "duplicates.review",
    "Status": "duplicates.review",
    "Redundant": "duplicates.redundant",
    "is_passed_over": "indexing.ignore",
    "Library": "library",
    "EMPTY": "maps.mosaic",
    "MapName": "maps.names",
    "word_extractor": "search.words",
    "Nearest": "maps.nearest",
    "nearest": "maps.nearest",
    "PhotoMap": "maps.photo_map",
    "tile_side": "maps.poster",
    "u_matrix_poster": "maps.poster",
    "Region": "search.inputs",
    "Matches": "search.notebook",
    "Query": "search.query",
    "Asking": "search.searcher",
    "release_mapped_pages": "storage.arrays",
    "Ids": "storage.database",
    "PREVIEW_SIDE": "storage.kinds",
    "is_placeholder": "storage.originals",
    "is_unchanged": "storage.originals",
    "root_path": "storage.originals",
    "size_and_mtime": "storage.originals",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'imgsom.library' has no attribute {name!r}")
    return getattr(import_module(f"imgsom.library.{_HOMES[name]}"), name)
