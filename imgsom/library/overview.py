"""What a library holds, and whether all of it is sound."""

import os
from contextlib import suppress

from imgsom.errors import ExtractorError
from imgsom.features import get_extractor
from imgsom.library.indexing.uploads import check_uploads
from imgsom.library.maps.publish import Maps
from imgsom.library.results import Damage, Info, MapInfo, Root
from imgsom.library.storage.catalogue import NEW_REVISION
from imgsom.library.storage.context import Context
from imgsom.library.storage.kinds import vectors_of
from imgsom.library.storage.layout import INDEX_LOCK
from imgsom.library.storage.schema import MISSING, OFFLINE


def info(context: Context, maps: Maps) -> Info:
    catalogue = context.catalogue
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
    published = [
        MapInfo(one.extractor, one.grid.shape, one.grid.topology, one.weights.shape[1], len(one))
        for one in map(maps.published, maps.names())
        if one is not None
    ]
    return Info(
        folder=os.fspath(context.storage.folder),
        photos=catalogue.count(),
        uploads=catalogue.count(catalogue.uploads),
        offline=catalogue.count_in(OFFLINE),
        missing=catalogue.count_in(MISSING),
        skipped=catalogue.database.value("SELECT count(*) FROM skipped WHERE NOT is_cleared"),
        roots=roots,
        maps=published,
    )


def check(context: Context, maps: Maps, *, repair: bool) -> list[Damage]:
    database = context.catalogue.database
    # Between writers, or their unfinished work would look like damage.
    with context.turn(INDEX_LOCK):
        context.progress("Checking the catalogue", 0, None)
        if problem := database.problem():
            return [Damage(os.fspath(database.path), f"{problem}; restore it from a backup")]
        needed = []
        for name in maps.names():
            with suppress(ExtractorError):
                extractor = get_extractor(
                    name
                )  # which knows no added vectors: those cannot be made
                if maps.is_of_version(extractor) and (not extractor.model or extractor.model.ready):
                    needed.append(vectors_of(extractor))
        found = context.derived.check(needed, repair=repair)
        if repair and found:
            context.derived.reconcile()
            database.rows(NEW_REVISION)  # photos may have been left off the maps
        found += maps.check(repair=repair)
        if repair and found:
            maps.update_all(None)
        return found + check_uploads(context)
