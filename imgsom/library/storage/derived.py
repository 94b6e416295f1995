"""The registry of derived data: it builds, versions, checks and deletes every kind."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from imgsom import copies
from imgsom.errors import ExtractorError, ImageError, LibraryError, NotFoundError
from imgsom.features import Extractor, Floats
from imgsom.images import read_file, render
from imgsom.library.results import Damage, Progress
from imgsom.library.storage.blobs import Store
from imgsom.library.storage.catalogue import Catalogue
from imgsom.library.storage.database import NO_IDS, Ids, distinct, runs
from imgsom.library.storage.kinds import (
    COMPARISONS,
    KEYPOINTS,
    PAIR_BASE,
    PICTURES,
    PREVIEWS,
    Kind,
    vectors_of,
)
from imgsom.library.storage.layout import Storage, file_name
from imgsom.library.storage.originals import digest_of, is_on_disk
from imgsom.library.workers.pool import Executor, Lost, run_batches
from imgsom.library.workers.pools import Pools

_HASHES = Kind("hashes")
"""What each content id meant when data was stored under it, and the catalogue's token at key 0."""
NONE, COARSE, FINAL = range(3)
_BATCH = 32
_MODEL_TIMEOUT_FACTOR = 90  # a worker may have to fetch the model, or wait for idle time
_ORIGINALS_AT_ONCE = 4
_COMMIT_EVERY = 512
_WORTH_A_WORKER = 100
_COMPARED_AT_ONCE = 50_000


class Derived:
    """Whatever is lacking or damaged is made when it is asked for, from originals if need be."""

    def __init__(
        self, storage: Storage, catalogue: Catalogue, pools: Pools, progress: Progress
    ) -> None:
        self._storage = storage
        self._catalogue = catalogue
        self._pools = pools
        self._progress = progress
        self._stores: dict[str, Store] = {}
        self._guard = threading.Lock()

    def store(self, kind: Kind) -> Store:
        return self._store(kind.name)

    def close(self) -> None:
        for store in list(self._stores.values()):
            store.database.close()

    # Building

    def get(self, kind: Kind, contents: Ids) -> list[bytes | None]:
        """In that order. None only for a forgotten photo, or an offline one whose data is lost."""
        found = self.store(kind).get(contents)
        if None in found:
            lacking = np.flatnonzero([data is None for data in found])
            self._build(kind, distinct(contents[lacking]), None, self._progress, or_hold=True)
            found = self.store(kind).get(contents)
        return found

    def table(self, kind: Kind, contents: Ids) -> NDArray[np.uint8]:
        """(n, bytes) for one or more contents. A black picture stands in where `get` gives None."""
        rows = self.get(kind, contents)
        stand_in = kind.of_black() if None in rows else b""
        whole = [row or stand_in for row in rows]
        if len(set(map(len, whole))) > 1:
            raise uneven_lengths(kind.family.removeprefix("vectors-"))
        joined = bytearray().join(whole)
        return np.frombuffer(joined, np.uint8).reshape(len(rows), -1)

    def picture(self, content: int) -> bytes:
        [packed] = self.get(PICTURES, np.array([content]))
        if packed is None:
            raise NotFoundError("the library lacks this picture, and its original is out of reach")
        return packed

    def vectors(self, extractor: Extractor, contents: Ids) -> Floats:
        """(n, d): the raw descriptors of one or more `contents`, as `table` gives them."""
        return self.table(vectors_of(extractor), contents).view(np.float32)

    def vectors_so_far(
        self, extractor: Extractor, contents: Ids
    ) -> list[tuple[int, Floats | None]]:
        """For each, how good a vector is stored, from NONE to FINAL, and that. Makes none."""
        found = [(FINAL, row) for row in self.store(vectors_of(extractor)).get(contents)]
        if extractor.coarse and (lacking := [at for at, (_, row) in enumerate(found) if not row]):
            rough = self.store(vectors_of(extractor.coarse)).get(contents[lacking])
            for place, row in zip(lacking, rough, strict=True):
                found[place] = COARSE, row
        return [
            (grade, np.frombuffer(row, np.float32)) if row else (NONE, None) for grade, row in found
        ]

    def keypoints(self, contents: Ids) -> copies.Keypoints:
        """Likewise, a record for each."""
        return self.table(KEYPOINTS, contents).view(copies.KEYPOINTS).ravel()

    def ensure(
        self,
        kind: Kind,
        contents: Ids,
        executor: Executor | None = None,
        *,
        or_hold: bool = True,
        progress: Progress | None = None,
    ) -> Ids:
        """Make what `contents` lack, and return those for which that is impossible.

        Without `or_hold`, a full disk is an error, not a reason to keep the data in memory.
        """
        lacking = self.store(kind).lacking(contents)
        return self._build(kind, lacking, executor, progress or self._progress, or_hold=or_hold)

    def add(
        self, hashes: Mapping[int, bytes], made: Mapping[Kind, Mapping[int, bytes]], token: bytes
    ) -> None:
        """Store what was made of new contents, before the catalogue commits them and `token`."""
        self.store(_HASHES).put({0: token, **hashes}.items())

        def keep(kind: Kind) -> None:
            self.keep(kind, made[kind], or_hold=False)
            if 1 in hashes:  # a new library, so nothing older can be lacking
                self.store(kind).mark(is_complete=True)

        # Each store is a file of its own, so their writes and their waits for the disk can overlap.
        with ThreadPoolExecutor() as threads:
            list(threads.map(keep, made))

    def keep(self, kind: Kind, items: Mapping[int, bytes], *, or_hold: bool = True) -> None:
        self._delete_other_versions(kind)
        self.store(kind).put(items.items(), or_hold=or_hold)

    def _build(
        self,
        kind: Kind,
        contents: Ids,
        executor: Executor | None,
        progress: Progress,
        *,
        or_hold: bool,
    ) -> Ids:
        if not len(contents) or not (kind.make or kind.make_batch or kind == PICTURES):
            return contents
        built = [NO_IDS]
        with self._pools.executor() as local:
            made = self._made(kind, contents, executor or local, progress)
            while batch := dict(islice(made, _BATCH if kind.make_batch else _COMMIT_EVERY)):
                self.keep(kind, batch, or_hold=or_hold)
                built.append(ids := np.fromiter(batch, np.int64))
                # Forgotten while we worked: `reconcile` may have passed this store already.
                if len(gone := np.setdiff1d(ids, self._catalogue.known_among(ids))):
                    self.store(kind).erase(gone)
                    self.store(kind).database.empty_log()
        return np.setdiff1d(contents, np.concatenate(built))

    def _made(
        self, kind: Kind, contents: Ids, executor: Executor, progress: Progress
    ) -> Iterator[tuple[int, bytes]]:
        asked: deque[int] = deque()

        def batches(source: Callable[[Ids], list[Any]], size: int) -> Iterator[list[Any]]:
            for run in runs(contents, size):
                inputs = dict(zip(run.tolist(), source(run), strict=True))
                asked.extend(content for content, data in inputs.items() if data)
                if batch := list(filter(None, inputs.values())):
                    yield batch

        pictures = batches(partial(self.get, PICTURES), _BATCH)
        results: Iterator[bytes | Lost | None]
        if kind == PICTURES:
            # Always in workers, since a decoder may crash.
            results = run_batches(
                executor, _read_again, batches(self._originals, _ORIGINALS_AT_ONCE)
            )
        elif kind.make_batch and kind.travels and executor.takes_models:
            batched = ([batch] for batch in pictures)
            made = run_batches(
                executor, kind.make_batch, batched, timeout_factor=_MODEL_TIMEOUT_FACTOR
            )
            results = chain.from_iterable([one] if isinstance(one, Lost) else one for one in made)
        elif kind.make_batch:
            results = chain.from_iterable(map(kind.make_batch, pictures))
        elif kind.make and len(contents) >= _WORTH_A_WORKER:
            results = run_batches(executor, kind.make, pictures)
        elif kind.make and kind == KEYPOINTS:
            results = self._pools.share_query(kind.make, list(chain.from_iterable(pictures)))
        else:
            assert kind.make
            results = map(kind.make, chain.from_iterable(pictures))
        for done, result in enumerate(results, 1):
            content = asked.popleft()
            if isinstance(result, bytes):
                yield content, result
            elif isinstance(result, Lost) and kind != PICTURES:
                raise LibraryError(f"{kind.stage}: a worker {result.reason}")
            progress(kind.stage, done, len(contents))

    def _originals(self, contents: Ids) -> list[tuple[list[str], bytes] | None]:
        """For each, the files on disk that should have its bytes, and their hash."""
        showing, hashes = self._catalogue.photos_showing(contents), self._catalogue.hashes(contents)
        found = []
        for content, digest in zip(contents.tolist(), hashes, strict=True):
            paths = [photo.path for photo in showing.get(content, ()) if is_on_disk(photo.path)]
            found.append((paths, digest) if paths and digest else None)
        return found

    # Deleting

    def is_reconciled(self) -> bool:
        if self.store(_HASHES).get([0]) == [self._catalogue.token()]:
            return True
        return not self._on_disk() and not self._catalogue.count()

    def reconcile(self) -> None:
        """Erase whatever is stored under an id that the catalogue lacks, or gives another meaning.

        That follows forgetting, a killed run and a restored catalogue. The caller holds INDEX_LOCK.
        """
        if self.is_reconciled():
            return
        hashes, known = self.store(_HASHES), self._catalogue.all_contents()
        others = [store for store in self._on_disk() if store is not hashes]
        pairs = self.store(COMPARISONS)
        listed = [hashes] if hashes.is_complete else [s for s in self._on_disk() if s is not pairs]
        stale = np.setdiff1d(np.concatenate([NO_IDS, *(store.keys() for store in listed)]), known)
        self._catalogue.retire_ids(int(stale.max(initial=0)))
        unrecorded: dict[int, bytes] = {}
        for run in runs(known, _COMPARED_AT_ONCE):
            both = zip(run.tolist(), hashes.get(run), self._catalogue.hashes(run), strict=True)
            differing = [(id, then, now) for id, then, now in both if now and then != now]
            unrecorded.update((id, now) for id, _, now in differing)
            stale = np.append(stale, np.array([id for id, then, _ in differing if then], np.int64))
        for store in others:
            keys = stale
            if store is pairs:  # key 0, which holds the groups, always goes
                keys = store.keys()
                keys = keys[~np.isin(np.divmod(keys, PAIR_BASE), np.setdiff1d(known, stale)).all(0)]
            store.erase(keys)
            if unrecorded:
                store.mark(is_complete=False)
        hashes.erase(stale[stale > 0])
        hashes.put([*unrecorded.items(), (0, self._catalogue.token())])
        hashes.mark(is_complete=True)

    def erase_forgotten(self) -> None:
        """`reconcile`, leaving no trace in any store."""
        self.reconcile()
        kept = len(self._catalogue.all_contents())
        for store in self._on_disk():
            store.compact(kept)
        for unfinished in self._storage.stores.glob("*.next*"):
            unfinished.unlink()

    def _delete_other_versions(self, kind: Kind) -> None:
        if kind.version is None or self.store(kind).database.path.exists():
            return
        for store in self._on_disk():
            family, _, version = unquote(store.database.path.stem).rpartition("-")
            if family == kind.family and version.isdigit() and store is not self.store(kind):
                with suppress(OSError):
                    store.delete()

    # Checking

    def mend_unreadable(self) -> None:
        """Also the stores that nothing has asked for lately. It reads a page or two of each."""
        for store in self._on_disk():
            store.get([0])

    def refill(self, kind: Kind, executor: Executor | None) -> bool:
        """Make again what a lost or mended store lacks. False if it was known to lack nothing."""
        if self.store(kind).is_complete or not len(live := self._catalogue.live_contents()):
            return False
        lost = self.ensure(kind, live, executor, or_hold=False)
        self.store(kind).mark(is_complete=not len(lost))
        return True

    def check(self, needed: list[Kind], *, repair: bool) -> list[Damage]:
        """Verify every store, and that pictures, previews and the `needed` kinds lack nothing."""
        problems = {}
        for done, store in enumerate(stores := self._on_disk()):
            self._progress("Checking stored data", done, len(stores))
            if problem := store.problem():
                problems[store] = problem
                if repair:
                    store.mend()
        live, unrepaired = self._catalogue.live_contents(), set()
        for kind in (PICTURES, PREVIEWS, *needed):
            store = self.store(kind)
            if (repair or store not in problems) and len(lacking := store.lacking(live)):
                problems.setdefault(store, f"it lacks {len(lacking):,} of {len(live):,} entries")
                if repair and len(lost := self.ensure(kind, lacking, or_hold=False)):
                    problems[store] += f"; the originals of {len(lost):,} are out of reach"
                    unrepaired.add(store)
        return [
            Damage(str(store.database.path), problem, repair and store not in unrepaired)
            for store, problem in problems.items()
        ]

    def _store(self, name: str) -> Store:
        with self._guard:
            if name not in self._stores:
                path = self._storage.stores / f"{file_name(name)}.sqlite"
                self._stores[name] = Store(self._storage, path)
            return self._stores[name]

    def _on_disk(self) -> list[Store]:
        paths = sorted(self._storage.stores.glob("*.sqlite"))
        return [self._store(unquote(path.stem)) for path in paths]


def uneven_lengths(extractor: str) -> ExtractorError:
    return ExtractorError(
        f"the extractor {extractor!r} gives vectors of different lengths;"
        " if it was changed, raise its version"
    )


def _read_again(original: tuple[list[str], bytes]) -> bytes | None:
    paths, digest = original
    for path in paths:
        with suppress(ImageError):
            if digest_of(data := read_file(path)) == digest:
                return render((data, path))
    return None
