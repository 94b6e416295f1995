"""Changing a library's photos: one writer at a time, who leaves every map up to date."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from imgsom.features import Extractor
from imgsom.library.indexing import roots, uploads
from imgsom.library.indexing.roots import Folder
from imgsom.library.indexing.run import Choose, run_index
from imgsom.library.maps.publish import Maps
from imgsom.library.maps.retraining import Occasion
from imgsom.library.results import IndexReport
from imgsom.library.search.describing import Describer
from imgsom.library.storage.context import Context
from imgsom.library.storage.layout import BusyError

Result = TypeVar("Result")


class Changes:
    def __init__(
        self, context: Context, maps: Maps, describer: Describer, *, describes: bool
    ) -> None:
        self._context, self._maps, self._describer = context, maps, describer
        self._describes = describes

    def index(
        self,
        folders: list[Folder],
        extractor: Extractor,
        *,
        exclude: Sequence[str] | None = None,
        follow_links: bool | None = None,
        download: bool = False,
        workers: int | None = None,
        scheduler: str | None = None,
        more: bool = False,
    ) -> IndexReport:
        """See `Library.index`; likewise `rescan`."""
        context = self._context
        patterns = [exclude] if isinstance(exclude, str) else exclude
        with context.changing_photos():
            known = {root.path for root in context.catalogue.roots()}
            plan = roots.plan_index(context, folders, patterns, follow_links)
            uploads.clear_abandoned(context.storage)
            with context.pools.executor(workers, scheduler) as executor:
                report = run_index(context, plan, extractor, executor, download=download)
                self._describer.prepare(extractor, executor)
                is_new = report.added and any(
                    one.path not in known for one in context.catalogue.roots()
                )
                occasion = Occasion.NEW_FOLDER if is_new else Occasion.END
                self._maps.update_all(extractor, executor, Occasion.MIDWAY if more else occasion)
        if self._describes and self._describer.has_begun():
            with suppress(BusyError):
                self._describer.describe(scheduler, wait=False)
        return report

    def rescan(
        self, folders: list[Folder], shallow: list[Folder], choose: Choose | None
    ) -> IndexReport:
        context, extractor = self._context, self._context.extractors.get(None)
        with context.changing_photos(), context.pools.executor() as executor:
            plan = roots.plan_rescan(context, folders, shallow)
            report = run_index(context, plan, extractor, executor, choose=choose)
            self._maps.update_all(extractor, executor)
        return report

    def make(self, change: Callable[[Context], Result]) -> Result:
        with self._context.changing_photos():
            result = change(self._context)
            self._maps.update_all(None)
        return result

    def index_files_in(self, folders: list[str]) -> None:
        """For a change that is under way, and has moved files into these folders."""
        context = self._context
        with context.pools.executor() as executor:
            plan = roots.plan_rescan(context, [], folders)
            run_index(context, plan, context.extractors.get(None), executor)
