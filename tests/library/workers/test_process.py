import sys
from itertools import count

from imgsom.library.workers import pool
from imgsom.library.workers.pools import Pools
from imgsom.library.workers.process import Stages

CLOCK = count()


def loaded(_):
    return {"cv2", "pillow_heif"} & sys.modules.keys()


def threads(_):
    import cv2
    import pillow_heif

    return cv2.getNumThreads(), pillow_heif.options.DECODE_THREADS


def stamped(times):
    return [*times, next(CLOCK)]


def test_a_worker_takes_its_batch_through_one_stage_before_the_next():
    pools = Pools(1, isolates_queries=True)
    try:
        with pools.executor() as executor:
            results = list(pool.run_batches(executor, Stages(stamped, stamped), [[[], [], []]]))
    finally:
        pools.close()
    assert results == [[0, 3], [1, 4], [2, 5]]


def test_a_worker_keeps_its_decoders_to_one_thread_and_loads_none_for_that(monkeypatch):
    monkeypatch.setattr(pool, "_ONE_THREAD", ())
    pools = Pools(1, isolates_queries=True)
    try:
        assert pools.isolated(loaded, None) == set()
        pools.isolated(threads, None)
        assert pools.isolated(threads, None) == (1, 1)
    finally:
        pools.close()
