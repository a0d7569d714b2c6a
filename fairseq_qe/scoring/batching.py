"""Which lines are scored together, and on which threads."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

from fairseq_qe.network.batch import padded_runs
from fairseq_qe.network.devices import BATCH_TOKENS
from fairseq_qe.network.interface import Extractor
from fairseq_qe.tokens.windows import Example

T = TypeVar("T")
R = TypeVar("R")

# Tokens times width. A CPU is fastest while a batch's states stay in its cache.
_CPU_STATES = 400_000
# One batch's Python and small operations run beside the other's matrix products.
_BATCHES_AT_ONCE = 2


def plan_batches(examples: Sequence[Example], extractor: Extractor, device: torch.device) -> list[list[int]]:
    """Indices, by rising length. A source's translations stay together if the extractor reads it once."""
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
    return [order[run] for run in padded_runs([examples[index].size for index in order], most)]


def run_batches(run: Callable[[T], R], batches: Sequence[T], device: torch.device) -> list[R]:
    """On a CPU, several run at once, and share torch's threads."""
    threads = torch.get_num_threads()
    if device.type != "cpu" or min(threads, len(batches)) < _BATCHES_AT_ONCE:
        return list(map(run, batches))

    def share_threads() -> None:
        torch.get_num_threads()  # A thread's first call takes over the process's number.
        torch.set_num_threads(threads // _BATCHES_AT_ONCE)

    try:
        with ThreadPoolExecutor(_BATCHES_AT_ONCE, initializer=share_threads) as pool:
            return list(pool.map(run, batches))
    finally:
        torch.set_num_threads(threads)
