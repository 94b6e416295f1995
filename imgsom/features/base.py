"""The protocol that built-in extractors and plug-ins share."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from imgsom.features.models.model import Model

Picture = NDArray[np.uint8]
Floats = NDArray[np.float32]
Learned = Mapping[str, np.ndarray]


class Extractor:
    """Turns a picture into a vector. Subclasses set `name` and `summary` and override `extract`.

    Search ranks by Euclidean distance between the vectors that `project` returns.
    """

    name: str = ""
    summary: str = ""
    #: Raise it whenever `extract`, `learn` or `project` changes, so stored vectors are redone.
    version: int = 1
    #: Run in the coordinating process on many pictures at once, not in the decoding workers.
    batched: bool = False
    #: Batched, but so slow that a cluster's workers, or ones in the background, each load it.
    travels: bool = False
    #: What it downloads on first use. Whoever needs the user's consent asks `model.ready` first.
    model: "Model | None" = None
    #: A quicker, rougher extractor whose vectors can stand in for this one's until they are made.
    coarse: "Extractor | None" = None

    @property
    def available(self) -> bool:
        """False if the packages that it needs are not installed."""
        return True

    def extract(self, picture: Picture) -> Floats:
        """The raw descriptor (d,) of a uint8 (h, w, 3) sRGB picture; depends on no collection."""
        raise NotImplementedError(f"{type(self).__name__} must define extract(picture)")

    def extract_batch(self, pictures: Sequence[Picture]) -> Floats:
        """The raw descriptors (n, d) of one or more pictures."""
        return np.stack([self.extract(picture) for picture in pictures])

    def learn(self, raw: Floats) -> dict[str, np.ndarray]:
        """Numeric arrays learned from a collection's raw descriptors (n, d), for `project`."""
        return {}

    def project(self, raw: Floats, learned: Learned) -> Floats:
        """The vectors (n, m) to search. A row's result must not depend on the other rows."""
        return raw

    def colour_and_structure(self, raw: Floats, learned: Learned) -> tuple[Floats, Floats] | None:
        """Colour-only and structure-only vectors on one scale, or None if it has no such parts."""
        return None


class TextExtractor(Extractor):
    """Also puts words in its pictures' space. All its vectors have length 1."""

    #: Words fit no picture whose vector's dot product with theirs is below this.
    least_similarity: float = -1.0

    def extract_texts(self, texts: Sequence[str]) -> Floats:
        """The vectors (n, d) of one or more texts, as the user typed them."""
        raise NotImplementedError(f"{type(self).__name__} must define extract_texts(texts)")

    def extract_vocabulary(self, texts: Sequence[str]) -> Floats:
        """`extract_texts` for a long list that is asked for again and again, so may be stored."""
        return self.extract_texts(texts)
