"""Giving a library's photos the labels and splits of their folders, of a table or of a mapping."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, cast

import numpy as np

from imgsom.errors import InputError, NotFoundError
from imgsom.library.datasets.findings import LabelSummary
from imgsom.library.datasets.label_folders import (
    Labelling,
    folder_above,
    is_archive,
    read_subfolders,
)
from imgsom.library.datasets.label_table import LabelsFile
from imgsom.library.datasets.members import Member, members_of, summary_of
from imgsom.library.duplicates.folders import Folder, indexed_folder
from imgsom.library.filters import Filter
from imgsom.library.storage import labels
from imgsom.library.storage.context import Context
from imgsom.library.storage.originals import typed_path
from imgsom.library.storage.schema import CORRECTED, LABEL


def set_labels(
    context: Context,
    source: Folder | Mapping[Any, Any] | None,
    ids_of: Callable[[Any], list[int]],
    within: Folder | None,
    *,
    replace: bool,
) -> LabelSummary:
    """See `Library.set_labels`."""
    if source is None or isinstance(source, str | os.PathLike):
        return _from_path(context, source, within, replace=replace)
    if not hasattr(source, "items") or hasattr(source, "columns"):
        raise InputError("labels come from a folder, a table's path, or {path: label}")
    return _from_mapping(context, source.items(), ids_of)


def _from_path(
    context: Context, source: Folder | None, within: Folder | None, *, replace: bool
) -> LabelSummary:
    database, table = context.catalogue.database, None
    if source is not None and not _is_folder(context, typed_path(source)):
        table = LabelsFile.read(typed_path(source))
    elif source is not None:
        within = source
    folder = None if within is None else os.fsdecode(indexed_folder(context, within))
    if not (members := members_of(context, Filter(folder))):
        raise InputError("the library has no photos to label; add some with: imgsom index")
    paths = [one.path for one in members]
    top = folder or folder_above(paths)
    notes, standing = [], 0
    if table is not None:
        found = table.labelling(top, paths)
        said = {one.id: found.labels[one.path] for one in members if one.path in found.labels}
        standing, notes = labels.adopt(database, said, "given", replace=replace), found.notes
        by_folder = read_subfolders(paths if folder else list(found.labels), top)
        found = Labelling(found.labels, by_folder.splits | found.splits)
    else:
        found = read_subfolders(paths, top)
        # An audit takes labels unasked, and would report a photo of 2019 that looks like 2020.
        if source is not None and not replace and is_archive(found):
            found = Labelling({})
            notes.append("The subfolders are named by date or by a camera, so they are no classes.")
        # One class of a larger set has no subfolders, and is no reason to forget its label.
        if source is None or found.labels:
            named = {one.id: found.labels.get(one.path) if source else None for one in members}
            standing = labels.adopt(database, named, "folders", replace=replace)
    _set_splits(context, members, found, is_whole=table is None)
    if standing:
        notes.append(f"Corrected labels that stand although the source differs: {standing:,}.")
    return summary_of(members_of(context, Filter(folder)), notes)


def _from_mapping(
    context: Context, items: Iterable[tuple[Any, Any]], ids_of: Callable[[Any], list[int]]
) -> LabelSummary:
    """Where this changes a label that a photo had, it is a correction."""
    database = context.catalogue.database
    said: dict[int, str | None] = {}
    unreadable = {path for path, _ in context.catalogue.skipped()}
    for photo, label in items:
        try:
            said.update(dict.fromkeys(ids_of(photo), label_text(label)))
        except NotFoundError:
            if (
                not isinstance(photo, str | os.PathLike)
                or os.path.realpath(photo) not in unreadable
            ):
                raise
    now, corrected = (labels.values(database, kind) for kind in (LABEL, CORRECTED))
    changed = {id: said[id] for id in said if id in corrected or now.get(id, said[id]) != said[id]}
    labels.correct(database, changed)
    rest = {id: label for id, label in said.items() if id not in changed}
    labels.adopt(database, rest, "given", replace=True)
    return summary_of(members_of(context, None))


def label_text(label: object) -> str | None:
    """Class numbers are labels too. pandas has NaN or NA for none, and so makes floats of them."""
    if isinstance(label, set | dict) or np.ndim(cast(Any, label)):
        raise InputError(f"a photo has one label, a text or a number; not {label!r}")
    if isinstance(label, str):
        return label
    if str(label) in ("None", "nan", "<NA>"):
        return None
    return str(label).removesuffix(".0")


def _set_splits(
    context: Context, members: list[Member], found: Labelling, *, is_whole: bool
) -> None:
    if found.splits:
        said = {one.id: found.splits.get(one.path) for one in members}
        kept = {id: split for id, split in said.items() if split or is_whole}
        labels.set_splits(context.catalogue.database, kept)


def _is_folder(context: Context, path: str) -> bool:
    """Also one on a drive that is unplugged."""
    return os.path.isdir(path) or (
        not os.path.lexists(path) and context.query.folders_named(path) is not None
    )
