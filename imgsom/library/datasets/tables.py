"""Rows as CSV in which no cell acts in a spreadsheet."""

import csv
import os
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import IO

# Also after a semicolon, at which some spreadsheets split whatever the quotation marks.
_FORMULA = re.compile(r"(^|;)(?=[\s\"]*[=+@-])")
_DEFUSED = re.compile(r"(^|;)'(?=[\s\"]*[=+@-])")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
_MOST_REMEMBERED = 4096


def write_csv(rows: Iterable[Sequence[object]], file: IO[str], header: Sequence[str]) -> None:
    """Each row starts with a path. Quoted, absolute and first, that is never a formula."""
    cell = lru_cache(_MOST_REMEMBERED, typed=True)(_cell)
    csv.writer(file).writerow(header)
    csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(
        (
            os.fsencode(str(path)).decode(errors="backslashreplace"),
            *[one if type(one) is int else cell(one) for one in rest],
        )
        for path, *rest in rows
    )


def as_written(cell: str) -> str:
    """A cell's text without the mark that `write_csv` puts before a formula."""
    return _DEFUSED.sub(r"\1", cell)


def _cell(value: object) -> object:
    if isinstance(value, tuple):
        value = "|".join(value)
    if isinstance(value, str) and not _NUMBER.fullmatch(value):
        return _FORMULA.sub(r"\1'", value)
    return value
