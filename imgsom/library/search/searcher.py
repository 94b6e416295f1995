"""From a caller's question to a way to ask, and to the map that it is put to."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

from imgsom.errors import InputError
from imgsom.library.filters import Filter
from imgsom.library.maps.photo_map import PhotoMap
from imgsom.library.maps.publish import Maps
from imgsom.library.maps.scan_tables import Table
from imgsom.library.results import Described, Match
from imgsom.library.search import inputs
from imgsom.library.search.balance import BalancedSpace, has_parts
from imgsom.library.search.colour_sketch import LAYOUT, PALETTE
from imgsom.library.search.describing import Describer
from imgsom.library.search.feedback import ByFeedback
from imgsom.library.search.picture import ByPicture, Measure
from imgsom.library.search.query import Query, Region, Source, read_query
from imgsom.library.search.ranking import Ask, Scope, check_k, rank
from imgsom.library.search.words import ByWords, checked_words, word_extractor
from imgsom.library.storage.context import Context
from imgsom.library.storage.extractors import Chosen
from imgsom.threads import single_blas_thread

Marks = Source | Iterable[Source]
Answer = tuple[list[Match], Described]
Asking = bool | Literal["colours", "balance"]
"""Which tables: all or none, those for colours and sketches, or that for `structure`."""


class Searcher:
    def __init__(self, context: Context, maps: Maps, describer: Describer) -> None:
        self._context, self._maps, self._describer = context, maps, describer

    def scope(self, extractor: Chosen) -> Scope | None:
        """With the extractor's map, which is built if need be. None without photos."""
        chosen = self._context.extractors.get(extractor)
        if chosen.model and self._maps.ready(chosen) is None:
            self._describer.prepare(chosen)
        photo_map = self._maps.get(chosen)
        return None if photo_map is None else Scope(self._context, chosen, photo_map)

    def map(self, extractor: Chosen) -> PhotoMap | None:
        return None if (scope := self.scope(extractor)) is None else scope.photo_map

    def rank(
        self, ask: Ask, k: int, extractor: Chosen, where: Filter | None, *, quick: bool = False
    ) -> Answer:
        check_k(k)
        if (scope := self.scope(extractor)) is None:
            return [], Described(0, 0, 0)
        # A search's products are small. Shared out, they take many times as long on a busy machine.
        with single_blas_thread():
            return rank(replace(scope, is_quick=quick), ask, k, where)

    def query(self, source: Source, region: Region | None) -> Query:
        if region is None:
            return read_query(self._context, source)
        return inputs.read_region(self._context, source, region)

    def by_pictures(
        self,
        source: Source | None,
        region: Region | None,
        more: Marks,
        less: Marks,
        measure: Measure,
    ) -> Ask:
        liked, disliked = inputs.read_marks(self._context, more, less)
        if source is None and (region is not None or not liked):
            raise InputError("give a picture to start from")
        query = None if source is None else self.query(source, region)
        if query is not None and not liked and not disliked:
            return ByPicture(query, measure)
        return ByFeedback(query, liked, disliked, measure)

    def find_text(
        self,
        words: str,
        k: int,
        marks: tuple[Marks, Marks],
        extractor: Chosen,
        where: Filter | None,
        *,
        refine: bool,
    ) -> Answer:
        check_k(k)
        liked, disliked = inputs.read_marks(self._context, *marks)
        ask = ByWords(checked_words(words), liked, disliked, self._describer.tables, refine)
        self._describer.begin(is_named=self._context.extractors.get(extractor) is word_extractor())
        return self.rank(ask, k, self._describer.mapped(extractor), where)

    def prepare(self, extractor: Chosen, asking: Asking) -> None:
        if (scope := self.scope(extractor)) is not None:
            for table in _tables(scope, asking):
                table.make()

    def is_prepared(self, extractor: Chosen, asking: Asking) -> bool:
        chosen = self._context.extractors.get(extractor)
        if (photo_map := self._maps.ready(chosen)) is None:
            return not self._context.catalogue.count()
        scope = Scope(self._context, chosen, photo_map)
        return all(table.is_made() for table in _tables(scope, asking))


def _tables(scope: Scope, asking: Asking) -> list[Table]:
    tables = []
    if asking in (True, "balance") and has_parts(scope.extractor):
        tables.append(BalancedSpace(scope, 0.5).table)
    if asking in (True, "colours"):
        tables += [PALETTE.table(scope), LAYOUT.table(scope)]
    return tables
