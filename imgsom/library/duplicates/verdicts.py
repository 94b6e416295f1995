"""What the user's verdicts make of the groups as they are now.

A decision gives a verdict on each file that was shown. Keep and dismissed protect that file in
every group. If it is unclear where such a file is now, they protect every file with its bytes that
is not known to be another. Remove holds only for the very same file, and only while all the files
that were kept with it are there, unchanged.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from imgsom.library.duplicates.companions import split_stamps
from imgsom.library.duplicates.review import Claim, Kind, Member, Review, Status
from imgsom.library.storage.database import Database
from imgsom.library.storage.photo_query import Passing

_PROTECTING = ("keep", "dismissed", "edited")


class Verdict(NamedTuple):
    """A row of the table `verdicts`."""

    row: int
    decision: bytes
    kind: Kind
    keepers: int
    action: int
    time: float
    file: int | None
    digest: bytes
    inode: int
    mtime: float
    verdict: str
    companions: bytes


Said = dict[bytes, list[Verdict]]
"""The verdicts in force, oldest first, by the bytes that they are about."""
READ = "SELECT rowid, * FROM verdicts WHERE replaced_by IS NULL"


def by_digest(rows: Iterable[Sequence[object]]) -> Said:
    said: Said = defaultdict(list)
    for row in rows:
        verdict = Verdict._make(row[:-1])
        said[verdict.digest].append(verdict)
    return said


def decided(
    database: Database, suggested: list[Review], passing: Passing | None = None
) -> list[Review]:
    """The groups with the statuses and keepers that the user chose."""
    said = by_digest(database.rows(READ))
    reviews = []
    for review in (one for one in suggested if one.passes(passing)):
        verdicts = tuple(one for digest in review.digests for one in said.get(digest, ()))
        judged = review.judged.get(verdicts) if verdicts else review
        if judged is None:
            review.judged.clear()
            judged = review.judged[verdicts] = _judge(review, said)
        reviews.append(judged)
    return reviews


def any_copy_given_up(database: Database) -> bool:
    return bool(database.value(f"{READ} AND kind = 'copy' AND verdict = 'remove' LIMIT 1"))


class Standing:
    """Which of some identical files each verdict on their bytes is about."""

    def __init__(self, files: Sequence[Member], said: Said) -> None:
        self.held: dict[int, list[Verdict]] = defaultdict(list)
        """By the files' ids."""
        self.lost: list[Verdict] = []
        """Protection for a file that is none of these."""
        self._unsure: list[Verdict] = []
        by_id = {file.id: file for file in files}
        # A file that left the library and came back has a new id.
        by_inode = {(file.inode, file.photo.modified): file for file in files if file.inode}
        for verdict in said.get(files[0].digest, ()):
            very_same = by_inode.get((verdict.inode, verdict.mtime))
            file = by_id.get(verdict.file or 0)
            if verdict.verdict in _PROTECTING:
                # One that has changed since may be a new file that got a freed inode.
                if file is None and very_same and very_same.ctime < verdict.time:
                    file = very_same
                if file is None:
                    self.lost.append(verdict)
                is_as_shown = file and (file.inode, file.photo.modified) == (
                    verdict.inode,
                    verdict.mtime,
                )
                if not (file and is_as_shown and file.in_reach):
                    self._unsure.append(verdict)
            elif file is not None and file.inode != verdict.inode:
                continue
            if file is not None:
                self.held[file.id].append(verdict)

    def protecting(self, file: Member) -> list[Verdict]:
        own = self.held.get(file.id, [])
        # Whoever gave a file up among its twins has told it from the one that they kept.
        told_apart = {one.kind for one in own if one.verdict == "remove"}
        unsure = [one for one in self._unsure if told_apart.isdisjoint(("identical", one.kind))]
        return [one for one in own if one.verdict in _PROTECTING] + unsure

    def is_given_up_for_another_picture(self, file: Member) -> bool:
        latest = self.latest(file, "copy"), self.latest(file, "series")
        return any(verdict and verdict.verdict == "remove" for verdict in latest)

    def latest(self, file: Member, kind: Kind) -> Verdict | None:
        own = [one for one in self.held.get(file.id, ()) if one.kind == kind]
        decisive = (one for one in reversed(own) if one.verdict in ("keep", "remove", "dismissed"))
        return next(decisive, None)


def standings_of(review: Review, said: Said) -> dict[bytes, Standing]:
    if review.kind == "identical":
        return {review.members[0].digest: Standing(review.members, said)}
    return {member.digest: Standing(member.twins, said) for member in review.members}


def _judge(review: Review, said: Said) -> Review:
    kind, standings = review.kind, standings_of(review, said)
    members = review.members
    if kind != "identical":
        members = [_shown_twin(member, standings[member.digest], kind) for member in members]
    else:  # never suggest keeping a file that is on the list for an edited copy or a better shot
        members = sorted(members, key=standings[members[0].digest].is_given_up_for_another_picture)
    keepers: dict[bytes, list[Member]] = defaultdict(list)
    own: dict[int, Verdict] = {}
    for member in members:
        for file in member.twins or [member]:
            if verdict := standings[member.digest].latest(file, kind):
                if verdict.verdict == "keep":
                    keepers[verdict.decision].append(file)
                # What was said of one twin settles the picture, whichever twin is shown now.
                if file.id == member.id or member.id not in own:
                    own[member.id] = verdict
    own = {
        id: one
        for id, one in own.items()
        if one.verdict != "remove" or len(keepers[one.decision]) == one.keepers
    }
    protecting = {m.id: standings[m.digest].protecting(m) for m in members}
    protected = frozenset(id for id, verdicts in protecting.items() if verdicts)
    lost = [one for standing in standings.values() for one in standing.lost if one.kind == kind]
    status = _status(members, own, lost)
    claims = [
        Claim(m, tuple(keepers[one.decision]), split_stamps(one.companions))
        for m in members
        if (one := own.get(m.id)) and (one.verdict, one.file) == ("remove", m.id)
        # A new edited copy may be the better original, so it puts the whole group in question.
        if m.id not in protected and (kind != "copy" or status == "confirmed")
    ]
    chosen = sorted(
        (m for m in members if m.id in own and own[m.id].verdict != "remove"),
        key=lambda m: own[m.id].row,
    )
    kept = _kept(kind, members, chosen, protected, own)
    if status == "dismissed":
        kept = members
    kept_ids = {m.id for m in kept}
    reason, suggested = review.reason, review.members[0]
    if kept[0].digest != suggested.digest or (kind == "identical" and kept[0] is not suggested):
        reason = "you chose it" if chosen else "it follows from your other decisions"
    return replace(
        review,
        members=kept + [m for m in members if m.id not in kept_ids],
        reason=reason,
        status=status,
        keepers=len(kept),
        claims=tuple(claims),
        protected=protected,
        locked=frozenset(
            id for id, ones in protecting.items() if any(v.kind != kind for v in ones)
        ),
        has_lost_keeper=any(standing.lost for standing in standings.values()),
        decided=max((one.time for one in own.values()), default=None),
    )


def _shown_twin(member: Member, standing: Standing, kind: Kind) -> Member:
    """The one that is kept among its twins, or else the one that was shown before."""

    def preference(file: Member) -> tuple[object, ...]:
        among_twins = standing.latest(file, "identical")
        row = among_twins.row if among_twins and among_twins.verdict == "keep" else None
        return row is None, row, not standing.latest(file, kind), not standing.protecting(file)

    shown = min(member.twins, key=preference)
    return replace(shown, twins=member.twins, edits=member.edits, same_shot=member.same_shot)


def _status(members: list[Member], own: dict[int, Verdict], lost: list[Verdict]) -> Status:
    undecided = Counter(m.digest for m in members if m.id not in own)
    if all(one.verdict == "dismissed" for one in own.values()):
        # A dismissed file that went to another drive does not bring its group back.
        moved = Counter(one.digest for one in lost if one.verdict == "dismissed")
        return "open" if undecided - moved else "dismissed"
    return "open" if undecided else "confirmed"


def _kept(
    kind: Kind,
    members: list[Member],
    chosen: list[Member],
    protected: frozenset[int],
    own: dict[int, Verdict],
) -> list[Member]:
    """The user's choice, the protected files, and the suggestion unless those take its place."""
    if kind == "series":  # every shot stays until the user gives it up
        spare = {id for id, verdict in own.items() if verdict.verdict == "remove"} - protected
        return [m for m in members if m.id not in spare]
    best, others = members[0], [m for m in members if m.id in protected]
    is_replaced = kind == "identical" and any(m.can_replace(best) for m in others)
    suggested = [] if best.id in own or is_replaced else [best]
    return list({m.id: m for m in (*chosen, *suggested, *others)}.values())
