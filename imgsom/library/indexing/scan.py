"""Walking the roots and comparing what is there with the catalogue. Writes nothing."""

import os
import stat
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from imgsom import filetypes
from imgsom.images import DECODER_VERSION
from imgsom.images.formats import identify
from imgsom.library.indexing.ignore import Exclusions, is_hidden, is_junk_folder
from imgsom.library.results import IndexReport, Progress
from imgsom.library.storage.catalogue import Catalogue, RootSettings, Stamp, is_within, stamp_of
from imgsom.library.storage.database import id_list
from imgsom.library.storage.schema import MISSING, OFFLINE, PRESENT

_INODE_MASK = 2**63 - 1  # SQLite's integers are signed


class Candidate(NamedTuple):
    """A file that is new or has changed, and so must be read."""

    folder: bytes
    name: bytes
    stamp: Stamp
    inode: int
    id: int | None
    """Of the row at this path, if there is one; likewise `content`."""
    content: int | None


@dataclass
class Scan:
    """How the disk differs from the catalogue."""

    report: IndexReport = field(default_factory=IndexReport)
    candidates: list[Candidate] = field(default_factory=list)
    folders: dict[bytes, tuple[str, bool]] = field(default_factory=dict)
    """Identity and whether it is a mount point, for folders that are new or changed."""
    states: dict[int, int] = field(default_factory=dict)
    """The files whose state is now another."""
    cleared_skips: list[tuple[int, bytes]] = field(default_factory=list)
    offline_roots: set[bytes] = field(default_factory=set)


def scan(
    catalogue: Catalogue, roots: Sequence[RootSettings], own: Sequence[bytes], progress: Progress
) -> Scan:
    """Compare `roots` with the catalogue, leaving out the library's `own` folders."""
    result = Scan()
    all_roots = {root.path for root in catalogue.roots()}
    outdated = catalogue.database.ids(
        "SELECT id FROM contents WHERE decoder < ?", [DECODER_VERSION]
    )
    for root in roots:
        borders = (all_roots | set(own)) - {root.path}
        _RootScan(catalogue, root, borders, set(outdated.tolist()), result).run(progress)
    return result


class _RootScan:
    def __init__(
        self,
        catalogue: Catalogue,
        root: RootSettings,
        borders: set[bytes],
        outdated: set[int],
        result: Scan,
    ) -> None:
        self.database = catalogue.database
        self.root = root
        self.borders = borders
        self.outdated = outdated
        self.result = result
        self.exclusions = Exclusions(os.fsdecode(root.path), root.exclude)
        inner = [path for path in borders if is_within(path, root.path)]
        self.unvisited = {
            path: row
            for path, row in catalogue.folders_within(root.path).items()
            if not any(is_within(path, border) for border in inner)
        }
        self.visited: set[str] = set()
        self.links: deque[bytes] = deque()
        self.pictures = 0
        self.inhabited: list[bytes] = []
        """Folders in which files of the catalogue were found."""
        self.maybe_unmounted: dict[bytes, tuple[str, bool]] = {}
        self.unreachable: dict[bytes, str] = {}
        # Files of the catalogue that were not found: the path to look under, id and state.
        self.unseen: list[tuple[bytes, int, int]] = []

    def run(self, progress: Progress) -> None:
        stack: list[tuple[bytes, int | None]] = [(self.root.path, None)]
        # Links wait until all real folders are done, so that a photo goes by its real path.
        while stack or self.links:
            path, parent_device = stack.pop() if stack else (self.links.popleft(), None)
            stack.extend(reversed(self._visit(path, parent_device)))
            found = self.result.report.unchanged + len(self.result.candidates)
            progress("Looking for photos", found, None)
        self._settle()

    def _visit(self, path: bytes, parent_device: int | None) -> list[tuple[bytes, int]]:
        """Check a folder's files, and return its subfolders."""
        try:
            status = os.stat(path)
            identity = f"{status.st_dev}:{status.st_ino}"
            if status.st_ino and identity in self.visited:
                return []
            with os.scandir(path) as listing:
                entries = list(listing)
        except OSError as error:
            if path == self.root.path or not isinstance(error, FileNotFoundError):
                self.unreachable[path] = _reason(error)
            return []
        self.visited.add(identity)
        is_mount = (
            os.path.ismount(path) if parent_device is None else parent_device != status.st_dev
        )
        id, old_identity, was_mount = self.unvisited.pop(path, (None, identity, False))
        # A bare mount point is another folder than the one that was mounted on it.
        is_bare = old_identity != identity and all(entry.name[:1] == b"." for entry in entries)
        if is_bare or (was_mount and not is_mount):
            self.maybe_unmounted[path] = identity, is_mount
        elif id is None or (old_identity, was_mount) != (identity, is_mount):
            self.result.folders[path] = identity, is_mount
        subfolders = self._check_entries(path, id, entries)
        return [(subfolder, status.st_dev) for subfolder in sorted(subfolders)]

    def _check_entries(
        self, path: bytes, folder: int | None, entries: list[os.DirEntry[bytes]]
    ) -> list[bytes]:
        sql = "SELECT name, size, mtime, ctime, {} WHERE folder = ?"
        rows = self.database.rows(sql.format("id, content, state FROM files"), [folder])
        known = {row[0]: row for row in rows}
        expected = len(known)
        rows = self.database.rows(sql.format("decoder FROM skipped"), [folder])
        skipped = {row[0]: row[1:] for row in rows}
        subfolders, candidates, unchanged = [], [], 0
        has_exclusions = bool(self.exclusions)
        for entry in entries:
            row = known.get(entry.name)
            if has_exclusions and self.exclusions.covers(os.fsdecode(entry.path)):
                continue
            try:
                if entry.is_dir():
                    subfolders.extend(self._enter(entry))
                    continue
                if row is None and not self._is_picture(entry):
                    continue
                status = entry.stat()
            except OSError as error:
                if not self._note_unreachable(entry, error, is_known=row is not None):
                    continue
                status = os.stat_result((stat.S_IFREG, *[0] * 9))  # reading it gives the reason
            if not stat.S_ISREG(status.st_mode):
                continue
            stamp = stamp_of(status)
            if row is not None:
                del known[entry.name]
                if row[1:4] == stamp and row[5] not in self.outdated:
                    unchanged += 1
                    if row[6] != PRESENT:
                        self.result.states[row[4]] = PRESENT
                    continue
            self.pictures += 1
            if skipped.get(entry.name) == (*stamp, DECODER_VERSION):
                del skipped[entry.name]
                continue
            id, content = row[4:6] if row else (None, None)
            inode = status.st_ino & _INODE_MASK
            candidates.append(Candidate(path, entry.name, stamp, inode, id, content))
        if len(known) < expected:
            self.inhabited.append(path)
        self.pictures += unchanged
        self.result.report.unchanged += unchanged
        self.result.candidates.extend(sorted(candidates))
        self.unseen.extend((os.path.join(path, row[0]), row[4], row[6]) for row in known.values())
        if folder is not None:
            self.result.cleared_skips.extend((folder, name) for name in skipped)
        return subfolders

    def _enter(self, entry: os.DirEntry[bytes]) -> list[bytes]:
        """The folder, if it is to be walked now."""
        parent = os.path.basename(os.path.dirname(entry.path))
        if entry.path in self.borders or is_junk_folder(*map(os.fsdecode, (entry.name, parent))):
            return []
        if not entry.is_symlink():
            return [entry.path]
        if self.root.follow_links:
            target = os.path.realpath(entry.path)
            leads_back = is_within(self.root.path, target)
            if not leads_back and not any(is_within(target, other) for other in self.borders):
                self.links.append(entry.path)
        return []

    def _is_picture(self, entry: os.DirEntry[bytes]) -> bool:
        name = os.fsdecode(entry.name)
        if is_hidden(name):
            return False
        extension = filetypes.extension(name)
        if extension in filetypes.OPENED_EXTENSIONS:
            return True
        if entry.is_symlink():
            entry.stat()  # raises if this was a link to a folder on a drive that is gone
        self.result.report.videos += extension in filetypes.VIDEO_EXTENSIONS
        self.result.report.sidecars += extension in filetypes.SIDECAR_EXTENSIONS
        if filetypes.says_nothing(extension) and entry.is_file():
            with open(entry.path, "rb") as file:
                return identify(file.read(256)) is not None
        return False

    def _note_unreachable(
        self, entry: os.DirEntry[bytes], error: OSError, *, is_known: bool
    ) -> bool:
        """Mark a dangling link to an absent drive. True if the entry is a picture to report."""
        is_picture = filetypes.extension(os.fsdecode(entry.name)) in filetypes.OPENED_EXTENSIONS
        if not os.path.islink(entry.path):
            return is_picture and not isinstance(error, FileNotFoundError)
        if entry.path in self.unvisited or _is_bare(os.path.dirname(os.path.realpath(entry.path))):
            self.unreachable[entry.path] = "the link's target is out of reach"
        return is_picture and not is_known

    def _settle(self) -> None:
        """Decide for each file that was not found whether it is offline or missing."""
        for path, (_, _, was_mount) in self.unvisited.items():
            if was_mount and not os.path.exists(path):
                self.unreachable.setdefault(path, "not mounted")
        paths = {id: path for path, (id, _, _) in self.unvisited.items()}
        sql = "SELECT folder, {} WHERE folder IN (SELECT value FROM json_each(?))"
        rows = self.database.rows(sql.format("id, state FROM files"), [id_list(paths)])
        self.unseen.extend((paths[folder], id, state) for folder, id, state in rows)
        offline = {path for path, _, state in self.unseen if state == OFFLINE}
        for path, facts in self.maybe_unmounted.items():
            # Known photos in a mount point may be strays that an earlier scan found there.
            if _any_within(self.inhabited, path) and not _any_within(offline, path):
                self.result.folders[path] = facts  # the photos were moved off their own drive
            else:
                self.unreachable[path] = "not mounted"
        self.result.cleared_skips += self.database.rows(
            sql.format("name FROM skipped"), [id_list(paths)]
        )
        is_emptied = not self.pictures and any(state != MISSING for _, _, state in self.unseen)
        if is_emptied and (not self.exclusions or _is_bare(self.root.path)):
            self.unreachable.setdefault(self.root.path, "no photos in it")
        in_use = {path for path, why in self.unreachable.items() if why.startswith("cannot")}
        for path, id, state in self.unseen:
            cause = self._unreachable_above(path) if self.unreachable else None
            new_state = MISSING if cause is None or state == MISSING else OFFLINE
            if new_state != state:
                self.result.states[id] = new_state
            if cause is not None and new_state == OFFLINE:
                in_use.add(cause)
        if self.root.path in self.unreachable:
            self.result.offline_roots.add(self.root.path)
            in_use.add(self.root.path)
        self.result.report.offline_folders += [
            (os.fsdecode(path), self.unreachable[path]) for path in sorted(in_use)
        ]

    def _unreachable_above(self, path: bytes) -> bytes | None:
        while path not in self.unreachable:
            if len(path) <= len(self.root.path):
                return None
            path = os.path.dirname(path)
        return path


def _any_within(paths: Iterable[bytes], folder: bytes) -> bool:
    return any(is_within(path, folder) for path in paths)


def _is_bare(folder: bytes) -> bool:
    """Whether a folder is absent, unreadable, or holds hidden names only."""
    try:
        with os.scandir(folder) as entries:
            return all(entry.name[:1] == b"." for entry in entries)
    except OSError:
        return True


def _reason(error: OSError) -> str:
    is_gone = isinstance(error, FileNotFoundError)
    return "not found" if is_gone else f"cannot be read: {error.strerror}"
