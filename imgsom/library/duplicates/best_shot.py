"""Putting the shots of each series in order, from measures of the originals that are kept."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from imgsom.errors import ImageError
from imgsom.images import decode, read_file, unpack
from imgsom.library.duplicates import focus
from imgsom.library.duplicates.review import Member
from imgsom.library.duplicates.shots import Exposures, exposures_of
from imgsom.library.storage.context import Context
from imgsom.library.storage.kinds import FOCUS, PICTURES
from imgsom.library.storage.originals import digest_of, is_on_disk
from imgsom.library.workers.pool import run_batches

_BATCH = 8
_COMMIT_EVERY = 64
_TIMEOUT_FACTOR = 3
_OF_ORIGINAL, _OF_PICTURE = b"o", b"p"
"""What leads the stored measures. Those of a picture serve until the original can be read."""
_NOTICEABLE = 0.3
_SOFTER_PER_STOP = 0.25  # a darker frame has weaker edges, though it is as well focused
_BRACKET_SECONDS = 4.0
# Stops between the frames of a bracket: as the camera recorded them, or else as they look.
_LEAST_BIAS_STEP, _LEAST_VISIBLE_STEP = 0.25, 0.6
_LEAST_SPAN_OF_TWO = 0.9

_Item = tuple[str, bytes, int, bytes | None]
"""An original's path, digest and longest side, and its stored picture."""


class Ranked(NamedTuple):
    members: list[Member]
    reason: str
    is_bracket: bool


def rank_series(context: Context, groups: list[list[Member]]) -> Iterator[Ranked]:
    """Each group's shots, the best first, with how the others fall short of it."""
    members = [member for group in groups for member in group]
    measures = focus.from_bytes(_measures(context, members))
    exposures = exposures_of(context, [member.photo.content for member in members])
    start = 0
    for group in groups:
        rows = slice(start, start := start + len(group))
        yield _ranked(group, measures[rows], exposures[rows])


def _ranked(members: list[Member], measures: focus.Measures, exposures: Exposures) -> Ranked:
    sharper, order = focus.sharper(measures), focus.best_first(measures)
    best, is_bracket = order[0], _is_bracket(measures, exposures)

    def faults(row: int) -> tuple[str, ...]:
        darker = measures["brightness"][best] - measures["brightness"][row]
        found = {
            "less sharp": sharper[best, row] - _SOFTER_PER_STOP * max(darker, 0),
            "too bright": measures["glare"][row] - measures["glare"][best],
            "too dark": measures["gloom"][row] - measures["gloom"][best],
        }
        return tuple(name for name, loss in found.items() if loss > _NOTICEABLE)

    ranked = [replace(members[row], edits=faults(row)) for row in order]
    if "less sharp" in ranked[1].edits:
        reason = "it is the sharpest"
    else:
        reason = "it is the best exposed" if ranked[1].edits else "it is narrowly ahead"
    return Ranked(ranked, reason, is_bracket)


def _is_bracket(measures: focus.Measures, exposures: Exposures) -> bool:
    """Whether some frames, taken in a row, step through exposures."""
    order = np.argsort(exposures["time"], kind="stable")
    pauses = np.diff(exposures["time"][order]) - exposures["seconds"][order][:-1]
    for run in np.split(order, np.flatnonzero(pauses > _BRACKET_SECONDS) + 1):
        biases = np.sort(exposures["bias"][run])
        steps = np.diff(biases[~np.isnan(biases)])
        if (steps > _LEAST_BIAS_STEP).sum() > 1 or steps.sum() > _LEAST_SPAN_OF_TWO:
            return True
        if (np.diff(np.sort(measures["brightness"][run])) > _LEAST_VISIBLE_STEP).sum() > 1:
            return True
    return False


def _measures(context: Context, members: list[Member]) -> list[bytes]:
    contents = [member.photo.content for member in members]
    known = dict(zip(contents, context.derived.store(FOCUS).get(contents), strict=True))

    def is_due(member: Member) -> bool:
        stored = known[member.photo.content]
        return stored is None or (member.in_reach and stored.startswith(_OF_PICTURE))

    measured = _measured(context, sorted(filter(is_due, members), key=lambda m: m.photo.content))
    while fresh := dict(islice(measured, _COMMIT_EVERY)):
        context.derived.keep(FOCUS, fresh)
        known |= fresh
    unknown = _OF_PICTURE + focus.measure(np.zeros((1, 1, 3), np.uint8)).tobytes()
    return [(known[content] or unknown)[1:] for content in contents]


def _measured(context: Context, members: list[Member]) -> Iterator[tuple[int, bytes]]:
    def batches() -> Iterator[list[_Item]]:
        for start in range(0, len(members), _BATCH):
            some = members[start : start + _BATCH]
            pictures = context.derived.get(PICTURES, np.array([m.photo.content for m in some]))
            yield [
                (m.photo.path if m.in_reach else "", m.digest, _longest(m), picture)
                for m, picture in zip(some, pictures, strict=True)
            ]

    with context.pools.executor() as pool:
        answers = run_batches(pool, _measure, batches(), timeout_factor=_TIMEOUT_FACTOR)
        for done, (member, answer) in enumerate(zip(members, answers, strict=True), 1):
            context.progress("Judging the shots of each series", done, len(members))
            if isinstance(answer, bytes):
                yield member.photo.content, answer


def _longest(member: Member) -> int:
    return focus.judged_side(max(member.photo.width, member.photo.height))


def _measure(item: _Item) -> bytes | None:
    path, digest, longest, packed = item
    with suppress(ImageError):
        if is_on_disk(path) and digest_of(data := read_file(path)) == digest:
            picture = decode(data, path, longest=longest).picture
            return _OF_ORIGINAL + focus.measure(picture).tobytes()
    return packed and _OF_PICTURE + focus.measure(unpack(packed)).tobytes()
