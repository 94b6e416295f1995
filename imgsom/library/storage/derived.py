"""Whatever is computed from stored pictures: made once, on the workers, and kept."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from imgsom.errors import ExtractorError, LibraryError
from imgsom.features import Extractor, Floats, checked_extract, checked_extract_batch, get_extractor
from imgsom.images import unpack
from imgsom.library.storage.blobs import PICTURES
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import Ids
from imgsom.library.workers.pool import Executor, Lost, run_batches

_BATCH = 32
_COMMIT_EVERY = 512
_WORTH_A_WORKER = 100


def store_name(extractor: Extractor, version: int | None = None) -> str:
    return f"vectors-{extractor.name}-{extractor.version if version is None else version}"


def runs(contents: Ids, length: int) -> Iterator[Ids]:
    return (contents[start : start + length] for start in range(0, len(contents), length))


def packed_pictures(context: Context, contents: Ids | list[int]) -> list[bytes]:
    """The stored JPEGs of `contents`, in that order."""
    pictures = context.storage.store(PICTURES).get(contents)
    found = [picture for picture in pictures if picture is not None]
    if len(found) < len(pictures):
        raise LibraryError(f"stored pictures are gone from the library {context.storage.folder}")
    return found


def derive(
    context: Context,
    name: str,
    function: Callable[[bytes], bytes],
    contents: Ids,
    stage: str,
    executor: Executor | None = None,
) -> None:
    """Fill the store `name` with `function` of each content's stored JPEG, where it lacks it.

    `function` runs in workers, so it must be importable or a `partial` of one that is.
    """
    lacking = context.storage.store(name).lacking(contents)
    batches = (packed_pictures(context, run) for run in runs(lacking, _BATCH))
    if len(lacking) < _WORTH_A_WORKER:
        results = (function(packed) for batch in batches for packed in batch)
        _keep(context, name, lacking, results, stage)
        return
    with context.executor() as local:
        _keep(context, name, lacking, run_batches(executor or local, function, batches), stage)


def ensure_vectors(
    context: Context, extractor: Extractor, contents: Ids, executor: Executor | None = None
) -> None:
    """Store the raw descriptors that `contents` lack."""
    name, stage = store_name(extractor), f"Describing photos with {extractor.name}"
    if not extractor.batched:
        derive(context, name, partial(_describe, name=extractor.name), contents, stage, executor)
        return
    lacking = context.storage.store(name).lacking(contents)
    batches = (list(map(unpack, packed_pictures(context, run))) for run in runs(lacking, _BATCH))
    rows = (row.tobytes() for batch in batches for row in checked_extract_batch(extractor, batch))
    _keep(context, name, lacking, rows, stage, every=_BATCH)


def raw_vectors(context: Context, extractor: Extractor, contents: Ids) -> Floats:
    """(n, d): the stored raw descriptors of one or more `contents`, in that order."""
    rows = [row or b"" for row in context.storage.store(store_name(extractor)).get(contents)]
    if not all(rows):
        raise LibraryError(f"stored vectors are gone from the library {context.storage.folder}")
    if len(set(map(len, rows))) > 1:
        raise uneven_lengths(extractor)
    return np.frombuffer(bytearray().join(rows), np.float32).reshape(len(rows), -1)


def uneven_lengths(extractor: Extractor) -> ExtractorError:
    return ExtractorError(
        f"the extractor {extractor.name!r} gives vectors of different lengths;"
        " if it was changed, raise its version"
    )


def _describe(packed: bytes, *, name: str) -> bytes:
    return checked_extract(get_extractor(name), unpack(packed)).tobytes()


def _keep(
    context: Context,
    name: str,
    contents: Ids,
    results: Iterator[bytes | Lost],
    stage: str,
    every: int = _COMMIT_EVERY,
) -> None:
    store, waiting = context.storage.store(name), []
    for done, (content, result) in enumerate(zip(contents.tolist(), results, strict=True), 1):
        if isinstance(result, Lost):
            raise LibraryError(f"{stage}: a worker {result.reason}")
        waiting.append((content, result))
        context.progress(stage, done, len(contents))
        if len(waiting) == every or done == len(contents):
            store.put(waiting)
            waiting.clear()
