"""What the user said of groups of duplicates.

A decision gives a verdict on each file that was shown: keep, remove or dismissed. A verdict holds
while its file has the bytes that it had then. Keep and dismissed protect a file in every group, and
if that file is gone they pass to whichever files have its bytes. Remove passes to no other file.
"""

import secrets
import time
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from imgsom.errors import InputError, NotFoundError
from imgsom.library.duplicates.groups import Member, Review, Status
from imgsom.library.storage.database import Database
from imgsom.library.storage.schema import MISSING, PRESENT


class _Verdict(NamedTuple):
    decision: bytes
    kind: str
    file: int
    digest: bytes
    verdict: str
    state: int | None
    """Of the file; None if it was forgotten or has other bytes now."""

    @property
    def is_gone(self) -> bool:
        return self.state in (None, MISSING)


def record(database: Database, review: Review, status: Status, keep: int | None) -> None:
    """Replace what was said of this group. `keep` is a photo's id; by default the first's."""
    if status not in ("open", "confirmed", "dismissed"):
        raise InputError(f"a group is open, confirmed or dismissed, not {status!r}")
    keeper = next((one for one in review.members if keep in (None, one.photo.id)), None)
    if keeper is None:
        raise NotFoundError(f"photo {keep} is not in this group")
    has_originals = any(member.is_original for member in review.members)
    if status == "confirmed" and has_originals and not keeper.is_original:
        raise InputError("a link or an upload cannot be kept in place of a folder's original")
    review = review.keeping(keeper, status)
    decision, now = secrets.token_bytes(16), time.time()
    verdicts = ["keep"] + ["remove"] * (len(review.members) - 1)
    if review.status == "dismissed":
        verdicts = ["dismissed"] * len(review.members)
    digests = {member.digest for member in review.members}
    with database.transaction() as connection:
        connection.executemany(
            "DELETE FROM verdicts WHERE kind = ? AND hash = ?",
            [(review.kind, digest) for digest in digests],
        )
        if review.status != "open":
            connection.executemany(
                "INSERT INTO verdicts VALUES (?, ?, ?, ?, ?, ?)",
                [
                    (decision, review.kind, member.photo.id, member.digest, verdict, now)
                    for member, verdict in zip(review.members, verdicts, strict=True)
                ],
            )


def decided(database: Database, reviews: list[Review]) -> list[Review]:
    """`reviews` with the statuses and keepers that the user chose."""
    said: dict[bytes, list[_Verdict]] = defaultdict(list)
    for verdict in _read(database):
        said[verdict.digest].append(verdict)
    if not said:
        return reviews
    keepers: dict[bytes, Member] = {}
    result = {}
    for row, review in enumerate(reviews):
        if review.kind == "identical":
            result[row] = _judged(review, said)
            keepers[review.members[0].digest] = result[row].members[0]
    for row, review in enumerate(reviews):
        if review.kind == "copy":
            # The file that stands for identical ones must be the one that their group keeps.
            members = [keepers.get(member.digest, member) for member in review.members]
            result[row] = _judged(Review("copy", members), said)
    return [result[row] for row in range(len(reviews))]


def any_confirmed_copies(database: Database) -> bool:
    sql = "SELECT 1 FROM verdicts WHERE kind = 'copy' AND verdict = 'remove' LIMIT 1"
    return bool(database.value(sql))


def _read(database: Database) -> list[_Verdict]:
    rows = database.rows(
        "SELECT decision, kind, file, hash, verdict, (SELECT state FROM files JOIN contents"
        " ON content = contents.id WHERE files.id = file AND contents.hash = verdicts.hash)"
        " FROM verdicts ORDER BY time DESC"
    )
    return [_Verdict(*row) for row in rows]


def _judged(review: Review, said: dict[bytes, list[_Verdict]]) -> Review:
    verdicts = [
        one for digest in {m.digest for m in review.members} for one in said.get(digest, ())
    ]
    if not verdicts:
        return review
    protected = _protected(review.members, verdicts)
    review = replace(review, protected=protected)
    decisions: dict[bytes, list[_Verdict]] = defaultdict(list)
    for verdict in verdicts:
        if verdict.kind == review.kind:
            decisions[verdict.decision].append(verdict)
    for decision in decisions.values():
        if judged := _by_decision(review, decision):
            return judged
    # Undecided: suggest a file that the user has kept before.
    kept = [m for m in review.members if m.photo.id in protected and m.is_original and m.in_reach]
    return review.keeping(kept[0], "open") if kept and review.kind == "identical" else review


def _protected(members: list[Member], verdicts: list[_Verdict]) -> frozenset[int]:
    keeping = [one for one in verdicts if one.verdict != "remove"]
    kept = {(one.file, one.digest) for one in keeping}
    given_up = {(one.file, one.digest) for one in verdicts if one.verdict == "remove"}
    # Such a file may have gone to another drive, or left the library and come back.
    wandering = {one.digest for one in keeping if one.state != PRESENT}
    return frozenset(
        member.photo.id
        for member in members
        if (file := (member.photo.id, member.digest)) in kept
        or (member.digest in wandering and file not in given_up)
    )


def _by_decision(review: Review, decision: list[_Verdict]) -> Review | None:
    """None if the decision says nothing of the group as it is now."""
    shown = {(one.file, one.digest): one.verdict for one in decision}
    said = [shown.get((member.photo.id, member.digest)) for member in review.members]
    if decision[0].verdict == "dismissed":
        is_covered = {m.digest for m in review.members} <= {one.digest for one in decision}
        if review.kind == "identical":
            is_covered = said.count(None) <= sum(one.state != PRESENT for one in decision)
        return replace(review, status="dismissed") if is_covered else None
    if review.kind == "copy":
        # The kept picture may now be shown by a twin of its file.
        kept = {one.digest for one in decision if one.verdict == "keep" and not one.is_gone}
        said = [
            "keep" if m.digest in kept else one for m, one in zip(review.members, said, strict=True)
        ]
    # A new edited copy may be the better original, so it puts the whole group in question.
    if "keep" not in said or (review.kind == "copy" and None in said):
        return None
    given_up = {m.photo.id for m, one in zip(review.members, said, strict=True) if one == "remove"}
    review = review.keeping(
        review.members[said.index("keep")], "open" if None in said else "confirmed"
    )
    return replace(review, spare=frozenset(given_up - review.protected))
