"""Vectors for names with no model: each text is an axis, and a photo lies on its subject's."""

import numpy as np

from fixtures.serving import family_of
from imgsom.features import get_extractor
from imgsom.library.maps.name_votes import TEXTS
from imgsom.library.storage.kinds import vectors_of

AXES = np.eye(len(TEXTS), dtype=np.float32)
SUBJECTS = {
    "red": "roses",
    "green": "forests",
    "blue": "sky",
    "beach": "beaches",
    "upended": "a blur",
}


def showing(texts):
    return AXES[list(map(TEXTS.index, texts))]


def use_axes(monkeypatch):
    siglip = get_extractor("siglip")
    monkeypatch.setattr(type(siglip.model), "ready", True)
    monkeypatch.setattr(type(siglip), "extract_vocabulary", lambda *_: AXES)


def describe(library, photos, *, coarse=False):
    """Store vectors for photos of the families."""
    siglip = get_extractor("siglip")
    vectors = showing(SUBJECTS[family_of(photo.path)] for photo in photos)
    rows = {photo.content: bytes(row) for photo, row in zip(photos, vectors, strict=True)}
    library._context.derived.keep(vectors_of(siglip.coarse if coarse else siglip), rows)
