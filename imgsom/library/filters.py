"""Narrowing results by folder, file name and date taken."""

import os
from dataclasses import dataclass
from datetime import date
from fnmatch import fnmatchcase
from unicodedata import normalize


@dataclass(frozen=True)
class Filter:
    """A photo must meet every condition that is given."""

    folder: str | None = None
    """A folder's absolute path, or else a piece of its path. Subfolders count."""
    name: str | None = None
    """A piece of the file's name, or a pattern with * and ?. Letter case is ignored."""
    taken_from: date | None = None
    """First day; likewise the last, `taken_to`. Photos with no date taken are left out."""
    taken_to: date | None = None

    def __bool__(self) -> bool:
        return any((self.folder, self.name, self.taken_from, self.taken_to))

    def keeps_folder(self, path: str) -> bool:
        if not self.folder:
            return True
        if os.path.isabs(self.folder):
            return os.path.join(path, "").startswith(os.path.join(self.folder, ""))
        return folded(self.folder) in folded(os.path.join(path, ""))

    def keeps_name(self, name: str) -> bool:
        if not self.name:
            return True
        wanted, name = folded(self.name), folded(name)
        if "*" in wanted or "?" in wanted:
            return fnmatchcase(name, wanted.replace("[", "[[]"))
        return wanted in name

    def day_range(self) -> tuple[str, str] | None:
        """Bounds, both included, that compare as text with the stored times."""
        if not (self.taken_from or self.taken_to):
            return None
        first, last = self.taken_from or date.min, self.taken_to or date.max
        return first.isoformat()[:10], f"{last.isoformat()[:10]}T24"

    def keeps(self, path: str, taken: str | None) -> bool:
        days = self.day_range()
        if days and not (taken and days[0] <= taken <= days[1]):
            return False
        folder, name = os.path.split(path)
        return self.keeps_folder(folder) and self.keeps_name(name)


def folded(text: str) -> str:
    """For comparing names as people do. macOS stores accents as separate characters."""
    return (text if text.isascii() else normalize("NFC", text)).casefold()
