"""Which lines are scored together, and on which threads."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Lock
from typing import TypeVar

import torch

from fairseq_qe.network.batch import batch_slices
from fairseq_qe.network.devices import BATCH_TOKENS
from fairseq_qe.network.interface import Extractor
from fairseq_qe.tokens.windows import Example

T = TypeVar("T")
R = TypeVar("R")

# Tokens times width. A CPU is fastest while a batch's states stay in its cache.
_CPU_STATES = 400_000
# One batch's Python and small operations run beside the other's matrix products.
_BATCHES_AT_ONCE = 2
_THREAD_COUNT_LOCK = Lock()


def plan_batches(examples: Sequence[Example], extractor: Extractor, device: torch.device) -> list[list[int]]:
    """The examples' indices in batches, by rising length.

    A source's translations stay together if the extractor then reads the source only once.
    """
    most = BATCH_TOKENS[device.type]
    if device.type == "cpu":
        most = min(most, _CPU_STATES // extractor.src_width)
    if extractor.shares_sources:
        by_source = defaultdict(list)
        for index, example in enumerate(examples):
            by_source[tuple(example.src.ids)].append(index)
        groups = sorted(by_source.values(), key=lambda group: max(examples[i].size for i in group))
        order = [index for group in groups for index in group]
    else:
        order = sorted(range(len(examples)), key=lambda i: len(examples[i].src.ids) + len(examples[i].mt.ids))
    return [order[run] for run in batch_slices([examples[index].size for index in order], most)]


def run_batches[T, R](run: Callable[[T], R], batches: Sequence[T], device: torch.device) -> list[R]:
    """The result of each batch. On a CPU, several run at once, and divide torch's threads among them."""
    with ThreadPoolExecutor(_BATCHES_AT_ONCE) as pool:
        with _THREAD_COUNT_LOCK:
            threads = torch.get_num_threads()
            is_parallel = device.type == "cpu" and min(threads, len(batches)) >= _BATCHES_AT_ONCE
            if is_parallel:
                _divide_threads(pool, threads)
        return list(pool.map(run, batches) if is_parallel else map(run, batches))


def _divide_threads(pool: ThreadPoolExecutor, threads: int) -> None:
    """Give each of the pool's workers its share of torch's threads.

    Setting a worker's number also sets the one that any new thread starts with, so that is restored at once.
    """
    all_started = Barrier(_BATCHES_AT_ONCE, timeout=60)

    def take_share(_: int) -> None:
        torch.get_num_threads()  # A thread's first call would overwrite its number with the process's.
        torch.set_num_threads(threads // _BATCHES_AT_ONCE)
        all_started.wait()

    try:
        list(pool.map(take_share, range(_BATCHES_AT_ONCE)))
    finally:
        torch.set_num_threads(threads)
