"""Which file of a group to suggest keeping, and why."""

import os
import re
from dataclasses import replace
from typing import NamedTuple

from imgsom.copies import Edit, Traits
from imgsom.library.duplicates.review import Member
from imgsom.library.duplicates.sources import compare_details, find_sources, pair_of
from imgsom.library.storage.context import Context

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
_WHY_AMONG_COPIES = (
    "the others are links or uploads",
    "it is not cut short",
    "it has the whole frame",
    "it is no screenshot",
    "it has no added margins",
    "it has no added lettering",
    "it has no stickers",
    "it has its colour",
    "it has no filter",
    "it is not stretched to a square",
    "the larger file was enlarged from it",
    "it has the most pixels",
    "it has the camera's data",
    "its format is nearest the camera's",
    "it has a position",
    "it has a caption",
    "it has the date taken",
    "its compression shows that it came first",
    "it is the oldest",
)
_FLAWS = {
    Edit.CROPPED: "cropped",
    Edit.SCREENSHOT: "screenshot",
    Edit.MARGINS: "margins",
    Edit.LETTERED: "lettering",
    Edit.STICKERED: "stickers",
    Edit.GREY: "grey",
    Edit.FILTERED: "filter",
    Edit.SQUARED: "stretched",
}
"""The worst first, as in the reasons above."""
_NOTHING_TELLS = "nothing tells them apart"
# Cameras write HEIF and JPEG. PNG or TIFF may be either a source or an export.
_FORMATS = {"HEIF": 1, "WEBP": -1, "AVIF": -1, "JXL": -1, "GIF": -2}
_SAME_SIZE_SLACK = 0.01
_MOST_ENLARGED = 17  # in pixels: four times on each side
_MOST_PIXELS_READ = 110_000_000
_MOST_RIVALS = 8
_SIDE_WITHOUT_DETAILS = 512  # up to this size, the stored picture shows about all that a file has
# Nobody does these for the look of it. Any other edit may be someone's work.
_MERE_LOSSES = {
    "cut short",
    "smaller",
    "larger",
    "other format",
    "no camera data",
    "no position",
    "no caption",
    "saved again",
}
_BY_DETAILS = {False: (), True: ("differs in detail",), None: ("not compared in detail",)}


class Copy(NamedTuple):
    member: Member
    traits: Traits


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


def adds_nothing(member: Member) -> bool:
    """Whether it shows just what its group's suggested keeper does, in another size or format."""
    return _MERE_LOSSES.issuperset(member.edits)


def rank_copies(context: Context, groups: list[list[Copy]]) -> list[tuple[list[Member], str]]:
    """Each group's files, the one nearest the camera first, and why it is."""
    ranked = [sorted(group, key=lambda copy: _merits(copy, None), reverse=True) for group in groups]
    sources: dict[tuple[int, int], int] = {}

    def merits(copy: Copy, rival: Copy) -> tuple[object, ...]:
        return _merits(copy, rival.member, sources.get(pair_of(copy.member, rival.member)))

    # In rounds, so that the originals that must be read are read together.
    for place in range(1, _MOST_RIVALS + 1):
        contests = [group for group in ranked if place < len(group)]
        pairs = [
            (one[0].member, one[place].member)
            for one in contests
            if _needs_pixels(one[0], one[place])
        ]
        sources |= find_sources(context, pairs)
        for group in contests:
            if merits(group[place], group[0]) > merits(group[0], group[place]):
                group.insert(0, group.pop(place))

    def explained(best: Copy, *others: Copy) -> tuple[list[Member], str]:
        steps = zip(
            _WHY_AMONG_COPIES, merits(best, others[0]), merits(others[0], best), strict=True
        )
        reason = next((why for why, mine, theirs in steps if mine != theirs), _NOTHING_TELLS)
        described = (replace(one.member, edits=_edits(one, best)) for one in others)
        return [best.member, *described], reason

    return _with_details(context, [explained(*group) for group in ranked])


def _with_details(
    context: Context, groups: list[tuple[list[Member], str]]
) -> list[tuple[list[Member], str]]:
    """A retouched photo, or a form with another sum, must not pass for a copy that adds nothing."""

    def is_due(best: Member, other: Member) -> bool:
        side = min(max(one.photo.width, one.photo.height) for one in (best, other))
        return adds_nothing(other) and not other.truncated and side > _SIDE_WITHOUT_DETAILS

    due = [(best, one) for (best, *others), _ in groups for one in others if is_due(best, one)]
    differ = compare_details(context, due)
    marked = {
        one.id: replace(one, edits=one.edits + _BY_DETAILS[differ.get(pair_of(best, one))])
        for best, one in due
    }
    return [([marked.get(one.id, one) for one in members], why) for members, why in groups]


def _merits(copy: Copy, rival: Member | None, source: int | None = None) -> tuple[object, ...]:
    """The highest is the one to keep. `source` is the content that the pair's other came from."""
    member, traits = copy
    photo, is_source = member.photo, member.photo.content == source
    is_alike = rival is not None and not _differ_in_size(member, rival)
    return (
        member.is_original,
        not member.truncated,
        *(edit not in traits.edits for edit in _FLAWS),
        is_source and not is_alike,
        0 if is_alike else _pixels(member),
        photo.camera is not None,
        _FORMATS.get(photo.format, 0),
        member.has_position,
        member.has_caption,
        photo.taken is not None,
        is_source,
        -photo.modified,
    )


def _needs_pixels(first: Copy, second: Copy) -> bool:
    """Whether knowing which came from which could change the choice."""
    one, other = first.member, second.member
    small, large = sorted((one, other), key=_pixels)
    if _pixels(large) > min(_MOST_ENLARGED * _pixels(small), _MOST_PIXELS_READ):
        return False
    if large.photo.format == "HEIF" != small.photo.format:  # slow to read, and nobody's export
        return False
    outcomes = {
        _merits(first, other, source) > _merits(second, one, source)
        for source in (one.photo.content, other.photo.content)
    }
    return len(outcomes) > 1


def _pixels(member: Member) -> int:
    return member.photo.width * member.photo.height


def _differ_in_size(one: Member, other: Member) -> bool:
    return abs(_pixels(one) - _pixels(other)) > _SAME_SIZE_SLACK * _pixels(one)


def _edits(copy: Copy, best: Copy) -> tuple[str, ...]:
    (member, traits), (kept, its) = copy, best
    either = traits.edits | its.edits
    is_reframed = traits.edits & (Edit.CROPPED | Edit.SCREENSHOT | Edit.MARGINS)
    is_resized = _differ_in_size(member, kept) and not is_reframed
    differences = {
        "cut short": member.truncated,
        **{name: edit in traits.edits for edit, name in _FLAWS.items()},
        "straightened": Edit.STRAIGHTENED in either,
        "stretched": Edit.STRETCHED in either,
        "turned or mirrored": traits.turn != its.turn,
        "other tone": Edit.TONED in either and not traits.edits & (Edit.GREY | Edit.FILTERED),
        "smaller": is_resized and _pixels(member) < _pixels(kept),
        "larger": is_resized and _pixels(member) > _pixels(kept),
        "other format": member.photo.format != kept.photo.format,
        "no camera data": bool(kept.photo.camera and not member.photo.camera),
        "no position": kept.has_position and not member.has_position,
        "no caption": kept.has_caption and not member.has_caption,
    }
    return tuple(name for name, holds in differences.items() if holds) or ("saved again",)
