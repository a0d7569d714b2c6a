"""CCNN's estimator."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_qe.network.dropout import Dropout
from fairseq_qe.network.heads import squash_shares, words_per_row
from fairseq_qe.network.interface import Estimator, Features, Windows, pool_words
from fairseq_qe.network.sequences import length_mask
from fairseq_qe.outputs import OUTPUTS, Level

_KERNEL_SIZES = (2, 3, 4)


class _Tower(nn.Module):
    """Applies a convolution, max pooling, a second convolution, and the maximum over the line.

    Padding is kept at zero.
    """

    def __init__(self, input_width: int, filters: int, kernel_size: int) -> None:
        super().__init__()
        self.first = nn.Conv1d(input_width, filters, kernel_size)
        self.second = nn.Conv1d(filters, filters, kernel_size)
        self.margins = (kernel_size // 2, (kernel_size - 1) // 2)

    def forward(self, x: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Read inputs of shape (rows, width, time).

        Returns:
            The first convolution's output, (rows, filters, time), and each line's vector, (rows, filters).
        """
        local = self.first(functional.pad(x, self.margins)).relu() * mask[:, None]
        pooled = functional.max_pool1d(local, 2, ceil_mode=True)
        wider = self.second(functional.pad(pooled, self.margins)).relu() * mask[:, None, ::2]
        return local, wider.amax(dim=2)


class CNNEstimator(Estimator):
    """Reads each block of the features with a tower of convolutions for each kernel size.

    The towers run over a row's words and its end. A word's tag, and that of the gap before it, come from
    the first convolutions at its position.
    """

    def __init__(
        self, outputs: Sequence[str], src_width: int, mt_widths: Sequence[int], filters: int, dropout: float
    ) -> None:
        super().__init__()
        self.mt_widths = list(mt_widths)
        self.dropout = Dropout(dropout)
        self.towers = nn.ModuleList(
            _Tower(width, filters, kernel_size) for width in mt_widths for kernel_size in _KERNEL_SIZES
        )
        mt_width = filters * len(self.towers)
        widths = {name: src_width if OUTPUTS[name].side == "src" else mt_width for name in outputs}
        self.heads = nn.ModuleDict({name: nn.Linear(width, 1) for name, width in widths.items()})

    def forward(self, features: Features, windows: Windows) -> dict[str, Tensor]:
        word_counts = words_per_row("mt", windows)
        # There is one input after each gap: a word, or the end of the row.
        gap_mask = length_mask(word_counts + 1, int(word_counts.max()) + 1)
        x = features.mt.new_zeros(*gap_mask.shape, features.mt.size(2))
        x[gap_mask] = features.mt.flatten(0, 1)[windows["mt"]["gap_places"] + 1]
        local, sentence = self._run_towers(x, gap_mask)
        outputs = {}
        for name, head in self.heads.items():
            output = OUTPUTS[name]
            if output.level is Level.LINE:
                logits = head(sentence)
            elif output.side == "src":
                logits = pool_words(head(self.dropout(features.src)), windows["src"])
            else:
                mask = gap_mask if output.level is Level.GAP else length_mask(word_counts, gap_mask.size(1))
                logits = head(local.transpose(1, 2))[mask]
            outputs[name] = logits.squeeze(-1).float()
        return squash_shares(outputs)

    def _run_towers(self, x: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Return the two results of all the towers side by side: those per position, and those per line."""
        blocks = x.transpose(1, 2).split(self.mt_widths, dim=1)
        tower_inputs = [block for block in blocks for _ in _KERNEL_SIZES]
        local_parts = []
        sentence_parts = []
        for tower, block in zip(self.towers, tower_inputs, strict=True):
            local, sentence = tower(block, mask)
            local_parts.append(local)
            sentence_parts.append(sentence)
        return self.dropout(torch.cat(local_parts, dim=1)), self.dropout(torch.cat(sentence_parts, dim=1))
