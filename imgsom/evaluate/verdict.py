"""Whether one extractor is ahead of all the others by more than chance."""

from typing import NamedTuple

import numpy as np

from imgsom.evaluate import metrics
from imgsom.evaluate.scoring import Scored

_LEAST_LEAD = 0.0005  # less is printed as 0.000


class Verdict(NamedTuple):
    leader: str | None
    text: str


def verdict(scored: list[Scored]) -> Verdict:
    if len(scored) < 2:
        return Verdict(None, "")
    best, *others = sorted(scored, key=lambda one: -one.score.map)
    # Paired, since all answered the same queries: their own intervals may overlap all the same.
    leads = np.column_stack([best.precisions - other.precisions for other in others])
    intervals = metrics.intervals(leads)
    # Over a handful of queries a bootstrap interval is too narrow, and a permutation test is not.
    is_clear = (np.array(intervals)[:, 0] >= _LEAST_LEAD) & metrics.beats_chance(leads)
    if not is_clear.all():
        level = [best, *(other for other, clear in zip(others, is_clear, strict=True) if not clear)]
        *names, last = sorted(one.score.extractor for one in level)
        return Verdict(
            None, f"No clear lead: these queries cannot tell {', '.join(names)} and {last} apart."
        )
    name, (low, high) = best.score.extractor, intervals[0]
    return Verdict(
        name,
        f"{name} has the highest mAP, clearly above {others[0].score.extractor}:"
        f" by {leads[:, 0].mean():.3f}, with a 95% interval of {low:.3f} to {high:.3f}.",
    )
