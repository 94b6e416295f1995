"""Calls into an extractor, checked on the way in and out, since it may be anybody's plug-in."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from imgsom.errors import ExtractorError, ImgsomError, InputError
from imgsom.features.base import Extractor, Floats, Learned, Picture


def checked_extract(extractor: Extractor, picture: Picture) -> Floats:
    """The raw descriptor of one picture, as finite float32 (d,)."""
    picture = _checked_picture(picture)
    with _blaming(extractor, "extract"):
        return _finite(extractor.extract(picture), rows=None)


def checked_extract_batch(extractor: Extractor, pictures: Sequence[Picture]) -> Floats:
    """The raw descriptors of one or more pictures, as finite float32 (n, d)."""
    pictures = [_checked_picture(picture) for picture in pictures]
    with _blaming(extractor, "extract_batch"):
        return _finite(extractor.extract_batch(pictures), rows=len(pictures))


def checked_learn(extractor: Extractor, raw: Floats) -> dict[str, np.ndarray]:
    """What the extractor learns from `raw`, as named arrays that can be saved without pickle."""
    with _blaming(extractor, "learn"):
        learned = {name: np.asarray(array) for name, array in extractor.learn(raw).items()}
        for name, array in learned.items():
            if not isinstance(name, str) or array.dtype.kind not in "biuf":
                raise ValueError(f"{name!r} must be a text key with an array of numbers")
        return learned


def checked_project(extractor: Extractor, raw: Floats, learned: Learned) -> Floats:
    """The vectors to search, as finite float32 (n, m)."""
    with _blaming(extractor, "project"):
        return _finite(extractor.project(raw, learned), rows=len(raw))


@contextmanager
def _blaming(extractor: Extractor, method: str) -> Iterator[None]:
    try:
        yield
    except (ImgsomError, MemoryError):
        raise
    except Exception as error:
        raise ExtractorError(
            f"the extractor {extractor.name!r} failed in {method}(): "
            f"{error or type(error).__name__}"
        ) from error


def _checked_picture(picture: object) -> Picture:
    wanted = "a picture must be a uint8 array of shape (height, width, 3), as load_image returns"
    if not isinstance(picture, np.ndarray):
        raise InputError(f"{wanted}, not {type(picture).__name__}")
    if picture.dtype != np.uint8 or picture.ndim != 3 or picture.shape[2] != 3 or not picture.size:
        raise InputError(f"{wanted}, not {picture.dtype} of shape {picture.shape}")
    return np.ascontiguousarray(picture)


def _finite(result: object, *, rows: int | None) -> Floats:
    """`result` as one vector, or as `rows` of them."""
    with np.errstate(over="ignore"):
        array = np.asarray(result, dtype=np.float32)
    leading = () if rows is None else (rows,)
    if array.ndim == 0 or array.shape[:-1] != leading or array.shape[-1] == 0:
        wanted = "(d,)" if rows is None else f"({rows}, d)"
        raise ValueError(f"it returned shape {array.shape}, not {wanted}")
    if not np.isfinite(array).all():
        raise ValueError("it returned NaN or infinity")
    return np.ascontiguousarray(array)
