"""Recording what the user decides on groups, singly or in bulk, and undoing it.

No verdict is overwritten: the action that replaces it is noted beside it, for undo.
"""

import secrets
import sqlite3
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple, get_args

from blake3 import blake3

from imgsom.errors import InputError, NotFoundError
from imgsom.library.duplicates.folders import Folder, indexed_folder, lies_in
from imgsom.library.duplicates.keeper import adds_nothing
from imgsom.library.duplicates.review import Kind, Member, Review, Status
from imgsom.library.duplicates.verdicts import (
    READ,
    Said,
    Standing,
    Verdict,
    by_digest,
    standings_of,
)
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import IN_LIST, Database, id_list

Chosen = int | Iterable[int] | None
"""One photo's id, or several."""

_NEW_ACTION = "UPDATE revision SET decisions = decisions + 1 RETURNING decisions"


class OutdatedError(InputError):
    """What the user was shown is no longer so."""


class Choice(NamedTuple):
    review: Review
    status: Status
    kept: list[Member]

    @property
    def given_up(self) -> list[Member]:
        kept = {member.id for member in self.kept}
        members = self.review.members if self.status == "confirmed" else []
        return [member for member in members if member.id not in kept]


@dataclass(frozen=True)
class Plan:
    """Decisions on many groups, to be looked at before they are taken."""

    choices: list[Choice]

    @property
    def given_up(self) -> list[tuple[Member, Member]]:
        """Each file that would be spare, with its keeper."""
        return [(m, one.kept[0]) for one in self.choices for m in one.given_up if not m.stays]

    @property
    def key(self) -> str:
        """The same for the same outcome."""
        outcome = [(c.review.key, c.status, [m.id for m in c.given_up]) for c in self.choices]
        return blake3(ascii(sorted(outcome)).encode()).hexdigest(16)


def revision(database: Database) -> int:
    return int(database.value("SELECT decisions FROM revision"))


def decide(
    database: Database, review: Review, status: Status, keep: Chosen, release: Chosen
) -> int:
    """Replace what was said of one group's files. Returns the action, for `undo`."""
    _check(status)
    is_choice_lost = review.status == "dismissed" and review.kind != "series"
    usual = review.members[:1] if is_choice_lost else review.kept
    choice = Choice(review, status, usual if keep is None else _members(review, keep))
    if status == "confirmed" and not choice.kept:
        raise InputError("keep at least one file")
    if not all(
        any(kept.can_replace(m) for kept in choice.kept) for m in choice.given_up if not m.is_link
    ):
        raise InputError("a link or an upload cannot be kept in place of a folder's original")
    released = {member.id for member in _members(review, () if release is None else release)}
    with database.transaction() as connection:
        rows = [connection.execute(f"{READ} AND hash = ?", [one]) for one in review.digests]
        said = by_digest(row for some in rows for row in some)
        change = _change(choice, said, released, shows_companions=True)
        return _repeated_action(connection, change) or _write(connection, [change])


def plan_all(reviews: Iterable[Review], status: Status, *, keep_edited: bool) -> Plan:
    """Take the suggestion in each open group, or dismiss it; or else reopen the decided ones."""
    _check(status)
    due = [one for one in reviews if (one.status == "open") != (status == "open")]
    edited: set[int] = set()
    if status == "confirmed":
        due = [one for one in due if one.kind != "series"]  # a series suggests nothing
        if keep_edited:
            due = [one for one in due if not one.others or any(map(adds_nothing, one.others))]
            edited = {member.id for one in due for member in one.others if not adds_nothing(member)}
    # A file that one of these groups keeps is protected in the others.
    kept = edited | {member.id for review in due for member in review.kept}
    return Plan([Choice(one, status, [m for m in one.members if m.id in kept]) for one in due])


def plan_keeping(context: Context, reviews: Iterable[Review], folder: Folder) -> Plan:
    """Keep a folder's files, and give up the identical files outside it."""
    folders, choices = [indexed_folder(context, folder)], []
    for review in (one for one in reviews if one.kind != "series"):
        inside = [member for member in review.members if lies_in(member, folders)]
        protected = [member for member in review.members if member.id in review.protected]
        spare = {claim.file.id for claim in review.claims}
        if review.kind == "identical":
            present = sorted(inside, key=lambda member: not member.in_reach)
            choice = Choice(review, "confirmed", _each_once(present + protected))
            is_due = all(
                any(m.in_reach and m.can_replace(other) for m in inside)
                for other in choice.given_up
            )
            is_due = is_due and spare != {member.id for member in choice.given_up}
        else:
            choice, is_due = Choice(review, "confirmed", _each_once(review.kept + inside)), False
        if inside and (is_due or any(member.id in spare for member in inside)):
            choices.append(choice)
    return Plan(choices)


def carry_out(database: Database, plan: Plan) -> int:
    """Nobody saw these groups' companions, so their guard stays. Returns the action, for `undo`."""
    with database.transaction() as connection:
        said = by_digest(connection.execute(READ))
        changes = [_change(one, said, set(), shows_companions=False) for one in plan.choices]
        return _write(connection, changes)


def undo(database: Database, action: int) -> tuple[Kind, bytes] | None:
    """Returns its first group's kind and a digest there; None if it has been undone already."""
    if not isinstance(action, Integral) or not 0 < action < 2**63:
        raise InputError(f"{action!r} names no decision")
    with database.transaction() as connection:
        sql = "SELECT kind, hash, replaced_by FROM verdicts WHERE action = ? ORDER BY rowid"
        if not (rows := connection.execute(sql, [int(action)]).fetchall()):
            return None
        if any(later for *_, later in rows):
            raise OutdatedError("that cannot be undone, as its files have been decided on since")
        connection.execute("DELETE FROM verdicts WHERE action = ?", [int(action)])
        sql = "UPDATE verdicts SET replaced_by = NULL WHERE replaced_by = ?"
        connection.execute(sql, [int(action)])
        connection.execute(_NEW_ACTION).fetchall()
    return rows[0][0], rows[0][1]


def _check(status: Status) -> None:
    if status not in get_args(Status):
        raise InputError(f"a group is open, confirmed or dismissed, not {status!r}")


def _members(review: Review, ids: int | Iterable[int]) -> list[Member]:
    members = {member.id: member for member in review.members}
    try:
        return _each_once(members[id] for id in (ids if isinstance(ids, Iterable) else [ids]))
    except KeyError as error:
        raise NotFoundError(f"photo {error} is not in this group") from None


def _each_once(members: Iterable[Member]) -> list[Member]:
    return list({member.id: member for member in members}.values())


class _Change(NamedTuple):
    review: Review
    old: set[Verdict]
    new: list[tuple[Member, str, bytes]]
    """Each file with its verdict and the stamps of its companions."""


def _change(choice: Choice, said: Said, released: set[int], *, shows_companions: bool) -> _Change:
    review, standings = choice.review, standings_of(choice.review, said)
    old: set[Verdict] = set()
    kept = list(choice.kept)
    for member in review.members:
        standing = standings[member.digest]
        held = [one for file in member.twins or [member] for one in standing.held.get(file.id, ())]
        held += [one for raw in member.same_shot for one in Standing([raw], said).held[raw.id]]
        old.update(one for one in held if one.kind == review.kind)
        protecting = standing.protecting(member)
        if member.id in released:
            old.update(protecting)
        # Only a decision on this one group withdraws the protection that this group gave.
        elif any(one.kind != review.kind or not shows_companions for one in protecting):
            kept.append(member)
    choice = choice._replace(kept=_each_once(kept))
    if choice.status != "confirmed":
        return _Change(review, old, [(member, choice.status, b"") for member in review.members])
    new = [(member, "keep", b"") for member in choice.kept]
    for member in choice.given_up:
        shown = member.companions if shows_companions else ()
        stamps = b"".join(companion.stamp for companion in shown)
        files = (member, *member.partners) if shown else (member,)
        new += [(file, "remove", stamps) for file in files]
    return _Change(review, old, new)


def _repeated_action(connection: sqlite3.Connection, change: _Change) -> int | None:
    """The action that said just this, and nothing else. A double click is one decision."""
    old = sorted(change.old)
    before = [(one.file, one.inode, one.verdict, one.companions) for one in old]
    now = [(member.id, member.inode, *said) for member, *said in change.new]
    if (
        Counter(before) != Counter(now)
        or before[0] != now[0]
        or len({one.action for one in old}) > 1
    ):
        return None
    sql = "SELECT count(*) FROM verdicts WHERE action = ?"
    return (
        old[0].action
        if connection.execute(sql, [old[0].action]).fetchone()[0] == len(old)
        else None
    )


def _write(connection: sqlite3.Connection, changes: list[_Change]) -> int:
    [(action,)] = connection.execute(_NEW_ACTION).fetchall()
    connection.execute(
        f"UPDATE verdicts SET replaced_by = ? WHERE rowid {IN_LIST}",
        [action, id_list(one.row for change in changes for one in change.old)],
    )
    now = time.time()

    def rows() -> Iterator[tuple[object, ...]]:
        for review, _, new in changes:
            keepers = sum(verdict == "keep" for _, verdict, _ in new)
            decision = secrets.token_bytes(16), review.kind, keepers, action, now
            for member, *said in new:
                yield (
                    *decision,
                    member.id,
                    member.digest,
                    member.inode,
                    member.photo.modified,
                    *said,
                )

    connection.executemany(f"INSERT INTO verdicts VALUES ({'?, ' * 11}NULL)", rows())
    return int(action)
