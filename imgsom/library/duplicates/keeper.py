"""Which file of a group to suggest keeping, and why."""

import os
import re

from imgsom.library.duplicates.review import Member

_BACKUP_WORDS = re.compile(r"back.?up|\bbak\b|\bcopy\b|\bold\b|\(\d+\)", re.IGNORECASE)
_WHY_AMONG_IDENTICAL = (
    "the others are links or uploads",
    "the others are out of reach",
    "the others belong to an application",
    "links lead to it",
    "it has the most companions",
    "it is the oldest",
    "the others look like backups",
    "it has the shortest name",
    "it was indexed first",
)


def among_identical(member: Member) -> tuple[object, ...]:
    """The lowest is the one to keep."""
    photo = member.photo
    return (
        (member.is_link, photo.uploaded),
        not member.in_reach,
        bool(member.managed_by),  # which may move it to the cloud, or delete it
        not member.has_other_names,
        -len(member.companions),
        photo.modified,
        len(_BACKUP_WORDS.findall(photo.path)),
        len(os.path.basename(photo.path)),
        photo.id,
    )


def why_among_identical(best: Member, second: Member) -> str:
    steps = zip(_WHY_AMONG_IDENTICAL, among_identical(best), among_identical(second), strict=True)
    return next(reason for reason, mine, theirs in steps if mine != theirs)


def rank_copies(members: list[Member], group: list[int]) -> tuple[list[Member], str]:
    """The file nearest the camera first, and why."""
    ranked = sorted(members, key=lambda m: (not m.is_original, m.truncated))
    return ranked, "it has the whole frame and the most pixels"
