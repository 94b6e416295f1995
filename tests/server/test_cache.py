import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from imgsom.server.cache import Cache


@given(st.lists(st.integers(1, 12)))
def test_it_keeps_the_most_recent_values_that_fit(sizes):
    cache, recent = Cache(20, len), []
    for size in sizes:
        made = []
        assert cache.get(size, lambda: made.append(1) or bytes(size)) == bytes(size)  # noqa: B023
        assert bool(made) == (size not in recent)
        recent = [*(other for other in recent if other != size), size]
        while sum(recent) > 20:
            recent.pop(0)
        assert cache.size == sum(recent)


def test_threads_share_one_making_and_a_failure_is_not_kept():
    cache, made = Cache(20, len), []

    def make():
        made.append(1)
        threading.Event().wait(0.05)
        return b"value"

    with pytest.raises(ZeroDivisionError):
        cache.get("key", lambda: 1 / 0)
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: cache.get("key", make), range(8))) == {b"value"}
    assert len(made) == 1
