"""Input from a pipe comes in bursts. What has arrived is answered without waiting for more."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from queue import Empty, Queue
from threading import Thread
from typing import TypeVar

T = TypeVar("T")

_ITEMS_AHEAD = 256
# A burst ends when it has waited this many seconds for its items.
_PAUSE = 0.2
# A shorter wait is for the reading thread and not for the pipe. Ignoring it keeps a full pipe's burst whole.
_MOMENT = 0.02


@dataclass
class _End:
    error: Exception | None = None


class Arrivals[T]:
    """Reads items on another thread, so that the caller can take those that are there without blocking."""

    def __init__(self, items: Iterable[T]) -> None:
        self._queue: Queue[T | _End] = Queue(_ITEMS_AHEAD)
        self._end: _End | None = None
        Thread(target=self._read, args=[items], daemon=True).start()

    def bursts(self) -> Iterator[Iterator[T]]:
        """Yield each run of items up to a pause. An error of reading is raised after the items before it."""
        while self._end is None:
            first = self._queue.get()
            if isinstance(first, _End):
                self._end = first
            else:
                yield self._starting_with(first)
        if self._end.error:
            raise self._end.error

    def until_pause(self) -> Iterator[T]:
        """Yield the items that come before the next pause, which may be none."""
        waited = 0.0
        while self._end is None and waited < _PAUSE:
            start = time.monotonic()
            try:
                item = self._queue.get(timeout=_PAUSE - waited)
            except Empty:
                return
            if (wait := time.monotonic() - start) > _MOMENT:
                waited += wait
            if isinstance(item, _End):
                self._end = item
            else:
                yield item

    def _starting_with(self, first: T) -> Iterator[T]:
        yield first
        yield from self.until_pause()

    def _read(self, items: Iterable[T]) -> None:
        try:
            for item in items:
                self._queue.put(item)
            self._queue.put(_End())
        except Exception as error:  # The caller's thread raises it.
            self._queue.put(_End(error))


def in_bursts[T](items: Iterable[T], from_pipe: bool) -> Iterator[Iterator[T]]:
    """The items in runs, each of which the caller should answer before it takes the next.

    A file is one run.
    """
    return Arrivals(items).bursts() if from_pipe else iter([iter(items)])
