"""Sorting pictures into groups by label, folder, year or tag, to colour a map with."""

import os
from collections import defaultdict
from datetime import date
from typing import NamedTuple

import numpy as np

from imgsom.errors import InputError
from imgsom.library.datasets.label_folders import folder_above
from imgsom.library.filters import Filter
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import IN_LIST, Ids, id_list, parse_ids
from imgsom.library.storage.schema import LABEL, MISSING, SPLIT

_ANNOTATED = "annotations.value", "JOIN annotations ON file = files.id AND kind = '{}'"
_KEYS_AND_JOINS = {
    "label": (_ANNOTATED[0], _ANNOTATED[1].format(LABEL)),
    "split": (_ANNOTATED[0], _ANNOTATED[1].format(SPLIT)),
    "folder": ("path", "JOIN folders ON folders.id = folder"),
    "year": ("CAST(date AS INTEGER)", "JOIN revision ON is_dated"),
    "tag": ("tags.name", "JOIN contents ON contents.id = content JOIN tags USING (hash)"),
}


class Category(NamedTuple):
    name: str
    where: Filter
    """What lists its photos."""
    contents: Ids
    """One for each of its photos."""


def categories(context: Context, by: str, folder: str | None) -> list[Category]:
    """Of the photos below `folder`, the largest first. Folders go by where their paths part."""
    if by not in _KEYS_AND_JOINS:
        raise InputError(f"cannot colour by {by!r}; choose from {', '.join(_KEYS_AND_JOINS)}")
    key, join = _KEYS_AND_JOINS[by]
    within = [id_list(context.query.folders(folder))] if folder else []
    rows = context.catalogue.database.rows(
        f"SELECT {key}, group_concat(content) FROM files {join} WHERE state < {MISSING}"
        f"{f' AND folder {IN_LIST}' if folder else ''} GROUP BY 1",
        within,
    )
    if by == "folder":
        found = _by_folder([(context.catalogue.text_path(path), ids) for path, ids in rows])
    else:
        found = [Category(str(name), _filter(by, name), parse_ids(ids)) for name, ids in rows]
    return sorted(found, key=lambda one: (-len(one.contents), one.name))


def _filter(by: str, name: str) -> Filter:
    if by == "year":
        return Filter(taken_from=date(int(name), 1, 1), taken_to=date(int(name), 12, 31))
    return {"label": Filter(label=name), "split": Filter(split=name)}.get(by) or Filter(tag=name)


def _by_folder(rows: list[tuple[str, str]]) -> list[Category]:
    top = os.path.join(folder_above(os.path.join(path, "") for path, _ in rows), "")
    parts = defaultdict(list)
    for path, ids in rows:
        first = path[len(top) :].partition(os.sep)[0]
        parts[top + first if first else path].append(parse_ids(ids))
    return [
        Category(os.path.basename(path) or path, Filter(path), np.concatenate(contents))
        for path, contents in parts.items()
    ]
