"""The one photo query: which files pass a filter, and their order. Every list and search uses it.

Both answers are arrays of ids, kept until the library changes, so that paging costs nothing.
"""

import json
import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from itertools import pairwise
from numbers import Integral

import numpy as np

from imgsom.errors import InputError
from imgsom.library.filters import FLAGS, ORDERS, Filter, folded, folded_path
from imgsom.library.storage.catalogue import Catalogue
from imgsom.library.storage.database import IN_LIST, Ids, distinct, id_list, parse_ids
from imgsom.library.storage.originals import SEPARATOR
from imgsom.library.storage.schema import IS_CURRENT, LABEL, MISSING, SCORE, SPLIT

_Condition = tuple[str, list[object]]
"""SQL about a row of `files`, and its parameters."""

_SORTED_BY = {
    "name": "SELECT id FROM files ORDER BY folded_name, id",
    "date": "SELECT id FROM files ORDER BY date, is_dated, id",
    "size": "SELECT id FROM files ORDER BY size, id",
    "shuffled": "SELECT files.id FROM contents CROSS JOIN files ON content = contents.id"
    " ORDER BY hash, files.id",
}
_TAGGED = "content IN (SELECT id FROM tags CROSS JOIN contents USING (hash) WHERE {})"
_ANNOTATED = f"id IN (SELECT file FROM annotations WHERE kind = ? AND value {IN_LIST})"
_FLAGGED = (
    "id IN (SELECT file FROM annotations CROSS JOIN files ON files.id = file"
    f" WHERE kind = ? AND {IS_CURRENT})"
)
_AFTER_EVERY_NAME = b"\xff" * 8


@dataclass(frozen=True)
class Passing:
    """The searchable files that pass a filter. Both arrays are ascending, and shared."""

    files: Ids
    contents: Ids

    def has(self, id: int) -> bool:
        return _holds(self.files, id)

    def shows(self, content: int) -> bool:
        return _holds(self.contents, content)


class PhotoQuery:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._database = catalogue.database
        # A filter stays set while the user goes from photo to photo, or from page to page.
        self._passing = lru_cache(4)(lambda where, _state: self._find(where))
        self._sorted = lru_cache(2)(lambda order, _state: self._sort(order))
        self._listed = lru_cache(2)(lambda where, order, _state: self._list(where, order))

    def passing(self, where: Filter) -> Passing:
        return self._passing(where, self._state())

    def ids(self, where: Filter | None, order: str) -> Ids:
        """Of the files that pass, in that order. Do not write to it."""
        if not isinstance(order, str) or order.removeprefix("-") not in ORDERS:
            raise InputError(
                f"unknown order {order!r}; choose from {', '.join(ORDERS)}, with - in front to"
                " reverse it"
            )
        ids = self._listed(where or None, order.removeprefix("-"), self._state())
        return ids[::-1] if order.startswith("-") else ids

    def page(self, where: Filter | None, order: str, offset: int, limit: int | None) -> Ids:
        for name, number in {"offset": offset, "limit": limit or 0}.items():
            if not isinstance(number, Integral) or number < 0:
                raise InputError(f"{name} must be a whole number from 0 up, not {number!r}")
        return self.ids(where, order)[offset:][:limit]

    def showing(self, contents: Ids, where: Filter | None = None) -> Ids:
        """One file for each of `contents` that has any which passes, a present one if it can."""
        [columns] = self._database.rows(
            "SELECT group_concat(content), group_concat(files.id), group_concat(state)"
            f" FROM json_each(?) CROSS JOIN files ON content = value WHERE state < {MISSING}",
            [id_list(distinct(contents))],
        )
        found = np.stack([parse_ids(column) for column in columns])
        if where:
            found = found[:, np.isin(found[1], self.passing(where).files)]
        owners, files, _ = found[:, np.lexsort((found[1], found[2], found[0]))]
        return np.asarray(files[owners.searchsorted(contents[np.isin(contents, owners)])])

    def years(self) -> dict[int, int]:
        """How many photos were taken in each."""
        sql = "SELECT CAST(date AS INTEGER), count(*) FROM files WHERE is_dated AND {} GROUP BY 1"
        counts = dict(self._database.rows(sql.format("date > ''")))
        for year, missing in self._database.rows(sql.format(f"state > 0 AND state = {MISSING}")):
            counts[year] = counts.get(year, 0) - missing
        return {year: count for year, count in counts.items() if count > 0}

    def folders_named(self, text: str) -> list[int] | None:
        """The folders at and below the one that `text` names; None if it names none."""
        folders = self._folders()
        typed = [os.path.expanduser(one) for one in (text, text.strip())]
        paths = [os.path.abspath(one) for one in typed]
        if not os.path.splitdrive(paths[-1])[0].startswith(os.sep):
            paths += map(os.path.realpath, typed)  # on a share's path, this would call its host
        for spelt in (lambda path: path.replace(os.sep, "/"), folded_path):
            stems = {id: spelt(os.path.join(path, "")) for id, path in folders.items()}
            for path in dict.fromkeys(paths):
                start = spelt(path).rstrip("/") + "/"
                if found := [id for id, stem in stems.items() if stem.startswith(start)]:
                    return found
        return None

    def folders(self, text: str) -> list[int]:
        """Those that pass as `Filter.folder`."""
        if (folders := self.folders_named(text)) is not None:
            return folders
        piece, paths = folded_path(text.strip()), self._folders().items()
        return [id for id, path in paths if piece in folded_path(os.path.join(path, ""))]

    def _state(self) -> tuple[object, ...]:
        """Differs whenever an answer could. A relative path depends on the current folder."""
        state = tuple(self._database.rows("SELECT * FROM revision")[0])
        with suppress(OSError):
            return *state, os.getcwd()
        return state

    def _list(self, where: Filter | None, order: str) -> Ids:
        ids = self._sorted("path" if order == "score" else order, self._catalogue.revision())
        if order == "score":
            ids = self._by_score(ids, [where.flag] if where and where.flag else list(FLAGS))
        if where:
            ids = ids[np.isin(ids, self.passing(where).files)]
        else:
            sql = f"SELECT id FROM files WHERE state > 0 AND state = {MISSING}"
            ids = ids[~np.isin(ids, self._database.ids(sql))]
        ids.flags.writeable = False
        return ids

    # Filtering

    def _find(self, where: Filter) -> Passing:
        conditions: list[_Condition] = [(f"state < {MISSING}", [])]
        if where.folder:
            folders = id_list(self.folders(os.fspath(where.folder)))
            conditions.append((f"folder {IN_LIST}", [folders]))
        if where.name:
            conditions.append(_named(where.name.strip()))
        if where.taken_from or where.taken_to:
            first, last = where.taken_from or date.min, where.taken_to or date.max
            days: list[object] = [first.isoformat()[:10], f"{last.isoformat()[:10]}T24"]
            conditions.append(("is_dated AND +date BETWEEN ? AND ?", days))
        if where.not_in:
            conditions.append(self._not_in(os.fspath(where.not_in)))
        if where.tag:
            conditions.append((_TAGGED.format("folded_name = ?"), [tag_key(where.tag)]))
        if where.text:
            conditions += self._with_words(where.text.split())
        for kind, name in (LABEL, where.label), (SPLIT, where.split):
            if name:
                conditions.append(self._annotated(kind, name))
        if where.flag:
            conditions.append((_FLAGGED, [where.flag]))
        [columns] = self._database.rows(
            "SELECT group_concat(id), group_concat(content) FROM files"
            f" WHERE {' AND '.join(f'({sql})' for sql, _ in conditions)}",
            [value for _, values in conditions for value in values],
        )
        passing = Passing(*(distinct(parse_ids(column)) for column in columns))
        passing.files.flags.writeable = passing.contents.flags.writeable = False
        return passing

    def _folders(self) -> dict[int, str]:
        rows = self._database.rows("SELECT id, path FROM folders")
        return {id: self._catalogue.text_path(path) for id, path in rows}

    def _annotated(self, kind: str, name: str) -> _Condition:
        rows = self._database.rows("SELECT DISTINCT value FROM annotations WHERE kind = ?", [kind])
        spellings = [value for (value,) in rows if tag_key(value) == tag_key(name)]
        return _ANNOTATED, [kind, json.dumps(spellings)]

    def _not_in(self, text: str) -> _Condition:
        # A typing error must not report every photo as lacking from a backup, nor a piece of a
        # name report them all as safe.
        if (folders := self.folders_named(text)) is None:
            raise InputError(f"{text} is none of the library's folders; add it with: imgsom index")
        there = f"SELECT content FROM files WHERE folder {IN_LIST} AND state < {MISSING}"
        return f"content NOT IN ({there})", [id_list(folders)]

    def _with_words(self, words: list[str]) -> list[_Condition]:
        # From the root's own name on, or a word in the path of the user's home would match all.
        roots = [root.path for root in self._catalogue.roots()] + [self._catalogue.uploads]
        starts = [(os.fsdecode(root), len(os.fsdecode(os.path.dirname(root)))) for root in roots]
        paths = {}
        for id, path in self._folders().items():
            start = next((start for root, start in starts if path.startswith(root)), 0)
            paths[id] = folded_path(os.path.join(path[start:], ""))
        conditions: list[_Condition] = []
        for word in words:
            named, pattern = _named(word)
            piece = folded_path(word)
            folders = id_list(id for id, path in paths.items() if piece in path)
            sql = f"{named} OR folder {IN_LIST} OR {_TAGGED.format('instr(tags.folded_name, ?)')}"
            conditions.append((sql, [*pattern, folders, folded(word)]))
        return conditions

    # Sorting

    def _sort(self, order: str) -> Ids:
        return (
            self._by_path() if order == "path" else self._database.ids_in_order(_SORTED_BY[order])
        )

    def _by_score(self, ids: Ids, kinds: list[str]) -> Ids:
        flagged = self._database.ids_in_order(
            "SELECT file AS id FROM annotations CROSS JOIN files ON files.id = file"
            f" WHERE kind {IN_LIST} AND {IS_CURRENT} GROUP BY file ORDER BY max({SCORE}), file",
            [json.dumps(kinds)],
        )
        return np.concatenate([ids[~np.isin(ids, flagged)], flagged])

    def _by_path(self) -> Ids:
        """As the whole paths sort: a subfolder comes between its parent's files."""
        stems: dict[bytes, list[int]] = defaultdict(list)
        for id, path in self._database.rows("SELECT id, path FROM folders"):
            stems[self._catalogue.real_path(path, b"")].append(id)
        cuts: dict[bytes, set[bytes]] = defaultdict(set)
        for stem in stems:
            parent = stem
            while end := parent.rfind(SEPARATOR, 0, -1) + 1:
                parent, name = parent[:end], parent[end:-1]
                if parent in stems:
                    cuts[parent].add(name + bytes([SEPARATOR[0] + 1]))
                    break
        spans = sorted(
            (stem + first, id, first, end)
            for stem, ids in stems.items()
            for id in ids
            for first, end in pairwise([b"", *sorted(cuts.get(stem, ())), _AFTER_EVERY_NAME])
        )
        sql = (
            "SELECT group_concat(id) FROM"
            " (SELECT id FROM files WHERE folder = ? AND name >= ? AND name < ? ORDER BY name)"
        )
        with self._database.connection() as connection, connection:
            connection.execute("BEGIN")  # one view of the catalogue, whatever is written meanwhile
            texts = [connection.execute(sql, span[1:]).fetchone()[0] for span in spans]
        return parse_ids(",".join(filter(None, texts)))


def tag_key(name: str) -> str:
    """Tags that differ only in letter case or spacing are one."""
    return folded(" ".join(name.split()))


def _holds(ascending: Ids, id: int) -> bool:
    place = int(ascending.searchsorted(id))
    return place < len(ascending) and bool(ascending[place] == id)


def _named(text: str) -> _Condition:
    if "*" in text or "?" in text:
        return "+folded_name GLOB ?", [folded(text).replace("[", "[[]")]
    return "instr(folded_name, ?)", [folded(text)]
