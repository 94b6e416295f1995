"""Which of the built-in names fit each photo."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from imgsom.features import Floats, TextExtractor
from imgsom.library.maps.vocabulary import DECOYS, NAMES, NARROWER, PEOPLE, with_narrower

TEXTS = NAMES + DECOYS
_LEAST_SIMILARITY = 0.06
_MARGIN = 0.01  # a photo fits every name that is this close to its best
_MARGIN_FOR_PEOPLE = 0.03


class Votes(NamedTuple):
    fits: NDArray[np.bool_]
    """(photos, NAMES)."""
    may_show_people: NDArray[np.bool_]
    """(photos,)."""


def name_vectors(extractor: TextExtractor) -> Floats:
    """A row for each of TEXTS."""
    return extractor.extract_vocabulary([f"a photo of {text}." for text in TEXTS])


def votes_of(similarities: Floats) -> Votes:
    """From the photos' dot products with `name_vectors`."""
    first, best = similarities.argmax(axis=1), similarities.max(axis=1)
    least = np.maximum(best - _MARGIN, _LEAST_SIMILARITY)
    fits = similarities[:, : len(NAMES)] >= least[:, None]
    # Only the best name speaks for its headings, or those with many kinds would fit by chance.
    for broad in NARROWER:
        kinds = list(map(TEXTS.index, with_narrower(broad)))
        fits[:, NAMES.index(broad)] |= np.isin(first, kinds) & (best >= _LEAST_SIMILARITY)
    people = similarities[:, list(map(TEXTS.index, PEOPLE))].max(axis=1)
    return Votes(fits, people >= best - _MARGIN_FOR_PEOPLE)
