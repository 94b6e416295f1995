"""Which roots a library has, and which parts of them an index run covers."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from sqlite3 import Connection

from imgsom.errors import InputError
from imgsom.library.indexing.entries import is_bare
from imgsom.library.indexing.ignore import Exclusions, is_passed_over
from imgsom.library.storage.catalogue import NEW_REVISION, PATH_WITHIN, Catalogue, RootSettings
from imgsom.library.storage.context import Context
from imgsom.library.storage.originals import is_within, root_path, true_spelling, typed_path

Folder = str | os.PathLike[str]


@dataclass(frozen=True)
class Target:
    """A root, or one folder of it."""

    root: RootSettings
    start: bytes
    is_shallow: bool = False
    """Without its subfolders."""

    def covers(self, folder: bytes) -> bool:
        return folder == self.start or (not self.is_shallow and is_within(folder, self.start))


@dataclass
class Plan:
    roots: dict[bytes, RootSettings]
    """All that the library is to have."""
    targets: list[Target] = field(default_factory=list)
    misspelt: dict[bytes, bytes] = field(default_factory=dict)
    """Roots that were stored in another letter case or Unicode form than the disk's, with that."""
    excluded: list[tuple[str, str]] = field(default_factory=list)
    """Path and reason of each named folder that its root leaves out."""


def plan_index(
    context: Context,
    folders: Sequence[Folder],
    exclude: Sequence[str] | None = None,
    follow_links: bool | None = None,
) -> Plan:
    """What to scan for these folders; with none, everything. Writes nothing.

    A folder inside a root is scanned alone, as a part of that root. It becomes a root only if the
    walk would pass it over, as a hidden one, or if it is given settings of its own.
    """
    plan = _known_roots(context)
    known, uploads = dict(plan.roots), context.catalogue.uploads
    starts = []
    for path in sorted(_spelt(context, one) for one in folders) or [*known, uploads]:
        name = os.fsdecode(path)
        if is_within(path, uploads):
            starts.append(uploads)
            continue
        if any(is_within(path, os.fsencode(own)) for own in context.storage.own_folders):
            raise InputError(f"{name} is part of the library itself")
        outer = _outer(plan.roots.values(), path)
        is_folder = os.path.isdir(path)
        if not (is_folder or path in known or (outer and context.catalogue.folder_ids(path).size)):
            is_file = os.path.exists(path)
            raise InputError(f"{name} is not a folder" if is_file else f"no such folder: {name}")
        usual = replace(outer, path=path) if outer else RootSettings(path)
        root = usual
        if exclude is not None:
            root = replace(root, exclude=tuple(pattern for pattern in exclude if pattern.strip()))
        if follow_links is not None:
            root = replace(root, follow_links=follow_links)
        is_part = outer and (not is_folder or (root == usual and _is_walked(context, outer, path)))
        if path in plan.roots or not is_part:
            plan.roots[path] = root
        elif outer and _is_excluded(outer, path):
            plan.excluded.append((name, f"{os.fsdecode(outer.path)} is set to exclude it"))
        starts.append(path)
    _absorb_inner_roots(context, plan, starts, known)
    plan.targets = _targets(context, plan, starts, [])
    return plan


def plan_rescan(context: Context, folders: Sequence[Folder], shallow: Sequence[Folder]) -> Plan:
    """Parts of the known roots. A path that is in none of them is passed over."""
    plan = Plan({root.path: root for root in context.catalogue.roots()})
    deep, flat = (
        [os.fsencode(os.path.abspath(one)) for one in ones] for ones in (folders, shallow)
    )
    plan.targets = _targets(context, plan, deep, flat)
    return plan


def save_roots(context: Context, plan: Plan) -> None:
    catalogue = context.catalogue
    if set(plan.roots.values()) == set(catalogue.roots()):
        return
    with catalogue.database.transaction() as connection:
        connection.execute("DELETE FROM roots")
        connection.executemany(
            "INSERT INTO roots VALUES (?, ?, ?, ?)",
            [
                (r.path, json.dumps(r.exclude), r.follow_links, r.offline)
                for r in plan.roots.values()
            ],
        )
        for wrong, right in plan.misspelt.items():
            _respell(catalogue, connection, wrong, right)
        connection.execute(NEW_REVISION)
    plan.misspelt = {}


def _respell(catalogue: Catalogue, connection: Connection, wrong: bytes, right: bytes) -> None:
    """A folder that is known under both spellings had every photo twice; the second set goes."""
    bounds = catalogue.bounds(wrong)
    connection.execute(
        f"UPDATE OR IGNORE folders SET path = CAST(? || substr(path, ?) AS BLOB)"
        f" WHERE {PATH_WITHIN}",
        [right, len(wrong) + 1, *bounds],
    )
    for table in ("files", "skipped"):
        connection.execute(
            f"DELETE FROM {table} WHERE folder IN (SELECT id FROM folders WHERE {PATH_WITHIN})",
            bounds,
        )
    for table in ("folders", "offline_folders"):
        connection.execute(f"DELETE FROM {table} WHERE {PATH_WITHIN}", bounds)


def _known_roots(context: Context) -> Plan:
    plan = Plan({root.path: root for root in context.catalogue.roots()})
    for path, root in list(plan.roots.items()):
        if (right := os.fsencode(true_spelling(os.fsdecode(path)))) != path:
            del plan.roots[path]
            plan.roots.setdefault(right, replace(root, path=right))
            plan.misspelt[path] = right
    return plan


def _spelt(context: Context, folder: Folder) -> bytes:
    """A folder that was reached through a link keeps the path that the catalogue has for it."""
    path = os.fsencode(os.path.abspath(typed_path(folder)))
    resolved = root_path(folder)
    is_linked = os.fsencode(os.path.realpath(os.fsdecode(path))) == resolved != path
    return path if is_linked and context.catalogue.folder_ids(path).size else resolved


def _outer(roots: Iterable[RootSettings], path: bytes) -> RootSettings | None:
    """The nearest root at or above `path`."""
    above = [root for root in roots if is_within(path, root.path)]
    return max(above, key=lambda root: len(root.path), default=None)


def _steps(root: RootSettings, path: bytes) -> list[bytes]:
    """`path` and the folders between it and its root."""
    steps = []
    while len(path) > len(root.path):
        steps.append(path)
        path = os.path.dirname(path)
    return steps


def _is_walked(context: Context, root: RootSettings, path: bytes) -> bool:
    library = os.fsencode(context.storage.folder)
    steps = _steps(root, path)
    if steps and library in (root.path, *steps):
        return False  # what lies in the library's own folder, as the samples do, stands alone
    return not any(is_passed_over(os.fsdecode(step), True) for step in steps)


def _is_excluded(root: RootSettings, path: bytes) -> bool:
    exclusions = Exclusions(os.fsdecode(root.path), root.exclude)
    return any(exclusions.covers(os.fsdecode(step)) for step in _steps(root, path))


def _absorb_inner_roots(
    context: Context, plan: Plan, starts: list[bytes], before: dict[bytes, RootSettings]
) -> None:
    """A root that lies in another, and has no settings of its own, is just a folder of that one."""
    for path, inner in sorted(plan.roots.items()):
        outer = _outer((root for root in plan.roots.values() if root is not inner), path)
        if outer is None or not any(is_within(outer.path, start) for start in starts):
            continue
        was = before.get(outer.path, outer)
        is_plain = set(inner.exclude) <= {*outer.exclude, *was.exclude} and (
            inner.follow_links <= (outer.follow_links or was.follow_links)
        )
        if (
            is_plain
            and _is_walked(context, outer, path)
            and not _is_unplugged(context, outer, path)
        ):
            del plan.roots[path]


def _is_unplugged(context: Context, outer: RootSettings, path: bytes) -> bool:
    """Whether an absent root was on another drive than `outer`, which would take it for deleted."""
    if not is_bare(path):
        return False
    rows = context.catalogue.folders_around(path)
    devices = {row.path: row.place.identity.partition(":")[0] for row in rows}
    return outer.path not in devices or devices.get(path) != devices[outer.path]


def _targets(context: Context, plan: Plan, deep: list[bytes], flat: list[bytes]) -> list[Target]:
    """Each folder once, under its nearest root."""
    roots = [*plan.roots.values(), RootSettings(context.catalogue.uploads)]
    deep = deep + [path for path in plan.roots if any(is_within(path, start) for start in deep)]
    targets: list[Target] = []
    whole: dict[bytes, RootSettings] = {}
    for path, is_shallow in sorted({(path, False) for path in deep} | {(p, True) for p in flat}):
        if (root := _outer(roots, path)) is None:
            continue
        if not any(whole.get(step) is root for step in (root.path, *_steps(root, path))):
            targets.append(Target(root, path, is_shallow))
            if not is_shallow:
                whole[path] = root
    return targets
