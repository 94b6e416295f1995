"""Comparing folders: the pairs that overlap, and the pictures that are in both of two."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import combinations
from typing import get_args

from imgsom.errors import InputError
from imgsom.library.duplicates.edited import copy_groups
from imgsom.library.duplicates.groups import grouped_contents
from imgsom.library.duplicates.review import Kind, Member
from imgsom.library.duplicates.scenes import Scenes
from imgsom.library.results import Group, Overlap, Photo, Side
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import IN_LIST, id_list
from imgsom.library.storage.originals import is_within, root_path, typed_path
from imgsom.library.storage.photo_query import Passing
from imgsom.library.storage.schema import MISSING

Folder = str | os.PathLike[str]

_MOST_OVERLAPS = 10
_MOST_FOLDERS_PAIRED = 12


def indexed_folder(context: Context, folder: Folder) -> bytes:
    """As the catalogue spells it. A piece of a name will not do, as it does in a filter."""
    for path in (root_path(folder), os.fsencode(os.path.abspath(typed_path(folder)))):
        if context.catalogue.count(path):
            return path
    raise InputError(
        f"the library has no photos in {os.fsdecode(folder)}; add them with: imgsom index"
    )


def lies_in(member: Member, folders: Iterable[bytes]) -> bool:
    return any(is_within(os.fsencode(member.photo.path), folder) for folder in folders)


def find_overlaps(context: Context) -> list[Overlap]:
    """The pairs of folders that share the most bytes in identical files."""
    catalogue = context.catalogue
    rows = catalogue.database.rows(
        "SELECT folders, sum(size) FROM (SELECT group_concat(DISTINCT folder) AS folders, size"
        f" FROM files WHERE state < {MISSING} GROUP BY content HAVING count(*) > 1) GROUP BY 1"
    )
    paths = dict(catalogue.database.rows("SELECT id, path FROM folders"))
    roots = {catalogue.uploads, *(root.path for root in catalogue.roots())}
    shared: Counter[tuple[bytes, bytes]] = Counter()
    for ids, size in rows:
        folders = sorted(
            catalogue.real_path(paths[id]) for id in map(int, ids.split(",")) if id in paths
        )
        for first, second in combinations(folders[:_MOST_FOLDERS_PAIRED], 2):
            if _are_apart(first, second):
                shared[_widest(first, second, roots)] += size
    overlaps = [
        Overlap(_side(context, first, second), _side(context, second, first))
        for (first, second), _ in shared.most_common(_MOST_OVERLAPS)
    ]
    return sorted(overlaps, key=lambda pair: -min(pair.first.size, pair.second.size))


def _are_apart(first: bytes, second: bytes) -> bool:
    return not (is_within(first, second) or is_within(second, first))


def _widest(first: bytes, second: bytes, roots: set[bytes]) -> tuple[bytes, bytes]:
    """`main/2019/May` and `backup/2019/May` are parts of the pair `main` and `backup`."""
    while os.path.basename(first) == os.path.basename(second) and roots.isdisjoint((first, second)):
        parents = os.path.dirname(first), os.path.dirname(second)
        if not _are_apart(*parents) or parents == (first, second):
            break
        first, second = parents
    return min(first, second), max(first, second)


def _side(context: Context, folder: bytes, other: bytes) -> Side:
    catalogue, files = context.catalogue, f"FROM files WHERE folder {IN_LIST} AND state < {MISSING}"
    [(shared, size)] = catalogue.database.rows(
        f"SELECT count(*), coalesce(sum(size), 0) {files} AND +content IN (SELECT content {files})",
        [id_list(catalogue.folder_ids(one)) for one in (folder, other)],
    )
    return Side(os.fsdecode(folder), catalogue.count(folder), shared, size)


def find_leaks(
    context: Context,
    first: Folder,
    second: Folder,
    passing: Passing | None,
    find_scenes: Callable[[], Scenes | None] | None,
) -> list[Group]:
    """The groups that have files under both folders, with those files alone.

    A link counts here, and so does a dismissed group: either way the picture is on both sides.
    """
    if root_path(first) == root_path(second):
        raise InputError("name two different folders to compare")
    folders = [indexed_folder(context, first), indexed_folder(context, second)]
    # Where one folder lies inside the other, its photos count for the inner one.
    deepest_first = sorted(folders, key=len, reverse=True)
    # Each group as its pictures or shots, and each of those as its contents.
    groups: list[tuple[Kind, list[list[int]]]] = [
        ("copy", [[content] for content in group]) for group in copy_groups(context)
    ]
    if find_scenes and (scenes := find_scenes()):
        others = scenes.others_of_shots()
        groups += [("series", [[id, *others.get(id, ())] for id in one]) for one in scenes.whole()]
    placed: dict[int, list[tuple[int, Photo]]] = defaultdict(list)
    grouped = grouped_contents(context, (part for _, parts in groups for part in parts))
    for content, photos in context.catalogue.photos_showing(grouped).items():
        for photo in photos:
            homes = [f for f in deepest_first if is_within(os.fsencode(photo.path), f)]
            if homes:
                placed[content].append((folders.index(homes[0]), photo))

    def across(kind: Kind, files: list[tuple[int, Photo]]) -> list[Group]:
        sides, photos = zip(*sorted(files, key=lambda file: (file[0], file[1].path)), strict=True)
        passes = passing is None or any(passing.has(photo.id) for photo in photos)
        if not passes or len(set(sides)) < 2:
            return []
        return [Group(kind, [photo.path for photo in photos], photos=list(photos))]

    leaks = [leak for files in placed.values() for leak in across("identical", files)]
    for kind, parts in groups:
        present = [[file for content in part for file in placed.get(content, ())] for part in parts]
        if sum(map(bool, present)) > 1:
            leaks += across(kind, [file for files in present for file in files])
    return sorted(leaks, key=lambda leak: (get_args(Kind).index(leak.kind), leak.paths))
