"""One of several runs' stretch of an input. The stretches follow each other, so ``cat`` joins the results."""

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
        """Out of ``total`` lines, which a pipe does not tell. The first shard has the first line."""
        if total is None:
            if self.count > 1:
                raise InputError(
                    "--num-shards divides files by their number of lines, and cannot read a pipe"
                )
            return ALL_LINES
        return range(*(-(-total * number // self.count) for number in (self.number, self.number + 1)))


def chunks_with(lines: range, chunks: Iterable[list[T]]) -> Iterator[tuple[int, list[T], slice]]:
    """Each chunk that has some of these lines: its number, all of it, and where they are in it.

    A shard works on its first and last chunks whole, so that its results are one run's to the last bit.
    """
    start = 0
    for number, chunk in enumerate(chunks):
        if start >= lines.stop:
            return
        if chunk[own := slice(max(lines.start - start, 0), lines.stop - start)]:
            yield number, chunk, own
        start += len(chunk)
