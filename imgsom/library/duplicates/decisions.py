"""What the user said of groups of duplicates. Kept by hash, so it outlives moves and rescans.

Rows of the `decisions` table:

    (hash, same hash, "dismissed")        leave these identical files alone
    (hash, same hash, a file's id)        of these identical files, keep that one
    (kept hash, other hash, "confirmed")  the other is a redundant copy of the kept one
    (one hash, other hash, "dismissed")   leave alone all contents that share the first hash
"""

from collections import defaultdict
from dataclasses import replace

from imgsom.library.duplicates.groups import Member, Review, Status
from imgsom.library.storage.database import Database

_Rows = dict[bytes, dict[bytes, str]]


def record(database: Database, review: Review) -> None:
    """Replace what was said of this group with its status and its first member as the keeper."""
    keeper = review.members[0]
    digests = [member.digest for member in review.members]
    if review.kind == "identical":
        verdict = str(keeper.photo.id) if review.status == "confirmed" else review.status
        old = [(keeper.digest, keeper.digest)]
        new = [(keeper.digest, keeper.digest, verdict)]
    else:
        said = _read(database)
        old = [(first, second) for second in digests for first in said[second] if first != second]
        new = [(keeper.digest, other, review.status) for other in digests[1:]]
    with database.transaction() as connection:
        connection.executemany("DELETE FROM decisions WHERE first = ? AND second = ?", old)
        if review.status != "open":
            connection.executemany("INSERT OR REPLACE INTO decisions VALUES (?, ?, ?)", new)


def decided(database: Database, reviews: list[Review]) -> list[Review]:
    """`reviews` with the statuses and keepers that the user chose."""
    said = _read(database)
    if not said:
        return reviews
    keepers: dict[bytes, Member] = {}
    result = {}
    for row, review in enumerate(reviews):
        if review.kind == "identical":
            result[row] = _identical(review, said)
            keepers[review.members[0].digest] = result[row].members[0]
    for row, review in enumerate(reviews):
        if review.kind == "copy":
            # The file that stands for identical ones must be the one that their group keeps.
            members = [keepers.get(member.digest, member) for member in review.members]
            result[row] = _copy(Review("copy", members), said)
    return [result[row] for row in range(len(reviews))]


def any_confirmed(database: Database) -> bool:
    """Whether the user has confirmed a group of copies."""
    return bool(database.value("SELECT 1 FROM decisions WHERE verdict = 'confirmed' LIMIT 1"))


def _read(database: Database) -> _Rows:
    said: _Rows = defaultdict(dict)
    for first, second, verdict in database.rows("SELECT first, second, verdict FROM decisions"):
        said[second][first] = verdict
    return said


def _identical(review: Review, said: _Rows) -> Review:
    digest = review.members[0].digest
    verdict = said[digest].get(digest)
    if verdict == "dismissed":
        return replace(review, status="dismissed")
    for member in review.members:
        if str(member.photo.id) == verdict:
            return review.keeping(member, "confirmed")
    return review


def _copy(review: Review, said: _Rows) -> Review:
    """A decision holds only if it covers every member, so a newcomer reopens the group."""
    if sum(not said[member.digest] for member in review.members) > 1:
        return review

    def shared_firsts(status: Status) -> set[bytes]:
        return set.intersection(
            *(
                {member.digest}
                | {f for f, verdict in said[member.digest].items() if verdict == status}
                for member in review.members
            )
        )

    if shared_firsts("dismissed"):
        return replace(review, status="dismissed")
    kept = shared_firsts("confirmed")
    for member in review.members:
        if member.digest in kept:
            return review.keeping(member, "confirmed")
    return review
