"""Each file's label and split. Like any annotation, they follow the file when it moves."""

import sqlite3
from collections.abc import Iterable, Mapping
from typing import Literal
from unicodedata import normalize

import numpy as np

from imgsom.errors import InputError
from imgsom.library.storage.annotations import NEW_TAG_REVISION, check_known
from imgsom.library.storage.database import IN_LIST, Database, Ids, id_list, parse_ids
from imgsom.library.storage.photo_query import tag_key
from imgsom.library.storage.schema import CORRECTED, GIVEN, LABEL, MISSING, SPLIT

Said = Mapping[int, str | None]
"""By file id. None is for no label, or no split."""
_LONGEST = 2000
_ABOUT_LABELS = "mislabelled", "conflict"


def values(database: Database, kind: str) -> dict[int, str]:
    """By file id."""
    with database.connection() as connection:
        return _values(connection, kind)


def numbered(database: Database, ids: Ids) -> tuple[list[str], Ids, Ids]:
    """All labels, sorted; and for each file the place of its own or -1, and its content."""
    rows = database.rows(
        "SELECT value, group_concat(file) FROM annotations WHERE kind = ? GROUP BY value", [LABEL]
    )
    [(files, contents)] = database.rows("SELECT group_concat(id), group_concat(content) FROM files")
    labelled, known = [parse_ids(some) for _, some in rows], parse_ids(files)
    size = max(one.max(initial=0) for one in (ids, known, *labelled)) + 1
    numbers, content_of = np.full(size, -1), np.zeros(size, np.int64)
    content_of[known] = parse_ids(contents)
    for number, some in enumerate(labelled):
        numbers[some] = number
    return [name for name, _ in rows], numbers[ids], content_of[ids]


def counts(database: Database, kind: str) -> dict[str, int]:
    """How many photos have each label, or each split, by name."""
    rows = database.rows(
        "SELECT value, count(*) FROM annotations WHERE kind = ? AND file NOT IN"
        f" (SELECT id FROM files WHERE state > 0 AND state = {MISSING}) GROUP BY value",
        [kind],
    )
    return dict(sorted(rows, key=lambda row: tag_key(row[0])))


def adopt(
    database: Database, said: Said, source: Literal["folders", "given"], *, replace: bool
) -> int:
    """Take a source's labels, and return how many corrections stand against it.

    Without `replace`, labels that a table or Python gave stand too.
    """
    with database.transaction() as connection:
        now, given, corrected = (_values(connection, one) for one in (LABEL, GIVEN, CORRECTED))
        said = {id: label for id, label in said.items() if replace or id not in given}
        free = {id: label for id, label in said.items() if id not in corrected}
        said = _spelt(said, (label for id, label in now.items() if id not in free))
        _relabel(connection, {id: said[id] for id in free if said[id] != now.get(id)})
        _put(connection, CORRECTED, {id: said[id] or "" for id in said if id in corrected})
        mark = "" if source == "given" else None
        _put(connection, GIVEN, {id: mark for id in said if given.get(id) != mark})
    return sum(said[id] != now.get(id) for id in said if id in corrected)


def correct(database: Database, said: Said) -> None:
    """No source overwrites these. A label that stays the same is confirmed."""
    with database.transaction() as connection:
        check_known(connection, list(said))
        now, corrected = (_values(connection, kind, said) for kind in (LABEL, CORRECTED))
        in_use = connection.execute(
            "SELECT DISTINCT value FROM annotations WHERE kind = ?", [LABEL]
        )
        _put(connection, CORRECTED, {id: now.get(id, "") for id in said if id not in corrected})
        _relabel(connection, _spelt(said, [label for (label,) in in_use]))


def restore(database: Database, ids: Iterable[int] | None) -> None:
    """Take corrections back; with None, all of them."""
    with database.transaction() as connection:
        before = _values(connection, CORRECTED, ids)
        _relabel(connection, {id: label or None for id, label in before.items()})
        _put(connection, CORRECTED, dict.fromkeys(before))


def set_splits(database: Database, said: Said) -> None:
    with database.transaction() as connection:
        now = _values(connection, SPLIT)
        changed = {id: split for id, split in _spelt(said, ()).items() if split != now.get(id)}
        _put(connection, SPLIT, changed)


def _spelt(said: Said, in_use: Iterable[str]) -> dict[int, str | None]:
    """Labels that differ only in letter case or spacing are one, and keep their first spelling."""
    first = {tag_key(label): label for label in set(in_use)}
    spellings: dict[str | None, str | None] = {None: None}
    for label in dict.fromkeys(said.values()):
        if label is not None:
            # A folder's name need not be UTF-8.
            text = normalize(
                "NFC", " ".join(label.encode(errors="backslashreplace").decode().split())
            )
            if len(text) > _LONGEST or "\0" in text:
                raise InputError(f"a label has at most {_LONGEST:,} characters: {text[:40]!r}")
            spellings[label] = first.setdefault(tag_key(text), text) or None
    return {id: spellings[label] for id, label in said.items()}


def _values(
    connection: sqlite3.Connection, kind: str, ids: Iterable[int] | None = None
) -> dict[int, str]:
    sql = "SELECT file, value FROM annotations WHERE"
    if ids is None:
        return dict(connection.execute(f"{sql} kind = ?", [kind]))
    # Here and below, the plus keeps SQLite from going through all that are of the kind.
    return dict(connection.execute(f"{sql} +kind = ? AND file {IN_LIST}", [kind, id_list(ids)]))


def _relabel(connection: sqlite3.Connection, said: Said) -> None:
    _put(connection, LABEL, said)
    connection.execute(
        f"DELETE FROM annotations WHERE file {IN_LIST} AND +kind IN (?, ?)",
        [id_list(said), *_ABOUT_LABELS],
    )


def _put(connection: sqlite3.Connection, kind: str, said: Said) -> None:
    connection.executemany(
        "INSERT OR REPLACE INTO annotations SELECT id, ?, ? FROM files WHERE id = ?",
        ((kind, value, id) for id, value in said.items() if value is not None),
    )
    gone = id_list(id for id, value in said.items() if value is None)
    connection.execute(f"DELETE FROM annotations WHERE file {IN_LIST} AND +kind = ?", [gone, kind])
    if said:
        connection.execute(NEW_TAG_REVISION)
