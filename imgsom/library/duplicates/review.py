"""A group of duplicates or a series as the user sees it: its files, and what becomes of each."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

from blake3 import blake3

from imgsom.library.duplicates.companions import Companion, Listings
from imgsom.library.results import Group, Photo
from imgsom.library.storage.photo_query import Passing

Kind = Literal["identical", "copy", "series"]
Status = Literal["open", "confirmed", "dismissed"]


@dataclass(frozen=True)
class Member:
    """One file of a group, under the best of its names."""

    photo: Photo
    digest: bytes
    """BLAKE3 of the file when it was indexed; likewise its `inode` and `ctime` then."""
    inode: int
    ctime: float
    truncated: bool
    has_position: bool
    has_caption: bool
    in_reach: bool = False
    is_link: bool = False
    has_other_names: bool = False
    """A hard or symbolic link in the library leads to it too."""
    managed_by: str | None = None
    """The application in whose library it lies."""
    companions: tuple[Companion, ...] = ()
    edits: tuple[str, ...] = ()
    """Among edited copies or in a series, how it differs from the suggested keeper."""
    twins: tuple["Member", ...] = ()
    """There too, all the files with its bytes, of which it is the one shown."""
    same_shot: tuple["Member", ...] = ()
    """In a series, the RAW files and edited copies that it stands for."""

    @property
    def id(self) -> int:
        return self.photo.id

    @property
    def partners(self) -> list["Member"]:
        """The RAW files among its companions. Whoever gives up a shot gives these up too."""
        beside = {companion.path for companion in self.companions}
        return [member for member in self.same_shot if member.photo.path in beside]

    @property
    def size(self) -> int:
        """In bytes, with its partners."""
        return self.photo.size + sum(member.photo.size for member in self.partners)

    @property
    def is_original(self) -> bool:
        """Whether this is a file of its own in one of the user's folders."""
        return not (self.is_link or self.photo.uploaded)

    @property
    def stays(self) -> str | None:
        """Why it is never listed, whatever the user decides. Completes "The file ..."."""
        if self.managed_by:
            return f"belongs to {self.managed_by}"
        if self.is_link:
            return "is a link"
        return "has links that lead to it" if self.has_other_names else None

    def can_replace(self, other: "Member") -> bool:
        """An upload lies in the library, which may be deleted, so it replaces only uploads."""
        return self.is_original or not (self.is_link or other.is_original)


class Claim(NamedTuple):
    """The user's word that a file may go for as long as some others stay."""

    file: Member
    keepers: tuple[Member, ...]
    companions: frozenset[bytes] = frozenset()
    """The stamps of those that were shown, and so were given up with it."""


@dataclass(frozen=True)
class Review:
    """A group with all that it takes to decide on it."""

    kind: Kind
    key: str
    """Names the group for as long as it holds exactly these files."""
    members: list[Member]
    """Those to keep come first."""
    reason: str
    """Why the first is first."""
    status: Status = "open"
    keepers: int = 1
    """How many are kept, by the user's choice or else as a suggestion."""
    claims: tuple[Claim, ...] = ()
    """For the members that the user gave up, and has not kept anywhere else."""
    protected: frozenset[int] = frozenset()
    """The ids of the members that the user kept or dismissed, in this group or another."""
    locked: frozenset[int] = frozenset()
    """Those of them that another group protects."""
    has_lost_keeper: bool = False
    decided: float | None = None
    """When, in seconds since 1970."""
    is_bracket: bool = False
    judged: dict[object, "Review"] = field(
        default_factory=dict, init=False, compare=False, repr=False
    )
    """On a suggestion, what the latest verdicts made of it."""

    @property
    def kept(self) -> list[Member]:
        return self.members[: self.keepers]

    @property
    def others(self) -> list[Member]:
        return self.members[self.keepers :]

    @cached_property
    def gain(self) -> int:
        """Bytes that removing the others would free."""
        return sum(member.size for member in self.others if not member.stays)

    @cached_property
    def digests(self) -> list[bytes]:
        return sorted(
            {one.digest for member in self.members for one in (member, *member.same_shot)}
        )

    @property
    def seen(self) -> str:
        """Differs whenever other files or companions would be shown."""
        shown = sorted((m.id, [one.stamp for one in m.companions]) for m in self.members)
        return blake3(ascii(shown).encode()).hexdigest(8)

    @property
    def group(self) -> Group:
        photos = [member.photo for member in self.members]
        paths, edits = [photo.path for photo in photos], [member.edits for member in self.members]
        return Group(self.kind, paths, self.reason, photos, edits, self.is_bracket)

    def without_companions(self) -> "Review":
        """For deciding on behalf of a user who was not shown them."""
        return replace(self, members=[replace(one, companions=()) for one in self.members])

    def passes(self, passing: Passing | None) -> bool:
        """Whether any of its files does. A filter picks whole groups, so it changes no keeper."""
        files = (one for member in self.members for one in (member, *member.same_shot))
        return passing is None or any(passing.shows(file.photo.content) for file in files)


def with_companions_now(reviews: list[Review]) -> list[Review]:
    """Sidecars come and go without any change to the library's photos."""
    listings = Listings()

    def again(member: Member) -> Member:
        found = listings.shown_with(member.photo.path) if member.in_reach else ()
        return replace(member, companions=found)

    return [replace(review, members=list(map(again, review.members))) for review in reviews]


def undismissed(reviews: list[Review]) -> list[Group]:
    return [one.group for one in reviews if one.status != "dismissed"]
