"""A choice of photos by what the catalogue knows of them, and the orders to list them in."""

import os
from dataclasses import dataclass
from datetime import date
from unicodedata import normalize

from imgsom.errors import InputError

ORDERS = ("path", "name", "date", "size", "shuffled", "score")
"""Each is reversed by a leading "-". A photo with no date taken goes by its file's date. `score`
is that of the filter's flag, or else the highest of any finding."""

FLAGS = (
    *("unreadable", "damaged", "blurry", "dark", "bright", "blank", "tiny"),
    *("duplicate", "leak", "conflict", "mislabelled", "outlier"),
)
"""The kinds of finding of an audit."""

_LONGEST_TEXT = 4096
_MOST_WORDS = 32


@dataclass(frozen=True)
class Filter:
    """A photo must meet every condition that is given. Letter case never matters."""

    folder: str | os.PathLike[str] | None = None
    """A catalogued folder or one above it, with its subfolders; or else a piece of a path."""
    name: str | None = None
    """A piece of the file's name, or a pattern with * and ?."""
    taken_from: date | None = None
    """First day; likewise the last, `taken_to`. Photos with no date taken are left out."""
    taken_to: date | None = None
    not_in: str | os.PathLike[str] | None = None
    """A folder below which no file has the photo's bytes."""
    tag: str | None = None
    text: str | None = None
    """Words, each of which is in the photo's name, its folder's path or one of its tags."""
    label: str | None = None
    flag: str | None = None
    """One of FLAGS: what the last audit found of the photo."""
    split: str | None = None

    def __post_init__(self) -> None:
        for field in ("folder", "name", "not_in", "tag", "text", "label", "flag", "split"):
            value = getattr(self, field)
            text = os.fspath(value) if isinstance(value, os.PathLike) else value or ""
            if not isinstance(text, str) or len(text) > _LONGEST_TEXT or "\0" in text:
                raise InputError(f"{field} must be a text of at most {_LONGEST_TEXT:,} characters")
            object.__setattr__(self, field, text if text.strip() else None)
        if self.flag:
            object.__setattr__(self, "flag", flag_named(self.flag))
        for day in (self.taken_from, self.taken_to):
            if not isinstance(day, date | None):
                raise InputError(f"a day must be a datetime.date, not {day!r}")
        if len((self.text or "").split()) > _MOST_WORDS:
            raise InputError(f"give at most {_MOST_WORDS} words")

    def __bool__(self) -> bool:
        return any(vars(self).values())


def flag_named(name: str) -> str:
    flag = name.strip().lower().replace("mislabeled", "mislabelled")
    if flag not in FLAGS:
        raise InputError(f"unknown kind of finding {name!r}; choose from {', '.join(FLAGS)}")
    return flag


def folded(text: str) -> str:
    """For comparing names as people do. macOS stores accents as separate characters."""
    if text.isascii():
        return text.lower()
    return normalize("NFC", text.encode(errors="backslashreplace").decode()).casefold()


def folded_path(path: str) -> str:
    """`folded`, with either kind of slash."""
    return folded(path.replace("\\", "/"))
