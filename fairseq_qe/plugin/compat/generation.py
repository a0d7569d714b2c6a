"""Lets a task watch the batches of fairseq's generation commands, and answer each in pieces.

Those commands tell a task neither which lines a batch holds nor when the last is done, and
``fairseq-interactive`` drops the ids before ``inference_step``. But both take their batches from the task,
one at a time.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from fairseq import utils
from fairseq.data.iterators import EpochBatchIterator
from torch import Tensor

Beams = list[list[dict[str, Tensor]]]


@dataclass
class WholeBatch:
    """One of fairseq's batches. It is decoded whole, so that its beams are those of a plain run."""

    sample: dict[str, Any]
    beams: Beams | None = None


@dataclass
class BatchPiece:
    """Some consecutive lines of a batch. The command is given them as a batch of their own."""

    whole: WholeBatch
    rows: slice

    @property
    def sample(self) -> dict[str, Any]:
        return dict(utils.apply_to_sample(lambda tensor: tensor[self.rows], self.whole.sample))

    def beams(self, decode: Callable[..., Beams], sample: dict[str, Any], **options: Any) -> Beams:
        """The piece's beams. ``sample`` and ``options`` are what the command gave ``inference_step``."""
        if self.rows == slice(None):
            return decode(sample, **options)
        if self.whole.beams is None:
            device = sample["net_input"]["src_tokens"].device
            whole = utils.apply_to_sample(lambda tensor: tensor.to(device), self.whole.sample)
            if options.get("prefix_tokens") is not None:
                options["prefix_tokens"] = whole["target"][:, : options["prefix_tokens"].size(1)]
            self.whole.beams = decode(whole, **options | {"constraints": whole.get("constraints")})
        return self.whole.beams[self.rows]


class FollowedBatches:
    """Stands in for an ``EpochBatchIterator``. It cuts batches into pieces, which pass through ``follow``.

    Args:
        piece_lines: The most lines in a piece. Without it, each batch is one piece.
    """

    def __init__(
        self,
        epochs: EpochBatchIterator,
        follow: Callable[[Iterable[BatchPiece]], Iterator[Any]],
        piece_lines: int | None,
    ) -> None:
        self._epochs, self._follow, self._piece_lines = epochs, follow, piece_lines

    def next_epoch_itr(self, **options: Any) -> "FollowedBatches":
        self._batches = self._epochs.next_epoch_itr(**options)
        return self

    def __len__(self) -> int:
        if not self._piece_lines:
            return len(self._batches)
        own = self._epochs.frozen_batches[self._epochs.shard_id :: self._epochs.num_shards]
        return sum(math.ceil(len(batch) / self._piece_lines) for batch in own)

    def __iter__(self) -> Iterator[Any]:
        return self._follow(piece for batch in self._batches if batch for piece in self._pieces(batch))

    def _pieces(self, batch: dict[str, Any]) -> list[BatchPiece]:
        whole, lines, size = WholeBatch(batch), len(batch["id"]), self._piece_lines
        if not size or lines <= size:
            return [BatchPiece(whole, slice(None))]
        return [BatchPiece(whole, slice(start, start + size)) for start in range(0, lines, size)]
