"""What the last audit found of each file, kept so that filters and the app can show it."""

import json
from collections.abc import Iterable

from imgsom.library.filters import FLAGS
from imgsom.library.storage.annotations import NEW_TAG_REVISION
from imgsom.library.storage.database import IN_LIST, Database, Ids, id_list
from imgsom.library.storage.schema import IS_CURRENT, MISSING

_OF_FILES = (
    "FROM annotations CROSS JOIN files ON files.id = file"
    f" WHERE kind {IN_LIST} AND state < {MISSING} AND {IS_CURRENT}"
)
_KINDS = json.dumps(FLAGS)


def replace(
    database: Database, audited: Ids, found: Iterable[tuple[int, int, str, object]]
) -> None:
    """Each of `found` is a file's id and content, a kind, and what is to be kept as JSON."""
    with database.transaction() as connection:
        connection.execute(
            f"DELETE FROM annotations WHERE file {IN_LIST} AND +kind {IN_LIST}",
            [id_list(audited), _KINDS],
        )
        connection.executemany(
            "INSERT OR REPLACE INTO annotations SELECT id, ?, ? FROM files WHERE id = ?",
            ((kind, f"{content} {json.dumps(kept)}", id) for id, content, kind, kept in found),
        )
        connection.execute(NEW_TAG_REVISION)


def counts(database: Database) -> dict[str, int]:
    found = dict(database.rows(f"SELECT kind, count(*) {_OF_FILES} GROUP BY kind", [_KINDS]))
    return {kind: found[kind] for kind in FLAGS if kind in found}


def of_file(database: Database, id: int) -> dict[str, list[object]]:
    """What was kept, by kind."""
    found = dict(database.rows(f"SELECT kind, value {_OF_FILES} AND file = ?", [_KINDS, id]))
    return {kind: json.loads(found[kind].partition(" ")[2]) for kind in FLAGS if kind in found}
