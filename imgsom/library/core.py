"""The methods of `Library` that add photos, search them and look after the folder."""

import os
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np

from imgsom.errors import ImageError, NotFoundError
from imgsom.features import DEFAULT_EXTRACTOR, Extractor, get_extractor
from imgsom.images import render
from imgsom.library.filters import Filter
from imgsom.library.indexing import prune as forgetting
from imgsom.library.indexing import uploads
from imgsom.library.indexing.run import choose_roots, index_roots, root_path
from imgsom.library.maps.mosaic import mosaic_of
from imgsom.library.maps.photo_map import PhotoMap
from imgsom.library.maps.publish import INDEX_LOCK, Atlas, no_photos
from imgsom.library.results import (
    Cell,
    Forgettable,
    IndexReport,
    Info,
    MapInfo,
    Match,
    Photo,
    Progress,
    Root,
    no_progress,
)
from imgsom.library.search import query as queries
from imgsom.library.search.query import Query, Source
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import Ids
from imgsom.library.storage.derived import packed_pictures
from imgsom.library.storage.layout import BusyError, Storage
from imgsom.library.storage.schema import MISSING, OFFLINE

Folder = str | os.PathLike[str]


class LibraryCore:
    """See `Library`."""

    def __init__(
        self,
        folder: Folder,
        *,
        workers: int | None = None,
        progress: Progress = no_progress,
        isolated: bool = False,
    ) -> None:
        self.context = Context(Storage(folder), progress, workers, isolates_queries=isolated)
        self.folder: Path = self.context.storage.folder
        self._atlas = Atlas(self.context)
        self._looking = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.context.close()

    def __len__(self) -> int:
        """Searchable photos, those that are offline included."""
        return self.context.catalogue.count()

    # Adding photos

    def index(
        self,
        folders: Folder | Iterable[Folder] = (),
        *,
        extractor: str | None = None,
        exclude: Sequence[str] | None = None,
        follow_links: bool | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
    ) -> IndexReport:
        """Add folders, or with none rescan the known ones, and bring every map up to date.

        `exclude` and `follow_links` replace the settings of these folders and are remembered.
        `scheduler` is the address of a Dask cluster whose workers see the same paths.
        """
        chosen = extractor_named(extractor)
        listed = [folders] if isinstance(folders, str | os.PathLike) else list(folders)
        patterns = [exclude] if isinstance(exclude, str) else exclude
        with self.context.lock(INDEX_LOCK):
            roots = choose_roots(self.context, listed, patterns, follow_links)
            uploads.clear_abandoned(self.context.storage)
            with self.context.executor(workers, scheduler) as executor:
                report = index_roots(self.context, roots, chosen, executor)
                self._atlas.update_all(chosen, executor)
        return report

    def save_upload(self, name: str, stream: BinaryIO) -> str | None:
        """Keep a file under the relative path `name`; `index_uploads` then makes it searchable.

        Returns its path once it is safely on disk, or None for a file that is no photo by its
        name. Raises InputError for a name or size over the limits.
        """
        return uploads.save_upload(self.context.storage, name, stream)

    def index_uploads(self) -> IndexReport:
        return self.index(self.context.storage.uploads)

    def refresh(self, extractor: str | None = None) -> None:
        """During a long index, put what has been read so far on the map. Never waits."""
        with suppress(BusyError):
            self._atlas.update(extractor_named(extractor), wait=False)

    def is_indexing(self) -> bool:
        """Whether any thread or process is changing this library's photos."""
        # Looking takes the lock for a moment, which another thread must not mistake for work.
        with self._looking, suppress(BusyError), self.context.lock(INDEX_LOCK, wait=False):
            return False
        return True

    # Searching

    def similar(
        self,
        path: Source,
        k: int = 10,
        extractor: str | None = None,
        rings: int | None = None,
        exact: bool = False,
        *,
        where: Filter | None = None,
    ) -> list[Match]:
        """The `k` photos most like a picture, the nearest first.

        `path` may also be a photo's id, an open file or a picture. The query's own file is left
        out, and a file with the same bytes comes first. `rings` keeps to the query's cell and
        that many rings around it; `exact` scans everything.
        """
        queries.check_request(k, rings, exact)
        chosen = extractor_named(extractor)
        query = self.query(path)
        photo_map = self._atlas.get(chosen)
        if photo_map is None:
            return []
        vector = query.vector(self.context, chosen, photo_map)
        return queries.find_matches(
            self.context, photo_map, vector, query, k, rings=rings, exact=exact, where=where
        )

    def query(self, source: Source) -> Query:
        """Read what `similar` would search for."""
        return queries.read_query(self.context, source)

    # Maps

    def map(self, extractor: str | None = None) -> PhotoMap:
        """The current map, built on first use. Raises InputError while there are no photos."""
        photo_map = self._atlas.get(extractor_named(extractor))
        if photo_map is None:
            raise no_photos()
        return photo_map

    def mapped(self) -> list[str]:
        """The extractors that have a map."""
        return self._atlas.names()

    def train(
        self, extractor: str | None = None, *, scheduler: str | None = None, **options: Any
    ) -> PhotoMap:
        """Train a map afresh with these `SOM` options. Later retraining keeps its grid."""
        chosen = extractor_named(extractor)
        if scheduler is None:
            return self._atlas.train(chosen, options, None)
        with self.context.executor(scheduler=scheduler) as cluster:
            return self._atlas.train(chosen, options, cluster)

    def mosaic(self, photo_map: PhotoMap) -> Ids:
        """(rows, columns): a slot for each content on the map, and -1 in the spare ones."""
        return mosaic_of(self.context, photo_map)

    def cells(self, photo_map: PhotoMap) -> list[Cell]:
        """Every cell with its count and its most typical photo, by flat id."""
        typical = photo_map.most_typical()
        showing = self.context.catalogue.photos_showing(typical)
        counts = zip(photo_map.counts.tolist(), typical.tolist(), strict=True)
        return [
            Cell(cell, count, showing[content][0] if content in showing else None)
            for cell, (count, content) in enumerate(counts)
        ]

    def cell(
        self, photo_map: PhotoMap, cell: int, *, offset: int = 0, limit: int | None = None
    ) -> list[Photo]:
        """One photo for each picture in a cell, the most typical first."""
        if not 0 <= cell < photo_map.grid.size:
            raise NotFoundError(f"the map has no cell {cell}")
        return self.photos_showing(photo_map.members(cell)[offset:][:limit])

    # Photos

    def photo(self, id: int) -> Photo:
        return queries.find_photo(self.context, id)

    def photos_showing(self, contents: Ids) -> list[Photo]:
        """One photo for each of `contents` that has any, in that order."""
        showing = self.context.catalogue.photos_showing(contents)
        return [showing[content][0] for content in contents.tolist() if content in showing]

    def thumbnail(self, photo: Photo) -> bytes:
        """The stored picture: a JPEG with no side over 256 pixels."""
        return packed_pictures(self.context, np.array([photo.content]))[0]

    def view(self, photo: Photo, longest: int = 2048) -> bytes | None:
        """The original as an sRGB JPEG that any browser shows; None if it is out of reach."""
        with suppress(ImageError):
            return self.context.isolated(partial(render, longest=longest), photo.path)
        return None

    # Housekeeping

    def revision(self) -> int:
        """A number that rises whenever the searchable photos change."""
        return self.context.catalogue.revision()

    def skipped(self) -> list[tuple[str, str]]:
        """Path and reason of every picture that could not be indexed."""
        return self.context.catalogue.skipped()

    def info(self) -> Info:
        catalogue = self.context.catalogue
        roots = [
            Root(
                os.fsdecode(root.path),
                catalogue.count(root.path),
                root.offline,
                list(root.exclude),
                root.follow_links,
            )
            for root in catalogue.roots()
        ]
        maps = [
            MapInfo(
                one.extractor, one.grid.shape, one.grid.topology, one.weights.shape[1], len(one)
            )
            for one in map(self._atlas.published, self._atlas.names())
            if one is not None
        ]
        return Info(
            folder=os.fspath(self.folder),
            photos=len(self),
            uploads=catalogue.count(catalogue.uploads),
            offline=catalogue.count_in(OFFLINE),
            missing=catalogue.count_in(MISSING),
            skipped=catalogue.database.value("SELECT count(*) FROM skipped"),
            roots=roots,
            maps=maps,
        )

    def forgettable(self) -> Forgettable:
        """What `prune` would forget, as of the last `index`."""
        return forgetting.forgettable(self.context.catalogue)

    def prune(self) -> Forgettable:
        """Forget the files that the last `index` found missing. Offline photos stay."""
        with self.context.lock(INDEX_LOCK):
            self._atlas.update_all(None)
            return forgetting.prune(self.context)

    def remove(self, root: Folder) -> int:
        """Drop a folder from the library, not from the disk. Returns how many photos went."""
        with self.context.lock(INDEX_LOCK):
            removed = forgetting.remove_root(self.context, root_path(root))
            self._atlas.update_all(None)
        return removed

    def delete_upload(self, id: int) -> None:
        """Delete an uploaded file for good. Any other photo is refused."""
        with self.context.lock(INDEX_LOCK):
            forgetting.delete_upload(self.context, self.photo(id))
            self._atlas.update_all(None)


def extractor_named(name: str | None) -> Extractor:
    return get_extractor(DEFAULT_EXTRACTOR if name is None else name)
