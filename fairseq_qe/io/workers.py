"""Work on a stream in several processes, in order and in bounded memory."""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from itertools import islice
from threading import Thread
from typing import TypeVar

from fairseq_qe.errors import InputError

T = TypeVar("T")
R = TypeVar("R")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """A pool of ``jobs`` processes. With one job, everything runs in this process."""

    def __init__(self, jobs: int) -> None:
        self._jobs = jobs
        # A forked copy of a process whose torch has started threads can hang.
        context = multiprocessing.get_context("spawn")
        self._pool = ProcessPoolExecutor(jobs, context, _start_worker) if jobs > 1 else None

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if (
            self._pool and error
        ):  # Nobody will read what the workers are making, and it may take them minutes.
            self._pool.terminate_workers()
        elif self._pool:
            self._pool.shutdown(cancel_futures=True)

    def map(self, function: Callable[[T], R], items: Iterable[T], alone: int = 0) -> Iterator[R]:
        """Yield the function's result for each item, in order, reading only a little ahead.

        Workers take a second to start, so the first ``alone`` items, all of a small file, go without them.
        """
        items = iter(items)
        yield from map(function, islice(items, alone))
        if not self._pool:
            yield from map(function, items)
            return
        running: deque[Future[R]] = deque()
        try:
            for item in items:
                with _interrupts_held():
                    running.append(self._pool.submit(function, item))
                if len(running) > self._jobs:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        except BrokenProcessPool:
            raise InputError(
                "a worker process was killed, perhaps for lack of memory; try fewer --jobs"
            ) from None


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Hold back Ctrl-C. A worker that starts now inherits that, until it is ready to ignore the signal."""
    if not hasattr(signal, "pthread_sigmask"):  # Windows
        yield
        return
    previous = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous)


def _start_worker() -> None:
    """Ctrl-C is the parent's to handle, and a worker does not outlive a parent that is killed."""

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=follow_parent, daemon=True).start()
