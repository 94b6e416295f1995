"""Caches: one with a limit in bytes, and one with a limit in entries."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Cache(Generic[Value]):
    """Forgets what was used longest ago. Threads that want one value share its making."""

    def __init__(self, limit: int, size_of: Callable[[Value], int | None]) -> None:
        """`size_of` gives a value's bytes, or None for one that must not be kept."""
        self.size = 0
        self._limit = limit
        self._size_of = size_of
        self._kept: OrderedDict[Hashable, tuple[Value, int]] = OrderedDict()
        self._making: dict[Hashable, Future[Value]] = {}
        self._guard = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        with self._guard:
            if key in self._kept:
                self._kept.move_to_end(key)
                return self._kept[key][0]
            mine: Future[Value] = Future()
            making = self._making.setdefault(key, mine)
        if making is mine:
            try:
                value = make()
                self._keep(key, value)
                mine.set_result(value)
            except BaseException as error:
                mine.set_exception(error)
            with self._guard:
                del self._making[key]
        return making.result()

    def _keep(self, key: Hashable, value: Value) -> None:
        size = self._size_of(value)
        if size is None:
            return
        with self._guard:
            self._kept[key] = value, size
            self.size += size
            while self.size > self._limit:
                self.size -= self._kept.popitem(last=False)[1][1]


class Recent(Generic[Value]):
    """The last few values that were put in."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._kept: OrderedDict[str, Value] = OrderedDict()
        self._guard = threading.Lock()

    def get(self, key: str) -> Value | None:
        return self._kept.get(key)

    def keep(self, key: str, value: Value) -> Value:
        """Returns the value under `key`, which is an earlier one if there is any."""
        with self._guard:
            value = self._kept.setdefault(key, value)
            self._kept.move_to_end(key)
            if len(self._kept) > self._limit:
                self._kept.popitem(last=False)
        return value
