"""A shot is one press of the shutter, however many files it left: RAW, JPEG and edited copies."""

import os
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgsom.library.duplicates.components import components
from imgsom.library.duplicates.edited import copy_groups
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import IN_LIST, Ids, id_list
from imgsom.library.storage.schema import MISSING

Exposures = NDArray[np.void]
"""Of the type `EXPOSURES`: what the camera recorded of each shot."""

EXPOSURES = np.dtype(
    [
        ("time", "f8"),  # in seconds; NaN if unknown
        ("camera", "i4"),  # a number for each model; 0 if unknown
        ("seconds", "f4"),  # that the shutter was open; 0 if unknown
        ("bias", "f4"),  # in stops; NaN if unknown
    ]
)

_Key = tuple[Any, ...]
"""Its first item says what the rest are."""
_FILES = f"FROM files JOIN contents ON content = contents.id WHERE state < {MISSING}"


def find_shots(context: Context) -> tuple[Ids, Ids]:
    """The contents of still pictures, ascending, and for each the content that shows its shot."""
    database = context.catalogue.database
    contents = np.unique(database.ids(f"SELECT content AS id {_FILES} AND frames = 1"))
    raws = database.ids(f"SELECT content AS id {_FILES} AND format = 'RAW'")
    pairs = _raw_partners(context) if len(raws) else []
    copies = [(first, other) for first, *others in copy_groups(context) for other in others]
    joined = np.array(pairs + copies, np.int64).reshape(-1, 2)
    joined = joined[np.isin(joined, contents).all(axis=1)]
    labels = components(len(contents), contents.searchsorted(joined))
    # The camera's JPEG or the original of some copies, rather than what a RAW file previews.
    is_copy = np.isin(contents, [other for _, other in copies])
    order = np.lexsort((is_copy, np.isin(contents, raws), labels))
    firsts = order[np.unique(labels[order], return_index=True)[1]]
    return contents, contents[firsts[labels]]


def exposures_of(context: Context, contents: Iterable[int] | Ids) -> Exposures:
    rows = context.catalogue.database.rows(
        "SELECT strftime('%s', taken) + coalesce(subsecond, 0), camera,"
        " coalesce(exposure_time, 0), exposure_bias"
        " FROM json_each(?) LEFT JOIN contents ON contents.id = value",
        [id_list(contents)],
    )
    cameras: dict[str | None, int] = {None: 0}
    return np.array(
        [(time, cameras.setdefault(camera, len(cameras)), *rest) for time, camera, *rest in rows],
        EXPOSURES,
    )


def _raw_partners(context: Context) -> list[tuple[int, int]]:
    """A RAW file with each picture of its name in its folder or of its time, wherever that lies."""
    database = context.catalogue.database
    sql = f"SELECT content, folder, folded_name, taken, subsecond, camera {_FILES} AND format"
    raws: dict[_Key, set[int]] = defaultdict(set)
    for content, *facts in database.rows(f"{sql} = 'RAW'"):
        for key in _keys(*facts):
            raws[key].add(content)
    pairs = [(min(same), raw) for key, same in raws.items() if key[0] != "time" for raw in same]
    near = f"(folder {IN_LIST} OR taken IN (SELECT taken FROM contents WHERE format = 'RAW'))"
    folders = id_list({key[1] for key in raws if key[0] == "name"})
    for content, *facts in database.rows(f"{sql} != 'RAW' AND {near}", [folders]):
        found = [raws[key] for key in _keys(*facts) if key in raws]
        # A burst has several frames in one second, and then the time alone does not tell.
        if found and (len(found) > 1 or len(found[0]) == 1):
            pairs.append((content, min(found[0])))
    return pairs


def _keys(
    folder: int, name: str, taken: str | None, subsecond: float | None, camera: str | None
) -> list[_Key]:
    """What a RAW file and its partners may share, the surest first."""
    stem = os.path.splitext(name)[0]
    by_time: list[_Key] = (
        [("name and time", stem, taken), ("time", taken, subsecond, camera)] if taken else []
    )
    return [("name", folder, stem), *by_time]
