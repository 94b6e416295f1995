"""The methods of `Library` for finding duplicates and outliers, sampling and exporting."""

from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from imgsom.errors import InputError, NotFoundError
from imgsom.library.core import Folder, LibraryCore, extractor_named
from imgsom.library.datasets import export
from imgsom.library.datasets import sampling as curation
from imgsom.library.datasets.export import Exported
from imgsom.library.datasets.sampling import Outlier, Pick
from imgsom.library.duplicates import decisions
from imgsom.library.duplicates.groups import Review, Status, find_leaks, find_reviews
from imgsom.library.duplicates.redundant import Redundant, find_redundant
from imgsom.library.maps.photo_map import PhotoMap
from imgsom.library.results import Group, Photo
from imgsom.library.storage.database import Ids
from imgsom.library.storage.derived import raw_vectors


class Curating(LibraryCore):
    """See `Library`."""

    # Duplicates

    def duplicates(self, *, between: tuple[Folder, Folder] | None = None) -> list[Group]:
        """Groups of `identical` files and of edited copies, less those that were dismissed.

        The first path of a group is the one to keep. With `between`, only the groups that have
        files in both folders, and only those files. No original is read.
        """
        if between is not None:
            return find_leaks(self.context, *between)
        return [
            Group(review.kind, [member.photo.path for member in review.members])
            for review in self.reviews()
            if review.status != "dismissed"
        ]

    def reviews(self, suggested: list[Review] | None = None) -> list[Review]:
        """Every group, with its files' details and what the user decided.

        A caller who asks often may keep `suggested_reviews()` while the library is unchanged.
        """
        found = self.suggested_reviews() if suggested is None else suggested
        return decisions.decided(self.context.catalogue.database, found)

    def suggested_reviews(self) -> list[Review]:
        return find_reviews(self.context)

    def decide(self, review: Review, status: Status, *, keep: int | None = None) -> None:
        """Confirm, dismiss or reopen a group. `keep` is a photo's id; by default the first's."""
        if status not in ("open", "confirmed", "dismissed"):
            raise InputError(f"a group is open, confirmed or dismissed, not {status!r}")
        keepers = [member for member in review.members if keep in (None, member.photo.id)]
        if not keepers:
            raise NotFoundError(f"photo {keep} is not in this group")
        if (
            status == "confirmed"
            and not keepers[0].is_original
            and any(m.is_original for m in review.members)
        ):
            raise InputError("a link or an upload cannot be kept in place of a folder's original")
        decisions.record(self.context.catalogue.database, review.keeping(keepers[0], status))

    def redundant(self, *, accept: Literal["identical"] | None = None) -> Redundant:
        """The spare files of the groups that were confirmed.

        `accept="identical"` takes the suggested keeper for undecided identical files too. Each
        listed file, and the file that its group keeps, is read and hashed again now.
        """
        if accept not in (None, "identical"):
            raise InputError(f"only 'identical' groups can be accepted unseen, not {accept!r}")
        with_copies = decisions.any_confirmed(self.context.catalogue.database)
        reviews = self.reviews(find_reviews(self.context, with_copies=with_copies))
        return find_redundant(self.context, reviews, accept)

    # Data sets

    def outliers(self, n: int = 20, extractor: str | None = None) -> list[Outlier]:
        """The `n` pictures that differ most from those around them on the map, the worst first."""
        photo_map = self.map(extractor)
        count = _count(n, photo_map)
        raw = partial(raw_vectors, self.context, extractor_named(extractor))
        distances = curation.misfits(photo_map, raw)
        rows = np.argsort(-distances, kind="stable")[:count]
        contents = photo_map.column("contents")[rows]
        distance_of = dict(zip(contents.tolist(), distances[rows].tolist(), strict=True))
        return [
            Outlier(photo.id, photo.path, cell, distance_of[photo.content])
            for photo, cell in self._placed(photo_map, contents)
        ]

    def sample(self, n: int, extractor: str | None = None) -> list[Pick]:
        """`n` different pictures spread over the map, or all if there are fewer."""
        photo_map = self.map(extractor)
        contents = curation.diverse(photo_map, _count(n, photo_map))
        return [
            Pick(photo.id, photo.path, cell) for photo, cell in self._placed(photo_map, contents)
        ]

    def export(
        self,
        table: Folder | None = None,
        *,
        vectors: Folder | None = None,
        copy_to: Folder | None = None,
        link_to: Folder | None = None,
        extractor: str | None = None,
    ) -> Exported:
        """Each photo's cell, region and mosaic place. Nothing that exists is overwritten.

        table: a new .csv or .json file.
        vectors: a new .npy file, float32 (photos, d), in the order of the table.
        copy_to, link_to: a folder that gets a new subfolder for each region, filled with copies
            or with symbolic links.
        """
        if copy_to is not None and link_to is not None:
            raise InputError("either copy the photos or link to them, not both")
        table_file, vector_file, folder = (
            None if target is None else Path(target).expanduser()
            for target in (table, vectors, link_to if copy_to is None else copy_to)
        )
        export.check_targets(self.context, table_file, vector_file, folder)
        photo_map = self.map(extractor)
        places, contents = export.find_places(self.context, photo_map, self.mosaic(photo_map))
        if table_file:
            export.save_table(places, table_file)
        if vector_file:
            export.save_vectors(photo_map, contents, vector_file)
        skipped = (
            export.sort_into(self.context, places, folder, link=copy_to is None) if folder else []
        )
        return Exported(places, skipped)

    def _placed(self, photo_map: PhotoMap, contents: Ids) -> list[tuple[Photo, int]]:
        photos = self.photos_showing(contents)
        cells = photo_map.cells_of(np.array([photo.content for photo in photos], np.int64))
        return list(zip(photos, cells.tolist(), strict=True))


def _count(n: int, photo_map: PhotoMap) -> int:
    if n < 1:
        raise InputError(f"the number of photos must be 1 or more, not {n}")
    return min(n, len(photo_map))
