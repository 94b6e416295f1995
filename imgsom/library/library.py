"""`Library`: the one interface that Python callers, the CLI and the server share.

It is only the door: each method says what it does, and hands over to the module that does it.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Literal, Self, TypeVar

from imgsom.errors import ImageError, InputError
from imgsom.features import Extractor, Floats
from imgsom.images import Picture, render
from imgsom.library import overview
from imgsom.library.changes import Changes
from imgsom.library.datasets import (
    audit,
    colouring,
    copying,
    export,
    labelling,
    sampling,
    splitting,
)
from imgsom.library.datasets.findings import Audit, Finding, LabelSummary
from imgsom.library.duplicates import decisions, groups, scenes, series, set_aside, verdicts
from imgsom.library.duplicates.decisions import Plan
from imgsom.library.duplicates.folders import find_leaks, find_overlaps
from imgsom.library.duplicates.redundant import Redundant, find_redundant
from imgsom.library.duplicates.review import Kind, Review, Status, undismissed
from imgsom.library.filters import Filter
from imgsom.library.indexing import prune, roots, uploads
from imgsom.library.indexing.roots import Folder
from imgsom.library.indexing.run import Choose
from imgsom.library.maps.drawing import BACKGROUND, draw_slots
from imgsom.library.maps.mosaic import mosaic_of, stand_in_for_mosaic
from imgsom.library.maps.names import MapName, map_names
from imgsom.library.maps.photo_map import PhotoMap
from imgsom.library.maps.publish import Maps, no_photos
from imgsom.library.results import (
    SAME_SCENE,
    Aside,
    Damage,
    Described,
    Forgettable,
    Group,
    IndexReport,
    Info,
    Moved,
    OfflineFolder,
    Overlap,
    Photo,
    Progress,
    Received,
    Removal,
    no_progress,
)
from imgsom.library.search import added, inputs
from imgsom.library.search.balance import has_parts
from imgsom.library.search.colour_sketch import ByColours
from imgsom.library.search.describing import Describer
from imgsom.library.search.inputs import Canvas, Colour, Region
from imgsom.library.search.notebook import Matches, Shown
from imgsom.library.search.picture import Measure
from imgsom.library.search.query import Named, Query, Source, ids_of, photo_named
from imgsom.library.search.ranking import Ask
from imgsom.library.search.searcher import Asking, Marks, Searcher
from imgsom.library.storage import annotations, flags, labels
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import Ids
from imgsom.library.storage.extractors import Chosen
from imgsom.library.storage.originals import is_in_reach, listed
from imgsom.library.storage.photo_query import Passing
from imgsom.library.storage.schema import LABEL, SPLIT
from imgsom.library.workers.pools import Pools

Result = TypeVar("Result")
Several = Named | Iterable[Named]


class Library:
    """A folder that holds what imgsom knows of a collection.

    workers: processes for long jobs; by default one for each core.
    progress: told of each step of long jobs.
    isolated: decode outside pictures in a worker, so that a crash costs that query alone.
    create: make the library if the folder holds none; otherwise that is an error.
    describes: once words are searched for, have `index` describe new photos for that too.
        Without it that is left to `describe`, and naming an extractor downloads no model.

    Threads may share one `Library`, and processes one folder.
    """

    def __init__(
        self,
        folder: Folder,
        *,
        workers: int | None = None,
        progress: Progress = no_progress,
        isolated: bool = False,
        create: bool = True,
        describes: bool = True,
    ) -> None:
        pools = Pools(workers, isolates_queries=isolated)
        self._context = Context(folder, pools, progress, create=create)
        self._catalogue = self._context.catalogue
        self._maps = Maps(self._context)
        self._describer = Describer(self._context, self._maps, may_download=describes)
        self._searcher = Searcher(self._context, self._maps, self._describer)
        self._changes = Changes(self._context, self._maps, self._describer, describes=describes)
        self.progress = progress
        self.background_workers = pools.background_size
        self.folder: Path = self._context.storage.folder
        self.own_folders: list[Path] = self._context.storage.own_folders
        self.uploads: Path = self._context.storage.uploads
        self.incoming: Path = self._context.storage.incoming
        """For files that are still being received."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the workers and let go of every file."""
        self._context.close()
        self._maps.close()

    def __len__(self) -> int:
        """Searchable photos, those that are offline included."""
        return self._catalogue.count()

    # Adding photos

    def index(
        self,
        folders: Folder | Iterable[Folder] = (),
        *,
        extractor: Chosen = None,
        exclude: Sequence[str] | None = None,
        follow_links: bool | None = None,
        download: bool = False,
        workers: int | None = None,
        scheduler: str | None = None,
    ) -> IndexReport:
        """Add folders, or with none rescan the known ones, and bring every map up to date.

        A folder inside a known one is rescanned alone.

        exclude, follow_links: replace the settings of these folders, and are remembered.
        download: also read cloud placeholders, which makes OneDrive or iCloud fetch them.
        scheduler: the address of a Dask cluster whose workers see the same paths.
        """
        return self._changes.index(
            listed(folders),
            self.extractor(extractor),
            exclude=exclude,
            follow_links=follow_links,
            download=download,
            workers=workers,
            scheduler=scheduler,
        )

    def rescan(
        self,
        folders: Iterable[Folder],
        *,
        shallow: Iterable[Folder] = (),
        choose: Choose | None = None,
    ) -> IndexReport:
        """`index` for a watcher: it adds no root, and passes over paths that are in none.

        shallow: folders to rescan without their subfolders.
        choose: picks which of the new and changed files are read this time.
        """
        return self._changes.rescan(listed(folders), listed(shallow), choose)

    def check_folders(self, folders: Iterable[Folder]) -> None:
        """Raise the InputError that `index` would for these folders."""
        roots.plan_index(self._context, listed(folders))

    def receive_upload(self, name: str, stream: BinaryIO) -> Received | None:
        """Keep a file under the relative path `name`; `index_uploads` then makes it searchable.

        Returns once it is safely on disk, or with None for a file that is no photo by its name.
        Raises InputError for a name or size over the limits.
        """
        return uploads.save_upload(self._context.storage, name, stream)

    def save_upload(self, name: str, stream: BinaryIO) -> str | None:
        """`receive_upload`, for a caller who needs only the path."""
        received = self.receive_upload(name, stream)
        return received.path if received else None

    def index_uploads(self, *, more: bool = False) -> IndexReport:
        """`more` says that further uploads are on their way, so that training may wait for them."""
        return self._changes.index([self.uploads], self.extractor(), more=more)

    def refresh(self, extractor: Chosen = None) -> None:
        """During a long index, put what has been read so far on the map. Never waits."""
        self._maps.refresh(self.extractor(extractor))

    def is_indexing(self) -> bool:
        """Whether any thread or process is changing this library's photos."""
        return self._context.storage.is_indexing()

    # Listing photos

    def photos(
        self,
        where: Filter | None = None,
        *,
        order: str = "path",
        offset: int = 0,
        limit: int | None = None,
    ) -> list[Photo]:
        """A page of the photos that pass. `order` is one of ORDERS, or "-" and one to reverse."""
        return self._shown(self.photos_by_id(self._context.query.page(where, order, offset, limit)))

    def photo_ids(self, where: Filter | None = None, *, order: str = "path") -> Ids:
        return self._context.query.ids(where, order)

    def count(self, where: Filter | None = None) -> int:
        return len(self._context.query.passing(where).files) if where else len(self)

    def contents(self, where: Filter | None = None) -> Ids:
        """Of the photos that pass, ascending."""
        return self._context.query.passing(where or Filter()).contents

    def years(self) -> dict[int, int]:
        """How many photos were taken in each."""
        return self._context.query.years()

    def photo(self, id: Named) -> Photo:
        """By its id or its path."""
        return photo_named(self._context, id)

    def photos_by_id(self, ids: Iterable[int] | Ids) -> list[Photo]:
        """In that order, less those that the library does not have."""
        return self._catalogue.photos(ids)

    def paths(self, ids: Ids) -> list[str]:
        """Of `photo_ids`, in that order. Many times quicker than `photos_by_id`."""
        return [path for path, _, _ in self._catalogue.files(ids)]

    def ids_showing(self, contents: Ids, where: Filter | None = None) -> Ids:
        """For each of `contents` in turn, one photo that passes, if any; offline ones come last."""
        return self._context.query.showing(contents, where)

    def photos_showing(self, contents: Ids, where: Filter | None = None) -> list[Photo]:
        return self.photos_by_id(self.ids_showing(contents, where))

    def twins(self, photo: Photo) -> list[Photo]:
        """Every photo with its bytes, itself included."""
        return self._catalogue.photos_showing([photo.content]).get(photo.content, [])

    def reachable(self, photo: Photo) -> Photo | None:
        """The photo or an identical file whose original can be read now, without a download."""
        return copying.reachable(self._context, photo)

    def is_in_reach(self, photo: Photo) -> bool:
        """Likewise, for the photo's own file."""
        return is_in_reach(photo)

    def copy(self, photos: Several, folder: Folder) -> list[tuple[str, str]]:
        """Copy originals into a folder. Returns the path and reason of those out of reach."""
        return copying.copy_photos(self._context, ids_of(self._context, photos), folder)

    # Pictures

    def thumbnail(self, photo: Photo) -> bytes:
        """The stored picture: a JPEG with no side over 256 pixels."""
        return self._context.derived.picture(photo.content)

    def view(self, photo: Photo, longest: int = 2048) -> bytes | None:
        """The original or a twin as an sRGB JPEG that any browser shows; None if out of reach."""
        if (source := self.reachable(photo)) is not None:
            with suppress(ImageError):
                return self._context.pools.isolated(partial(render, longest=longest), source.path)
        return None

    def preview(self, data: bytes, name: str, longest: int = 2048) -> bytes:
        """Likewise for an outside file's bytes. Raises ImageError."""
        return self._context.pools.isolated(partial(render, longest=longest), (data, name))

    def draw(
        self, slots: Ids, side: int, *, background: tuple[int, int, int] = BACKGROUND
    ) -> Picture:
        """(rows, columns) of contents, or EMPTY, as one picture of squares with that side."""
        return draw_slots(self._context.derived, slots, side, background)

    # Tags

    def tag(self, ids: Several, name: str) -> None:
        """Tag photos, given by id or path; a folder stands for all in it. Twins share tags."""
        annotations.tag(self._catalogue.database, ids_of(self._context, ids), name)

    def untag(self, ids: Several | None, name: str) -> None:
        """With None, the tag comes off everything."""
        chosen = None if ids is None else ids_of(self._context, ids)
        annotations.untag(self._catalogue.database, chosen, name)

    def tags(self) -> dict[str, int]:
        """How many photos have each tag, by name."""
        return annotations.tags(self._catalogue.database)

    # Labels

    def set_labels(
        self,
        source: Folder | Mapping[Any, Any] | None,
        *,
        within: Folder | None = None,
        replace: bool = True,
    ) -> LabelSummary:
        """Label indexed photos by a folder's subfolders, by a table, or by {path: label}.

        Corrected labels stand, and a mapping that changes a photo's label corrects it. With None
        the other labels are forgotten.

        within: the folder whose photos a table, or None, is about; by default all.
        replace: also overwrite the labels that a table or a mapping gave.
        """
        named = partial(ids_of, self._context)
        return labelling.set_labels(self._context, source, named, within, replace=replace)

    def correct_labels(self, ids: Several, label: str | int | None) -> None:
        """Give photos a label that no source overwrites. The one that they have is confirmed."""
        said = dict.fromkeys(ids_of(self._context, ids), labelling.label_text(label))
        labels.correct(self._catalogue.database, said)

    def restore_labels(self, ids: Several | None = None) -> None:
        """Take back the corrections of these photos, or of all."""
        labels.restore(
            self._catalogue.database, None if ids is None else ids_of(self._context, ids)
        )

    def labels(self) -> dict[str, int]:
        """How many photos have each label; likewise `splits` and `flags`."""
        return labels.counts(self._catalogue.database, LABEL)

    def splits(self) -> dict[str, int]:
        return labels.counts(self._catalogue.database, SPLIT)

    def flags(self) -> dict[str, int]:
        return flags.counts(self._catalogue.database)

    def categories(self, by: str, folder: str | None = None) -> list[colouring.Category]:
        """The photos of each label, split, folder, year or tag; the largest group first."""
        return colouring.categories(self._context, by, folder)

    # Searching

    def similar(
        self,
        path: Source,
        k: int = 10,
        extractor: Chosen = None,
        rings: int | None = None,
        exact: bool = False,
        *,
        where: Filter | None = None,
    ) -> Matches:
        """The `k` photos most like a picture, the nearest first.

        `path` may also be a photo's id, an open file or a picture. The query's own file is left
        out, and a file with the same bytes comes first. `rings` keeps to the query's cell and
        that many rings around it; `exact` scans everything.
        """
        return self.find(path, k, extractor=extractor, rings=rings, exact=exact, where=where)

    def find(
        self,
        source: Source | None = None,
        k: int = 10,
        *,
        region: Region | None = None,
        more: Marks = (),
        less: Marks = (),
        structure: float | None = None,
        extractor: Chosen = None,
        rings: int | None = None,
        exact: bool = False,
        where: Filter | None = None,
        quick: bool = False,
    ) -> Matches:
        """`similar`, with options that all combine.

        region: left, top, right and bottom of a part of `source`, as fractions from 0 to 1.
        more, less: pictures to come closer to and to keep away from. They are left out of the
            results, and with `more` no `source` is needed.
        structure: from 0, for colour alone, through the usual ranking at 0.5, to 1, for structure
            alone; see `can_balance`.
        quick: do not wait for what `prepare_asking` makes, but compare the likeliest photos only.
            The answer's `described` says how many that were.
        """
        measure = Measure(structure, rings, exact)
        ask = self._searcher.by_pictures(source, region, more, less, measure)
        return self._rank(ask, k, extractor, where, quick)

    def find_colours(
        self,
        colours: str | Iterable[Colour],
        k: int = 10,
        *,
        extractor: Chosen = None,
        where: Filter | None = None,
        quick: bool = False,
    ) -> Matches:
        """The photos made of one to five colours, such as `["#d22:60", "teal"]`.

        A share is a percentage of the picture. What the shares leave is split among the colours
        without one, or else may be any colour. `extractor` only picks the map of `cell`.
        """
        ask = ByColours.palette(inputs.read_colours(colours))
        return self._rank(ask, k, extractor, where, quick)

    def find_sketch(
        self,
        sketch: Canvas,
        k: int = 10,
        *,
        extractor: Chosen = None,
        where: Filter | None = None,
        quick: bool = False,
    ) -> Matches:
        """The photos laid out like a rough painting, whose transparent parts may be anything.

        The canvas stands for the whole frame. `extractor` only picks the map of `cell`.
        """
        canvas = inputs.read_canvas(self._context, sketch)
        return self._rank(ByColours.sketch(canvas), k, extractor, where, quick)

    def find_text(
        self,
        words: str,
        k: int = 10,
        *,
        more: Marks = (),
        less: Marks = (),
        extractor: Chosen = None,
        where: Filter | None = None,
        refine: bool = False,
    ) -> Matches:
        """The photos that the words describe, among those that `described` counts.

        It downloads the model only if `extractor` is "siglip"; otherwise that only picks the map
        of `cell`. With `more`, the words steer those pictures: "this, but at night". With
        `refine`, the first ten get their final vectors now if they have only coarse ones.
        """
        answer = self._searcher.find_text(words, k, (more, less), extractor, where, refine=refine)
        return Matches(*answer, self._thumbnail_of)

    def describe(
        self,
        *,
        scheduler: str | None = None,
        in_background: bool = False,
        progress: Progress | None = None,
    ) -> None:
        """Download the model if need be, and describe every photo for `find_text`. It resumes.

        in_background: use a few processes at low priority.
        """
        self._describer.describe(scheduler, in_background=in_background, progress=progress)

    def is_describing(self) -> bool:
        """Whether photos have been described for `find_text`, so that new ones are to follow."""
        return self._describer.has_begun()

    def described(self, extractor: Chosen = None) -> Described:
        """How many photos `find_text` covers. Builds nothing."""
        return self._describer.described(self._describer.mapped(extractor))

    def query(self, source: Source, region: Region | None = None) -> Query:
        """Read a picture once, to search with it several times."""
        return self._searcher.query(source, region)

    def picture(self, source: Source) -> Picture:
        """As the library stores it, or would."""
        return self.query(source).picture(self._context)

    def vector(self, source: Source, extractor: Chosen = None) -> Floats:
        """As it lies on the map, or would."""
        chosen = self.extractor(extractor)
        return self.query(source).vector(self._context, chosen, self.map(extractor))

    def can_balance(self, extractor: Chosen = None) -> bool:
        """Whether `find` takes `structure` with this extractor."""
        return has_parts(self.extractor(extractor))

    def prepare_asking(self, extractor: Chosen = None, asking: Asking = True) -> None:
        """Do now what the first search by colour, sketch or balance would have to."""
        self._searcher.prepare(extractor, asking)

    def is_prepared(self, extractor: Chosen = None, asking: Asking = False) -> bool:
        """Whether a search has its map and, with `asking`, all that `prepare_asking` makes."""
        return self._searcher.is_prepared(extractor, asking)

    def _rank(
        self, ask: Ask, k: int, extractor: Chosen, where: Filter | None, quick: bool
    ) -> Matches:
        answer = self._searcher.rank(ask, k, extractor, where, quick=quick)
        return Matches(*answer, self._thumbnail_of)

    def _shown(self, items: list[Result]) -> list[Result]:
        return Shown(items, self._thumbnail_of)

    def _thumbnail_of(self, id: int) -> bytes:
        return self.thumbnail(self.photo(id))

    # Extractors

    def extractor(self, extractor: Chosen = None) -> Extractor:
        """The installed one of this name, the stand-in for added vectors, or your own object."""
        return self._context.extractors.get(extractor)

    def extractors(self) -> list[str]:
        return self._context.extractors.names()

    def add_vectors(self, name: str, paths: Iterable[Named], vectors: Any) -> int:
        """Keep embeddings (n, d) of indexed photos, to be used as `extractor=name`.

        They extend or replace those of that name. Returns how many pictures have one now.
        """
        return added.add_vectors(self._context, self._maps, name, paths, vectors)

    def remove_vectors(self, name: str) -> None:
        added.remove_vectors(self._context, self._maps, name)

    # Maps

    def map(self, extractor: Chosen = None) -> PhotoMap:
        """The current map, built on first use. Raises InputError while there are no photos."""
        if (photo_map := self._searcher.map(extractor)) is None:
            raise no_photos()
        return photo_map

    def mapped(self) -> list[str]:
        """The extractors that have a map."""
        return self._maps.names()

    def train(
        self, extractor: Chosen = None, *, scheduler: str | None = None, **options: Any
    ) -> PhotoMap:
        """Train a map afresh with these `SOM` options. Later retraining keeps its grid."""
        return self._maps.train(self.extractor(extractor), options, scheduler)

    def names(self, extractor: Chosen = None) -> list[MapName]:
        """What the areas of a map show, as far as its photos are `described`."""
        return map_names(self._context, self.map(extractor))

    def mosaic(self, photo_map: PhotoMap) -> Ids:
        """(rows, columns): a slot for each content on the map, and EMPTY in the spare ones."""
        return mosaic_of(self._context, photo_map)

    def rough_mosaic(self, photo_map: PhotoMap) -> Ids | None:
        """A plainer one to show at once, or None if `mosaic` itself takes no time."""
        return stand_in_for_mosaic(photo_map)

    def kept_tile(
        self, extractor: str, version: str, name: str, draw: Callable[[], bytes]
    ) -> bytes:
        """What `draw` gives for that version of a map, kept on disk for as long as it lasts."""
        return self._maps.kept_tile(extractor, version, name, draw)

    # Duplicates

    def duplicates(
        self,
        *,
        between: tuple[Folder, Folder] | None = None,
        scenes: bool = False,
        where: Filter | None = None,
    ) -> list[Group]:
        """Groups of `identical` files and of edited copies, less those that were dismissed.

        The first path of a group is the one to keep. With `between`, only the groups that have
        files in both folders, and only those files; `scenes` then adds other shots of one scene,
        as `series`. With `where`, the groups in which any file passes, whole.
        """
        if between is not None:
            find_scenes = self._scenes if scenes else None
            return self._shown(
                find_leaks(self._context, *between, self._passing(where), find_scenes)
            )
        if scenes:
            raise InputError("scenes go with two folders to compare; otherwise ask for series")
        return self._shown(undismissed(self.reviews(where=where)))

    def series(self, where: Filter | None = None, *, looseness: float = SAME_SCENE) -> list[Group]:
        """Several shots of one scene or moment, the best first, less the dismissed series.

        looseness: from 0, for bursts alone, to 1, for whatever may be the same scene.
        With `where`, the series in which any file passes, whole. The originals of their shots
        are read once.
        """
        suggested = self.suggested_series(where, looseness=looseness)
        return self._shown(undismissed(self.reviews(suggested)))

    def overlaps(self) -> list[Overlap]:
        """The ten pairs of folders that share the most bytes in identical files."""
        return find_overlaps(self._context)

    def reviews(
        self, suggested: list[Review] | None = None, *, where: Filter | None = None
    ) -> list[Review]:
        """Every group of duplicates, or those `suggested`, with what the user decided.

        A caller who asks often may keep `suggested_reviews()` while the library is unchanged.
        """
        found = self.suggested_reviews() if suggested is None else suggested
        return verdicts.decided(self._catalogue.database, found, self._passing(where))

    def suggested_reviews(self) -> list[Review]:
        return groups.find_reviews(self._context)

    def suggested_series(
        self, where: Filter | None = None, *, looseness: float = SAME_SCENE, ranked: bool = True
    ) -> list[Review]:
        """`series` with their files' details, for `reviews`.

        ranked: put the best shots first now, or leave that to `ranked_series`, for a few at a time.
        """
        series.check_looseness(looseness)
        passing, found = self._passing(where), self._scenes()
        suggested = series.find_series(self._context, found, looseness, passing) if found else []
        return self.ranked_series(suggested) if ranked else suggested

    def ranked_series(self, suggested: list[Review]) -> list[Review]:
        return series.ranked(self._context, suggested)

    def thinned_series(self) -> list[Review]:
        """For `reviews` too: those in which the user gave up a shot, at whatever looseness."""
        return series.thinned_series(self._context)

    def _scenes(self) -> scenes.Scenes | None:
        photo_map = self._searcher.map(scenes.EXTRACTOR)
        return None if photo_map is None else scenes.find_scenes(self._context, photo_map)

    def decide(
        self,
        review: Review,
        status: Status,
        *,
        keep: Several | None = None,
        release: Several | None = None,
    ) -> int:
        """Confirm, dismiss or reopen one group that the user has seen. Returns what `undo` takes.

        keep: the id or path of a photo, or several; by default those of `review.kept`.
        release: photos that another group is to stop protecting.
        """
        kept, released = (
            None if one is None else ids_of(self._context, one) for one in (keep, release)
        )
        return decisions.decide(self._catalogue.database, review, status, kept, released)

    def plan(self, reviews: Iterable[Review], status: Status, *, keep_edited: bool = False) -> Plan:
        """What confirming, dismissing or reopening them all would do. No series is confirmed.

        keep_edited: give up only the copies that add nothing, and keep crops, filters and the like.
        """
        return decisions.plan_all(reviews, status, keep_edited=keep_edited)

    def plan_keeping(self, reviews: Iterable[Review], folder: Folder) -> Plan:
        """What keeping a folder's files, and giving up their twins outside it, would do."""
        return decisions.plan_keeping(self._context, reviews, folder)

    def decide_all(self, plan: Plan) -> int:
        """Unlike `decide`, this never gives up a companion that the keeper lacks."""
        return decisions.carry_out(self._catalogue.database, plan)

    def undo(self, action: int) -> tuple[Kind, bytes] | None:
        """Restore what held before a decision. Returns its first group's kind and a digest."""
        return decisions.undo(self._catalogue.database, action)

    def decision_revision(self) -> int:
        return decisions.revision(self._catalogue.database)

    def redundant(
        self,
        *,
        keep: Folder | Iterable[Folder] = (),
        accept: Literal["identical"] | None = None,
        where: Filter | None = None,
    ) -> Redundant:
        """The files that the user gave up, each hashed again now, like the files kept for it.

        keep: folders whose files stay, and whose identical files elsewhere are listed too.
        accept: with "identical", take the suggested keeper for undecided identical files.
        """
        return find_redundant(self._context, listed(keep), accept, self._passing(where))

    def set_aside(self, redundant: Redundant) -> Moved:
        """Rename the listed files, checked once more, into `imgsom-set-aside` in their roots."""
        return self._changes.make(partial(set_aside.set_aside, redundant=redundant))

    def put_back(self) -> Moved:
        """Undo the last `set_aside`, overwriting nothing."""
        return self._changes.make(partial(set_aside.put_back, rescan=self._changes.index_files_in))

    def aside(self) -> Aside:
        """What `put_back` could still restore."""
        return set_aside.find_aside(self._catalogue)

    def _passing(self, where: Filter | None) -> Passing | None:
        return self._context.query.passing(where) if where else None

    # Data sets

    def audit(
        self, where: Filter | None = None, *, extractor: Chosen = None, scenes: bool = False
    ) -> list[Finding]:
        """What is wrong with a data set, by kind, the worst first. Filters then know it as `flag`.

        The set is the folder of `where`, or the whole library; other conditions pick among the
        findings. With `scenes`, other shots of one scene count as leaks too.
        """
        return self._shown(self.full_audit(where, extractor=extractor, scenes=scenes).findings)

    def full_audit(
        self, where: Filter | None = None, *, extractor: Chosen = None, scenes: bool = False
    ) -> Audit:
        """`audit`, with the labels that it went by and the classes that overlap."""
        if not isinstance(where, Filter | None):
            raise InputError(f"give a Filter, as in audit(Filter(folder={where!r}))")
        chosen, photo_map = self.extractor(extractor), self._searcher.map(extractor)
        found = self._scenes() if scenes else None
        return audit.audit(self._context, chosen, photo_map, where or Filter(), found)

    def findings(self, photo: Named) -> list[Finding]:
        """What the last audit found of one photo, unless it has changed since."""
        return audit.kept_findings(self._context, self.photo(photo))

    def split(
        self,
        ratios: Sequence[float] = (80, 10, 10),
        *,
        seed: int = 0,
        where: Filter | None = None,
        without: str | Iterable[str] = (),
        write_to: Folder | None = None,
    ) -> list[splitting.Assigned]:
        """Each photo with `train`, `val` or `test`, by label, with no copy or series on two sides.

        without: kinds of finding; photos that the last audit flagged so are left out.
        write_to: a folder that gets train.csv, val.csv and test.csv. Nothing is overwritten.
        """
        return self._shown(
            splitting.split(self._context, self._scenes, ratios, seed, where, without, write_to)
        )

    def outliers(
        self, n: int = 20, extractor: Chosen = None, *, where: Filter | None = None
    ) -> list[sampling.Outlier]:
        """The `n` pictures that are least like the rest, the worst first, each with a reason."""
        chosen = self.extractor(extractor)
        return sampling.outliers(self._context, chosen, self.map(extractor), n, where)

    def sample(
        self,
        n: int,
        extractor: Chosen = None,
        *,
        where: Filter | None = None,
        by_label: bool = False,
    ) -> list[sampling.Pick]:
        """`n` different pictures spread over the map, or all if there are fewer.

        by_label: give every label an equal share, and leave out photos that have none.
        """
        pick = sampling.sample_by_label if by_label else sampling.sample
        return self._shown(pick(self._context, self.map(extractor), n, where))

    def export(
        self,
        table: Folder | None = None,
        *,
        vectors: Folder | None = None,
        copy_to: Folder | None = None,
        link_to: Folder | None = None,
        extractor: Chosen = None,
        where: Filter | None = None,
        copies: bool = True,
    ) -> export.Exported:
        """Each photo's place on the map, label and facts. Nothing that exists is overwritten.

        table: a new .csv or .json file.
        vectors: a new .npy file, float32 (photos, d), in the order of the table.
        copy_to, link_to: a folder that gets a new subfolder for each region, filled with copies
            or with symbolic links.
        copies: look for edited copies; otherwise only identical files share a duplicate group.
        """
        photo_map = partial(self.map, extractor)
        return export.export(
            self._context, photo_map, where, table, vectors, copy_to, link_to, copies=copies
        )

    # The state of the library

    @property
    def identity(self) -> str:
        """The same for as long as this catalogue lasts, and different for any other."""
        return str(self._catalogue.database.value("SELECT library FROM revision"))

    def revision(self) -> int:
        """A number that rises whenever the photos or the folders change."""
        return self._catalogue.revision()

    def map_revision(self) -> str:
        """Differs whenever a map has been published. Builds nothing."""
        return self._maps.revision()

    def tag_revision(self) -> int:
        return int(self._catalogue.database.value("SELECT tags FROM revision"))

    def info(self) -> Info:
        return overview.info(self._context, self._maps)

    def roots(self) -> dict[str, bool]:
        """Each root's path, and whether it follows links."""
        return {os.fsdecode(root.path): root.follow_links for root in self._catalogue.roots()}

    def offline_folders(self) -> list[OfflineFolder]:
        return self._catalogue.offline_folders()

    def missing(self) -> list[str]:
        """The paths that `prune` would forget."""
        return self._catalogue.missing()

    def skipped(self) -> list[tuple[str, str]]:
        """Path and reason of every picture that could not be indexed."""
        return self._catalogue.skipped()

    def check(self, *, repair: bool = False) -> list[Damage]:
        """Verify every file of the library. With `repair`, rebuild all that can be."""
        return overview.check(self._context, self._maps, repair=repair)

    # Forgetting

    def forgettable(self, *, offline: Folder | None = None) -> Forgettable:
        """What `prune` would forget, as of the last `index`."""
        return prune.forgettable(self._catalogue, offline)

    def prune(self, *, offline: Folder | None = None) -> Forgettable:
        """Forget the files that the last `index` found missing.

        With `offline`, forget instead the offline photos below that folder.
        """
        return self._changes.make(partial(prune.prune, offline=offline))

    def removal(self, paths: Folder | Iterable[Folder]) -> Removal:
        """What `remove` of these roots, or `delete_uploads` of these uploads, would cost."""
        return prune.removal(self._context, listed(paths))

    def remove(self, root: Folder) -> int:
        """Drop a folder from the library, not from the disk. Returns how many photos went."""
        return self._changes.make(partial(prune.remove_root, folder=root))

    def delete_uploads(self, paths: Folder | Iterable[Folder]) -> int:
        """Delete uploaded files or folders for good. Any other path is refused."""
        return self._changes.make(partial(prune.delete_uploads, targets=listed(paths)))

    def delete_upload(self, id: Named) -> None:
        self.delete_uploads(self.photo(id).path)

    def dismiss_skipped(self) -> None:
        """Take the skipped files off the list until they change."""
        self._changes.make(prune.clear_skipped)
