"""Dividing an input into shards: stretches that follow each other, so that ``cat`` joins their results."""

import math
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from fairseq_qe.errors import InputError

T = TypeVar("T")

ALL_LINES = range(sys.maxsize)


@dataclass(frozen=True)
class Shard:
    number: int = 0
    count: int = 1

    def lines(self, total: int | None) -> range:
        """The indices of this shard's lines. ``total`` is ``None`` for a pipe, which cannot be divided."""
        if total is None:
            if self.count > 1:
                raise InputError(
                    "--num-shards divides files by their number of lines, and cannot read a pipe"
                )
            return ALL_LINES
        # Rounding up gives the first line, and so a table's header, to the first shard.
        start = math.ceil(total * self.number / self.count)
        stop = math.ceil(total * (self.number + 1) / self.count)
        return range(start, stop)


def chunks_with[T](lines: range, chunks: Iterable[list[T]]) -> Iterator[tuple[int, list[T], slice]]:
    """Yield each chunk that has some of the lines: its number, the whole chunk, and where they are in it.

    A shard works on its first and last chunks whole, so that its results are one run's to the last bit.
    """
    start = 0
    for number, chunk in enumerate(chunks):
        if start >= lines.stop:
            return
        own = slice(max(lines.start - start, 0), min(lines.stop - start, len(chunk)))
        if chunk[own]:
            yield number, chunk, own
        start += len(chunk)
