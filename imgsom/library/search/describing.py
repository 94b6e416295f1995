"""Describing photos for search by words: all of them coarsely first, so that all can be found."""

from contextlib import suppress

from imgsom.errors import InputError
from imgsom.features import Extractor
from imgsom.library.maps.publish import Maps
from imgsom.library.results import Described, Progress
from imgsom.library.search.word_table import WordTables
from imgsom.library.search.words import word_extractor
from imgsom.library.storage.blobs import Store
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import Ids, runs
from imgsom.library.storage.extractors import Chosen
from imgsom.library.storage.kinds import vectors_of
from imgsom.library.workers.pool import Executor

DESCRIBING, REFINING = "Describing photos", "Refining descriptions"
# So few have their final vectors within seconds.
_WORTH_TWO_PASSES = 100
_PER_WORKER = 128
_REST = 6
_LOCK = "describing"


class Describer:
    """What is made is kept, so that any later call goes on from there."""

    def __init__(self, context: Context, maps: Maps, *, may_download: bool) -> None:
        """Without `may_download`, only `describe` fetches a model."""
        self._context, self._maps, self._may_download = context, maps, may_download
        self.tables = WordTables(context)

    def has_begun(self) -> bool:
        """Whether the user has had this library described, in whole or in part, on this machine."""
        extractor = word_extractor()
        stores = map(self._store, filter(None, (extractor, extractor.coarse)))
        return any(store.database.path.exists() for store in stores) and _is_ready(extractor)

    def mapped(self, chosen: Chosen = None) -> Extractor:
        """Whose map holds the table. Any of all the photos will do, so none is built in vain."""
        extractor, names = self._context.extractors.get(chosen), self._maps.names()
        if chosen is None and extractor.name not in names and word_extractor().name in names:
            return word_extractor()
        return extractor

    def described(self, mapped: Extractor) -> Described:
        photo_map = self._maps.ready(mapped) or self._maps.published(mapped.name)
        if photo_map is None or not self.has_begun():
            return Described(len(photo_map) if photo_map else self._context.catalogue.count(), 0, 0)
        return self.tables.described(word_extractor(), photo_map)

    def begin(self, *, is_named: bool) -> None:
        """Before a search: make the photos findable, if that was never done and is allowed."""
        self._fetch(word_extractor(), self._may_download and is_named)
        if not is_named and not self.has_begun():
            with self._context.turn(_LOCK), self._context.pools.executor() as executor:
                self._make(executor, self._context.progress, refine=False)

    def prepare(self, extractor: Extractor, executor: Executor | None = None) -> None:
        """Before a map is built: what its extractor needs, with progress and in the best order."""
        live = self._context.catalogue.live_contents
        if extractor.model and len(lacking := self._store(extractor).lacking(live())):
            self._fetch(extractor, self._may_download)
            if extractor is word_extractor():
                with self._context.turn(_LOCK), self._context.pools.executor() as local:
                    self._make(executor or local, self._context.progress, among=lacking)

    def describe(
        self,
        scheduler: str | None,
        *,
        in_background: bool = False,
        progress: Progress | None = None,
        wait: bool = True,
    ) -> None:
        """Without `wait`, raises BusyError while another thread or process describes."""
        context, extractor, told = (
            self._context,
            word_extractor(),
            progress or self._context.progress,
        )
        if extractor.model:
            extractor.model.prepare(told)
        with (
            context.storage.lock(_LOCK, wait=wait, waiting=lambda: told(DESCRIBING, 0, None)),
            context.pools.executor(scheduler=scheduler, in_background=in_background) as executor,
        ):
            self._make(executor, told)
        if extractor.name in self._maps.names():
            self._maps.update(extractor)

    def _fetch(self, extractor: Extractor, is_agreed: bool) -> None:
        if extractor.model is not None:
            if not is_agreed and (size := extractor.model.download_size):
                raise InputError(
                    f"this needs the model of {extractor.name}, which is {size / 1e6:,.0f} MB."
                    f" To download it: imgsom index --extractor {extractor.name}"
                )
            extractor.model.prepare(self._context.progress)

    def _make(
        self,
        executor: Executor,
        progress: Progress,
        *,
        refine: bool = True,
        among: Ids | None = None,
    ) -> None:
        """Without `refine`, coarse vectors will do. Only those `among` may lack one."""
        extractor, live = word_extractor(), self._context.catalogue.live_contents()
        if len(lacking := self._store(extractor).lacking(live if among is None else among)):
            coarse = extractor.coarse if len(lacking) > _WORTH_TWO_PASSES else None
            if coarse:
                waiting = self._store(coarse).lacking(lacking)
                self._pass(coarse, waiting, len(live), executor, progress, DESCRIBING)
            if refine or not coarse:
                stage = REFINING if coarse else DESCRIBING
                is_whole = self._pass(extractor, lacking, len(live), executor, progress, stage)
                if is_whole and extractor.coarse:
                    with suppress(OSError):
                        self._store(extractor.coarse).delete()
        self._show(rest=0)

    def _pass(
        self,
        extractor: Extractor,
        contents: Ids,
        total: int,
        executor: Executor,
        progress: Progress,
        stage: str,
    ) -> bool:
        """Returns whether all have their vectors now."""
        done, is_whole, kind = total - len(contents), True, vectors_of(extractor)

        def tell(_: str, more: int, __: int | None) -> None:
            progress(stage, done + more, total)

        # Hashes are in no order, so the first photos come from all over the map.
        in_order = self._context.catalogue.in_hash_order(contents) if len(contents) else contents
        for run in runs(in_order, _PER_WORKER * executor.size):
            progress(stage, done, total)
            lost = self._context.derived.ensure(kind, run, executor, or_hold=False, progress=tell)
            done, is_whole = done + len(run), is_whole and not len(lost)
            self._show(_REST)
        return is_whole

    def _show(self, rest: float) -> None:
        """Bring the table that searches read up to date."""
        if photo_map := self._maps.published(self.mapped().name):
            self.tables.follow(word_extractor(), photo_map, rest)

    def _store(self, extractor: Extractor) -> Store:
        return self._context.derived.store(vectors_of(extractor))


def _is_ready(extractor: Extractor) -> bool:
    return extractor.model is None or extractor.model.ready
