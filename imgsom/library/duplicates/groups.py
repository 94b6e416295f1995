"""Finding the groups of duplicate files, as imgsom suggests them before the user has decided."""

import os
import stat
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from blake3 import blake3

from imgsom.library.duplicates import keeper
from imgsom.library.duplicates.companions import Listings, manager_of
from imgsom.library.duplicates.edited import copy_groups
from imgsom.library.duplicates.review import Kind, Member, Review
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import id_list
from imgsom.library.storage.originals import is_placeholder
from imgsom.library.storage.schema import MISSING


def find_reviews(context: Context, *, with_copies: bool = True) -> list[Review]:
    """Identical files, then edited copies, each by the space to gain."""
    groups = copy_groups(context) if with_copies else []
    files = files_of(context, grouped_contents(context, groups))
    reviews = [
        new_review("identical", members, keeper.why_among_identical(*members[:2]))
        for members in files.values()
        if len(members) > 1
    ]
    shown = shown_files(files)
    copies = [[keeper.Copy(shown[id], one[id]) for id in one if id in shown] for one in groups]
    ranked = keeper.rank_copies(context, [group for group in copies if len(group) > 1])
    reviews += [new_review("copy", members, reason) for members, reason in ranked]
    return sorted(reviews, key=lambda r: (r.kind == "copy", -r.gain, r.members[0].photo.path))


def grouped_contents(context: Context, groups: Iterable[Iterable[int]]) -> list[int]:
    """Those of `groups`, and those that several files have."""
    repeated = context.catalogue.database.ids(
        f"SELECT content AS id FROM files WHERE state < {MISSING}"
        " GROUP BY content HAVING count(*) > 1"
    )
    return sorted({*repeated.tolist(), *(content for group in groups for content in group)})


def shown_files(files: dict[int, list[Member]]) -> dict[int, Member]:
    """Identical files have a group of their own, so in any other one stands for them all."""
    return {id: replace(twins[0], twins=tuple(twins)) for id, twins in files.items()}


def new_review(kind: Kind, members: list[Member], reason: str) -> Review:
    files = sorted((file.id, file.digest) for one in members for file in one.twins or [one])
    return Review(kind, blake3(ascii(files).encode()).hexdigest(16), members, reason)


def files_of(context: Context, contents: list[int]) -> dict[int, list[Member]]:
    """Each content's distinct files, the best to keep first."""
    rows = context.catalogue.database.rows(
        "SELECT files.id, content, hash, inode, ctime, truncated, has_position, has_caption"
        " FROM json_each(?) JOIN contents ON contents.id = value JOIN files ON content = value",
        [id_list(contents)],
    )
    stored = {(id, content): facts for id, content, *facts in rows}
    listings, manager = Listings(), cache(manager_of)
    files = {}
    for content, photos in context.catalogue.photos_showing(contents).items():
        names: dict[object, list[Member]] = defaultdict(list)
        for photo in photos:
            if facts := stored.get((photo.id, content)):
                member = Member(photo, *facts[:3], *map(bool, facts[3:]))
                identity, member = _look_at(member, listings, manager(os.path.dirname(photo.path)))
                names[identity].append(member)
        members = [
            replace(min(same, key=keeper.among_identical), has_other_names=True)
            if len(same) > 1
            else same[0]
            for same in names.values()
        ]
        if members:
            files[content] = sorted(members, key=keeper.among_identical)
    return files


def _look_at(member: Member, listings: Listings, manager: str | None) -> tuple[object, Member]:
    """What is the same for all names of one file, and the file. No file is opened."""
    photo = member.photo
    if not photo.offline:
        try:
            status = os.lstat(photo.path)
            is_link = stat.S_ISLNK(status.st_mode)
            status = os.stat(photo.path) if is_link else status
        except OSError:
            pass
        else:
            return (status.st_dev, status.st_ino or os.path.realpath(photo.path)), replace(
                member,
                in_reach=not is_placeholder(status),
                is_link=is_link,
                managed_by=manager,
                companions=listings.shown_with(photo.path),
            )
    return (None, member.inode or photo.path, photo.modified), replace(member, managed_by=manager)
