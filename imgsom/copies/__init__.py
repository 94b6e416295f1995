"""Pictures in, groups of edited copies out.

`describe` reduces each picture to keypoints, `propose` finds likely pairs among them, `locate`
lays a pair over each other, `verify` compares its pixels, and `find_groups` chooses the pairs to
verify. `lineage` tells, from the files themselves, which copy came first, and `details` whether
one was retouched.
"""

from collections.abc import Sequence

import numpy as np

from imgsom.copies.candidates import Candidates, propose, propose_beside, propose_for
from imgsom.copies.edits import Edit, Verdict
from imgsom.copies.frames import Placement, turn_of
from imgsom.copies.groups import Judge, Question, Traits, find_groups
from imgsom.copies.keypoints import KEYPOINTS, Keypoints, describe
from imgsom.copies.overlay import FileFacts
from imgsom.copies.shots import Shot
from imgsom.copies.verify import SMALLEST_CROP, locate, verify
from imgsom.images import Picture

# Stored keypoints and verdicts of another version are made again.
VERSION = 5

__all__ = [
    "KEYPOINTS",
    "SMALLEST_CROP",
    "VERSION",
    "Candidates",
    "Edit",
    "FileFacts",
    "Judge",
    "Keypoints",
    "Placement",
    "Question",
    "Shot",
    "Traits",
    "Verdict",
    "describe",
    "find_copies",
    "find_groups",
    "in_memory",
    "locate",
    "propose",
    "propose_beside",
    "propose_for",
    "turn_of",
    "verify",
]


def find_copies(pictures: Sequence[Picture]) -> list[list[int]]:
    """All the steps, for pictures held in memory: groups of indices, the original first."""
    return list(map(list, find_groups(*in_memory(pictures), [Shot()] * len(pictures))))


def in_memory(pictures: Sequence[Picture]) -> tuple[Candidates, Judge]:
    """What `find_groups` needs of them."""
    keypoints = np.array([describe(picture) for picture in pictures], KEYPOINTS)

    def judge(questions: list[Question]) -> list[Verdict | None]:
        table = np.array(questions, np.int64).reshape(-1, 3)
        located = locate(keypoints[table[:, :2]], table[:, 2])
        return [
            verify((pictures[a], pictures[b]), keypoints[[a, b]], guesses)
            for (a, b, _), guesses in zip(questions, located, strict=True)
        ]

    return propose(len(pictures), lambda: [keypoints]), judge
