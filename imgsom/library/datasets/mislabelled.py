"""The photos whose labels are in doubt, and the classes that overlap."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from imgsom.features import Extractor
from imgsom.library.datasets.findings import ClassOverlap, Finding
from imgsom.library.datasets.label_noise import Doubts, doubts
from imgsom.library.datasets.members import Member
from imgsom.library.datasets.views import shuffled, views_of
from imgsom.library.duplicates.links import Watch
from imgsom.library.maps.photo_map import PhotoMap
from imgsom.library.storage import labels
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import Ids
from imgsom.library.storage.schema import CORRECTED

_FEWEST_IN_CLASS = 3
_LIKELIER = 2
_MOST_LISTED, _ALWAYS_LISTED = 0.2, 10
_MOST_OVERLAPS, _LEAST_OVERLAP, _FEWEST_OVERLAPPING = 10, 0.03, 3
_WELL_TOLD = 0.85


class Checked(NamedTuple):
    findings: list[Finding]
    overlaps: list[ClassOverlap]
    notes: list[str]


def check_labels(
    context: Context,
    extractor: Extractor,
    photo_map: PhotoMap,
    members: list[Member],
    watch: Watch = lambda: None,
) -> Checked:
    """`members` are on the map. Identical files with one label are one piece of evidence."""
    units = sorted({(one.content, one.label) for one in members if one.label})
    sizes = Counter(label for _, label in units)
    names = sorted(label for label, size in sizes.items() if size >= _FEWEST_IN_CLASS)
    notes = []
    if rare := sorted(sizes.keys() - set(names)):
        notes.append(f"Labels with too few photos to check, such as {rare[0]!r}: {len(rare):,}.")
    if len(names) < 2:
        return Checked([], [], notes)
    numbers = {name: number for number, name in enumerate(names)}
    units = [unit for unit in units if unit[1] in numbers]
    contents, classes = np.array([(content, numbers[label]) for content, label in units]).T
    found = doubts(
        views_of(context, extractor, photo_map, contents),
        classes,
        shuffled(context, contents),
        watch,
    )
    told = np.mean(found.own >= found.rival)
    notes.append(f"By {extractor.name}, {told:.0%} of the photos look most like their own class.")
    if told < _WELL_TOLD:
        notes[-1] += " Expect false alarms among the mislabelled"
        notes[-1] += "." if extractor.batched else ", and fewer with --extractor dino."

    rows = np.flatnonzero(found.rival > _LIKELIER * found.own)
    most = max(_ALWAYS_LISTED, int(_MOST_LISTED * len(units)))
    listed = {units[row]: row for row in rows[np.argsort(found.own[rows], kind="stable")[:most]]}
    before = labels.values(context.catalogue.database, CORRECTED)
    findings = []
    for one in members:
        row = listed.get((one.content, one.label or ""))
        if row is not None and before.get(one.id) != one.label:  # or else the user confirmed it
            likelier = names[found.rivals[row]]
            detail = f"looks like {likelier} ({found.rival[row]:.0%}), but is labelled {one.label}"
            score = float(found.wrong[row])
            findings.append(Finding("mislabelled", one.id, one.path, score, detail, likelier))
    return Checked(findings, _overlaps(found, classes, names), notes)


def _overlaps(found: Doubts, classes: Ids, names: list[str]) -> list[ClassOverlap]:
    pairs = np.sort(np.stack([classes, found.rivals], axis=1)[found.rival > found.own], axis=1)
    sizes = np.bincount(classes).tolist()
    overlaps = [
        ClassOverlap(names[first], names[second], count, count / (sizes[first] + sizes[second]))
        for (first, second), count in Counter(map(tuple, pairs.tolist())).items()
        if count >= _FEWEST_OVERLAPPING
    ]
    overlaps.sort(key=lambda one: (-one.share, one.first, one.second))
    return [one for one in overlaps if one.share >= _LEAST_OVERLAP][:_MOST_OVERLAPS]
