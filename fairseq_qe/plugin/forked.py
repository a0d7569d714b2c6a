"""Work that is shared among forked copies of this process."""

import multiprocessing
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any

# In a copy: the function, and the items. It inherits them, so they need not be picklable.
_work: list[Any] = []


def map_forked[T, R](function: Callable[[T], R], items: Sequence[T], jobs: int) -> list[R]:
    """Return the function's result for each item. The function must not use torch, which may hang there."""
    jobs = min(jobs, len(items))
    if jobs < 2 or "fork" not in multiprocessing.get_all_start_methods():
        return list(map(function, items))
    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(jobs, context, _work.extend, ([function, items],)) as pool:
        return list(pool.map(_do_item, range(len(items))))


def _do_item(index: int) -> Any:
    function, items = _work
    return function(items[index])
