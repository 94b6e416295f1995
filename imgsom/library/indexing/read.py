"""The one read of a file: its hash, picture, preview and vector. Runs in a worker."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from imgsom.errors import ImageError
from imgsom.images import Facts, NeedsMemoryError, decode, pack, read_file
from imgsom.images.limits import UnavailableError
from imgsom.library.storage.kinds import Kind, preview_of
from imgsom.library.storage.originals import digest_of


@dataclass(frozen=True)
class Known:
    """The library has these bytes already, so they were not decoded."""

    digest: bytes


@dataclass(frozen=True)
class New:
    digest: bytes
    size: int
    facts: Facts
    picture: bytes
    preview: bytes
    vector: bytes | None = None


@dataclass(frozen=True)
class Refused:
    reason: str
    final: bool
    """False if the same bytes may be read another time."""


@dataclass(frozen=True)
class Heavy:
    """Needs more memory than a worker's share, so it waits until fewer run at once."""

    needed: int


Outcome = Known | New | Refused | Heavy


def read_photo(path: str, *, known: NDArray[np.bytes_], memory: int | None) -> Outcome:
    """Read the file at `path`. `known` holds sorted hashes that need no decoding."""
    try:
        data = read_file(path, memory=memory)
        digest = digest_of(data)
        place = known.searchsorted(digest)
        if known[place : place + 1].tobytes() == digest:
            return Known(digest)
        decoded = decode(data, path, memory=memory)
    except ImageError as error:
        return Refused(str(error), final=not isinstance(error, UnavailableError))
    except NeedsMemoryError as error:
        return Heavy(error.needed)
    return New(digest, len(data), decoded.facts, pack(decoded.picture), preview_of(decoded.picture))


def with_vector(outcome: Outcome, *, vectors: Kind | None) -> Outcome:
    """From the stored picture, so that a vector made later or for a query is the same."""
    if vectors and vectors.make and isinstance(outcome, New):
        return replace(outcome, vector=vectors.make(outcome.picture))
    return outcome
