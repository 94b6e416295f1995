"""At which scales each name is shown, so that none covers another and none flickers in a zoom.

These are the active ranges of Been, Daiches and Yap, "Dynamic map labeling" (2006). Lengths are in
pixels, for type of up to 15.
"""

import numpy as np

from imgsom.library.storage.database import Ids

_LETTER = 9
_GAP = 44  # beside a name, with its padding
_LINE = 56
_BETWEEN_REPEATS = 480
_SMALLEST_AREA = 120
_SMALLEST_CELL = 48
_BESIDE_CELLS = 20  # their padding, and what the smallest is wider than high
_LARGEST_AREA = 800
_FROM_AFAR = 8  # names that are shown however small their areas are


def scale_ranges(
    texts: list[str], middles: Ids, sides: list[int], width: int, *, zooms: bool
) -> list[tuple[float, float | None] | None]:
    """For each name, from and up to how many pixels a unit it is shown, or None if never.

    Earlier names have the right of way.
    `middles` (n, 2), `sides` and the map's `width` are in units.
    """
    words, lengths = np.array(texts), np.array([len(text) for text in texts])
    # In a view that cannot be zoomed, what is not shown at once never is.
    smallest, margin = (_SMALLEST_AREA, 0) if zooms else (_SMALLEST_CELL, _BESIDE_CELLS)
    sizes = np.array(sides)
    starts = smallest / sizes
    ends = np.full(len(texts), np.inf)
    from_afar: set[str] = set()
    for at, text in enumerate(texts):
        if len(from_afar) < _FROM_AFAR and text not in from_afar:
            from_afar.add(text)
            starts[at] = 0
        to_edge = min(middles[at, 1] + 0.5, width - middles[at, 1] - 0.5)
        starts[at] = max(starts[at], (len(text) * _LETTER / 2 - margin) / to_edge)
        gaps = np.abs(middles - middles[at])
        # A name gives way only where there are finer ones to take over.
        if ((np.maximum(*gaps.T) <= sides[at] / 2) & (sizes < sides[at])).any():
            ends[at] = _LARGEST_AREA / sides[at]
        down, across = gaps[:at].T
        with np.errstate(divide="ignore"):
            apart = (lengths[:at] + len(text)) * _LETTER / 2 + _GAP
            clear = np.minimum(apart / across, _LINE / down)
            repeat = np.where(words[:at] == text, _BETWEEN_REPEATS / np.hypot(down, across), 0)
        blocked_until = np.minimum(np.maximum(clear, repeat), ends[:at])
        blocks = starts[:at] < np.minimum(blocked_until, ends[at])
        starts[at] = blocked_until[blocks].max(initial=starts[at])
    return [
        (start, end if end < np.inf else None) if start < end else None
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True)
    ]
