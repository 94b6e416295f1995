"""The extractors that one library knows: installed ones, objects, and vectors made elsewhere."""

import copy
from inspect import isfunction
from types import CodeType
from urllib.parse import unquote
from zlib import crc32

import numpy as np

from imgsom.errors import ExtractorError, InputError
from imgsom.features import (
    DEFAULT_EXTRACTOR,
    Extractor,
    checked_extract_batch,
    extractor_names,
    get_extractor,
)
from imgsom.library.storage.kinds import ADDED, Added
from imgsom.library.storage.layout import Storage

Chosen = str | Extractor | None
"""An extractor or its name; None for the default."""


class Extractors:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._given: dict[str, Extractor] = {}

    def names(self) -> list[str]:
        return list(dict.fromkeys([*extractor_names(), *self._given, *self.added()]))

    def added(self) -> list[str]:
        paths = self._storage.stores.glob(f"{ADDED}*.sqlite")
        return sorted(unquote(path.stem).removeprefix(ADDED) for path in paths)

    def get(self, chosen: Chosen = None) -> Extractor:
        if isinstance(chosen, type) and issubclass(chosen, Extractor):
            raise InputError(f"give an extractor, not its class: {chosen.__name__}()")
        if isinstance(chosen, Extractor):
            return self._adopt(chosen)
        name = DEFAULT_EXTRACTOR if chosen is None else str(chosen).strip().lower()
        if name == DEFAULT_EXTRACTOR or name in extractor_names():
            return get_extractor(name)
        if name in self._given:
            return self._given[name]
        if name in self.added():
            return Added(name)
        raise ExtractorError(f"unknown extractor {chosen!r}; choose from {', '.join(self.names())}")

    def _adopt(self, given: Extractor) -> Extractor:
        """An object that no package registers, as one defined in a notebook."""
        name = given.name.strip().lower()
        if isinstance(given, Added) or given is self._given.get(name):
            return given
        if name in extractor_names() and given is get_extractor(name):
            return given
        if not name or name in extractor_names():  # as a subclass inherits it
            name = type(given).__name__.lower()
        if name in (*extractor_names(), *self.added()):
            raise InputError(f"the name {name!r} is taken; give your extractor another `name`")
        adopted = copy.copy(given)
        # Workers cannot import it.
        adopted.name, adopted.batched = name, True
        # A cell is edited and run again without a thought for versions, so its answers count too,
        # and its code, for an edit that those answers do not show.
        coarse = np.random.default_rng(0).integers(256, size=(2, 6, 8, 3), dtype=np.uint8)
        answers = checked_extract_batch(adopted, list(coarse.repeat(16, axis=1).repeat(16, axis=2)))
        rounded = np.round(answers, 3 - int(np.log10(np.abs(answers).max() + 1e-30))) + 0.0
        adopted.version = crc32(repr((given.version, _code_of(given))).encode() + rounded.tobytes())
        self._given[name] = adopted
        return adopted


def _code_of(extractor: Extractor) -> list[object]:
    """What its own methods do, without line numbers, which differ from one cell to the next."""

    def plain(value: object) -> object:
        if isinstance(value, CodeType):
            return value.co_code, value.co_names, [plain(one) for one in value.co_consts]
        return sorted(map(repr, value)) if isinstance(value, frozenset) else value

    return [
        plain(method.__code__)
        for kind in type(extractor).__mro__
        if kind is not Extractor
        for method in vars(kind).values()
        if isfunction(method)
    ]
