"""Workers."""

import multiprocessing
import time
from multiprocessing.connection import wait

import pytest

from fairseq_qe.io.workers import Workers


@pytest.mark.slow
def test_an_interrupt_does_not_wait_for_what_the_workers_are_doing():
    earlier = set(multiprocessing.active_children())
    with pytest.raises(KeyboardInterrupt), Workers(2) as workers:
        next(workers.map(time.sleep, [0, 3600, 3600]))
        started = set(multiprocessing.active_children()) - earlier
        raise KeyboardInterrupt
    assert started and len(wait([worker.sentinel for worker in started], timeout=60)) > 0
