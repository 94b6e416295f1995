"""Labels and splits from a table, as data sets ship it and as spreadsheets and people save it."""

import csv
import io
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from unicodedata import normalize
from urllib.parse import unquote

from charset_normalizer import from_bytes

from imgsom.errors import InputError
from imgsom.filetypes import OPENED_EXTENSIONS, extension
from imgsom.library.datasets.label_folders import Labelling, Labels, split_named
from imgsom.library.datasets.tables import as_written
from imgsom.library.filters import folded

MOST_TABLE_BYTES = 256 << 20
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
_SEPARATORS = ",;\t|"
_LABEL_HEADINGS = ("label", "labels", "class", "category", "tag", "group")
_SPLIT_HEADINGS = ("split", "set", "subset", "partition")
_ROWS_TRIED = 500

Row = tuple[int, list[str]]
"""A line's number and its cells."""


@dataclass(frozen=True)
class LabelsFile:
    path: Path
    text: str

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "LabelsFile":
        try:
            with open(path, "rb") as file:
                data = file.read(MOST_TABLE_BYTES + 1)
        except OSError as error:
            raise InputError(f"cannot read the labels {path}: {error.strerror}") from error
        if len(data) > MOST_TABLE_BYTES:
            raise InputError(f"{path} is over the limit of {MOST_TABLE_BYTES >> 20} MiB")
        text = from_bytes(data, cp_isolation=_ENCODINGS).best()
        if text is None:
            raise InputError(f"{path} is not text that imgsom can read; save it as CSV UTF-8")
        return cls(Path(path), str(text))

    def labelling(self, folder: str, paths: Sequence[str]) -> Labelling:
        """What the table says of the photos at `paths` below `folder`.

        The separator and the file column are those that name the most photos, so titles, headings
        and further columns need no rules.
        """
        finder = _Finder(folder, paths, self.path)
        rows, files = self._rows_and_file_column(finder)
        found = [finder.find(_cell(cells, files)) for _, cells in rows]
        first = next(place for place, photos in enumerate(found) if photos)
        above = [cells for _, cells in rows[:first] if not _names_a_picture(_cell(cells, files))]
        header = next((cells for cells in reversed(above) if len(cells) > 1), [])
        data = [(row, photos) for row, photos in zip(rows, found, strict=True) if photos]
        column, split_column = self._columns([row for row, _ in data], files, header)

        labels: Labels = {}
        splits: Labels = {}
        spellings: dict[str, str] = {}
        lines: dict[str, int] = {}
        notes: list[str] = []
        for (line, cells), (photo, *others) in data:
            name, text = cells[files], " ".join(as_written(_cell(cells, column)).split())
            if others:
                raise self._error(
                    line, f"{name!r} may be {photo} or {others[0]}; add its folder and extension"
                )
            if split_column is not None and (split := _cell(cells, split_column)):
                splits[photo] = split.lower()
            if text:
                label = spellings.setdefault(folded(normalize("NFKC", text)).rstrip("."), text)
                if label != text and not notes:
                    notes.append(f"Spellings such as {label!r} and {text!r} count as one label.")
                if labels.setdefault(photo, label) != label:
                    raise self._error(
                        line,
                        f"{name!r} is labelled {label!r}, but {labels[photo]!r} on line"
                        f" {lines[photo]}; a photo can have one label",
                    )
                lines.setdefault(photo, line)
        lost = [
            (line, _cell(cells, files))
            for (line, cells), photos in zip(rows, found, strict=True)
            if not photos and cells != header
            if any(map(_names_a_picture, cells)) or (line > rows[first][0] and len(cells) > 1)
        ]
        if lost:
            notes.append(
                f"Rows of {self.path} that name no readable photo in the folder: {len(lost):,}."
                f" The first is line {lost[0][0]}, {lost[0][1]!r}."
            )
        return Labelling(labels, splits, notes)

    def _rows_and_file_column(self, finder: "_Finder") -> tuple[list[Row], int]:
        best: tuple[tuple[int, int], list[Row], int] = (0, 0), [], 0
        for separator in _SEPARATORS + " ":
            rows = self._spaced_rows() if separator == " " else self._rows(separator)
            named: dict[int, set[str]] = defaultdict(set)
            for _, cells in rows[:: 1 + len(rows) // _ROWS_TRIED]:
                for column, cell in enumerate(cells):
                    if len(cells) > 1 and finder.find(cell):
                        named[column].add(cell)
            for column, cells_found in named.items():
                # Row numbers and numeric labels can look like names without an extension.
                merit = sum(map(_names_a_picture, cells_found)), len(cells_found)
                if merit > best[0]:
                    best = merit, rows, column
        if not best[1]:
            raise InputError(
                f"no row of {self.path} has a photo of {finder.folder} and a label;"
                f" a row looks like: {finder.example},cat"
            )
        return best[1:]

    def _rows(self, separator: str) -> list[Row]:
        text = io.StringIO(self.text, newline=None)
        reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
        rows = []
        try:
            for row in reader:
                cells = [cell.strip().strip("\ufeff\u200b\x1a\0") for cell in row]
                while cells and not cells[-1]:
                    cells.pop()
                if cells:
                    rows.append((reader.line_num, cells))
        except csv.Error as error:
            raise self._error(reader.line_num, f"{error}; is a quotation mark unclosed?") from error
        return rows

    def _spaced_rows(self) -> list[Row]:
        """As in `val.txt`. Rows of uneven length have spaces in their names or their labels."""
        rows = self._rows(" ")
        is_named = any(_names_a_picture(cell) for _, cells in rows for cell in cells)
        named = [cells for _, cells in rows if not is_named or any(map(_names_a_picture, cells))]
        if len(set(map(len, named))) == 1 and sum(map(_names_a_picture, named[0][1:-1])) == 0:
            return rows
        return [(line, _name_and_label(cells)) for line, cells in rows]

    def _columns(self, rows: list[Row], files: int, header: list[str]) -> tuple[int, int | None]:
        """That of the labels, and that of the splits if there is one."""
        for line, cells in rows:
            label_cells = cells[:files] + cells[files + 1 :]
            if any(_names_a_picture(name) for cell in label_cells for name in _swallowed(cell)):
                raise self._error(line, "a quotation mark that opens above is not closed")
        filled = sorted({c for _, cells in rows for c, cell in enumerate(cells) if cell} - {files})
        of_splits = (
            column
            for column in filled
            if folded(_cell(header, column)) in _SPLIT_HEADINGS
            or all(split_named(_cell(cells, column) or "test") for _, cells in rows)
        )
        splits = next(of_splits, None)
        if filled == [splits]:
            if folded(_cell(header, filled[0])) in _SPLIT_HEADINGS:
                raise InputError(f"{self.path} has a column of splits, but none of labels")
            splits = None
        filled = [column for column in filled if column != splits]
        headings = [folded(_cell(header, column)) for column in filled]
        for line, cells in rows:
            if len(cells) > len(header) > 0:
                raise self._error(
                    line, "it has more cells than the header; quote a label that holds a separator"
                )
        if len(filled) == 1:
            return filled[0], splits
        for heading in _LABEL_HEADINGS:
            if headings.count(heading) == 1:
                return filled[headings.index(heading)], splits
        raise InputError(
            f"{self.path} has {len(filled)} columns beside the files;"
            " put the heading 'label' above the one with the labels"
        )

    def _error(self, line: int, text: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {text}")


class _Finder:
    """From a file's name as somebody wrote it to the photos that it can mean."""

    def __init__(self, folder: str, paths: Sequence[str], table: Path) -> None:
        self.folder = folder
        # `val.txt` lists what is in `val/`, whose names may recur in `train/`.
        self._bases = os.path.join(folder, table.stem), folder, os.path.realpath(table.parent)
        self._paths = set(paths)
        top = len(os.path.join(folder, ""))
        self.example = paths[0][top:]
        self._whole: dict[str, list[str]] = defaultdict(list)
        self._ends: dict[str, list[str]] = defaultdict(list)
        for path in sorted(paths):
            # Names are UTF-8 on disk even where the locale says otherwise.
            parts = folded(os.fsencode(path[top:]).decode(errors="surrogateescape")).split(os.sep)
            self._whole["/".join(parts)].append(path)
            for end in ("/".join(parts[start:]) for start in range(len(parts))):
                for spelling in {end, posixpath.splitext(end)[0]}:
                    self._ends[spelling].append(path)

    def find(self, cell: str) -> list[str]:
        name = unquote(cell[7:]) if cell.startswith("file://") else cell
        for base in self._bases:
            if (path := os.path.normpath(os.path.join(base, name))) in self._paths:
                return [path]
        name = posixpath.normpath(folded(name).replace("\\", "/"))
        if found := self._whole.get(name) or self._ends.get(name):
            return found
        # A path from further up, or from another computer.
        parts = name.split("/")
        is_absolute = bool(PureWindowsPath(name).anchor) or parts[0] == "~"
        is_foreign = is_absolute and not name.startswith(folded(self.folder) + "/")
        for start in range(1, len(parts)):
            is_our_folder = parts[start - 1] == folded(os.path.basename(self.folder))
            found = self._whole.get("/".join(parts[start:]))
            if found and (is_our_folder or is_foreign):
                return found
        return []


def _cell(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def _names_a_picture(cell: str) -> bool:
    return extension(cell) in OPENED_EXTENSIONS


def _swallowed(cell: str) -> list[str]:
    """The cells of the lines that an unclosed quotation mark drew into `cell`."""
    return re.split(f"[{_SEPARATORS}\n]", cell.partition("\n")[2])


def _name_and_label(words: list[str]) -> list[str]:
    """The name ends at its extension. If that ends the row, the label came first."""
    end = next((place + 1 for place, word in enumerate(words) if _names_a_picture(word)), 1)
    if end == len(words):
        end = 1
    return list(filter(None, [" ".join(words[:end]), " ".join(words[end:])]))
