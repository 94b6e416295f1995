"""Pictures in, groups of edited copies out.

`signature` shrinks each picture to 1 KB, `propose` finds likely pairs among signatures, `verify`
aligns and compares two pictures, and `find_groups` chooses the pairs to verify. `lineage` tells,
from the files themselves, which copy came first.
"""

from collections.abc import Sequence

import numpy as np

from imgsom.copies.candidates import Candidates, propose
from imgsom.copies.compare import Verdict
from imgsom.copies.groups import Judge, Traits, find_groups
from imgsom.copies.shots import Shot
from imgsom.copies.signature import SIDE, Placement, Signatures, signature
from imgsom.copies.verify import Flaws, verify
from imgsom.images import Picture

# Stored signatures and verdicts of another version are made again.
VERSION = 3

__all__ = [
    "SIDE",
    "VERSION",
    "Candidates",
    "Flaws",
    "Judge",
    "Placement",
    "Shot",
    "Signatures",
    "Traits",
    "Verdict",
    "find_copies",
    "find_groups",
    "propose",
    "signature",
    "verify",
]


def find_copies(pictures: Sequence[Picture]) -> list[list[int]]:
    """All the steps, for pictures held in memory: groups of indices, the original first."""
    groups = find_groups(
        propose(np.array([signature(picture) for picture in pictures])),
        lambda questions: [verify(pictures[a], pictures[b], guess) for a, b, guess in questions],
        [Shot()] * len(pictures),
    )
    return list(map(list, groups))
