import sys

from imgsom.library.workers import pool
from imgsom.library.workers.pools import Pools


def loaded(_):
    return {"cv2", "pillow_heif"} & sys.modules.keys()


def threads(_):
    import cv2
    import pillow_heif

    return cv2.getNumThreads(), pillow_heif.options.DECODE_THREADS


def test_a_worker_keeps_its_decoders_to_one_thread_and_loads_none_for_that(monkeypatch):
    monkeypatch.setattr(pool, "_ONE_THREAD", ())
    pools = Pools(1, isolates_queries=True)
    try:
        assert pools.isolated(loaded, None) == set()
        pools.isolated(threads, None)
        assert pools.isolated(threads, None) == (1, 1)
    finally:
        pools.close()
