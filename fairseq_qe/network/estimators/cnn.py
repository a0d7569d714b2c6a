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

_WINDOWS = (2, 3, 4)


class _Tower(nn.Module):
    """Convolution, max pooling, convolution, and the maximum over the line. Padding is kept at zero."""

    def __init__(self, input_width: int, filters: int, window: int) -> None:
        super().__init__()
        self.first, self.second = nn.Conv1d(input_width, filters, window), nn.Conv1d(filters, filters, window)
        self.margins = (window // 2, (window - 1) // 2)

    def forward(self, x: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """(rows, width, time) to the first convolution's (rows, filters, time), and (rows, filters)."""
        local = self.first(functional.pad(x, self.margins)).relu() * mask[:, None]
        pooled = functional.max_pool1d(local, 2, ceil_mode=True)
        wider = self.second(functional.pad(pooled, self.margins)).relu() * mask[:, None, ::2]
        return local, wider.amax(dim=2)


class CNNEstimator(Estimator):
    """A branch of towers for each block of the features, over a row's words and its end.

    A word's tag, and that of the gap before it, come from the first convolutions at its place.
    """

    def __init__(
        self, outputs: Sequence[str], src_width: int, mt_widths: Sequence[int], filters: int, dropout: float
    ) -> None:
        super().__init__()
        self.mt_widths, self.dropout = list(mt_widths), Dropout(dropout)
        self.towers = nn.ModuleList(_Tower(width, filters, size) for width in mt_widths for size in _WINDOWS)
        mt_width = filters * len(self.towers)
        widths = {name: src_width if OUTPUTS[name].side == "src" else mt_width for name in outputs}
        self.heads = nn.ModuleDict({name: nn.Linear(width, 1) for name, width in widths.items()})

    def forward(self, features: Features, windows: Windows) -> dict[str, Tensor]:
        words = words_per_row("mt", windows)
        mask = length_mask(words + 1, int(words.max()) + 1)
        x = features.mt.new_zeros(*mask.shape, features.mt.size(2))
        x[mask] = features.mt.flatten(0, 1)[windows["mt"]["gap_places"] + 1]
        blocks = [block for block in x.transpose(1, 2).split(self.mt_widths, dim=1) for _ in _WINDOWS]
        found = [tower(block, mask) for tower, block in zip(self.towers, blocks, strict=True)]
        local, sentence = (self.dropout(torch.cat(parts, dim=1)) for parts in zip(*found, strict=True))
        outputs = {}
        for name, head in self.heads.items():
            if OUTPUTS[name].level is Level.LINE:
                logits = head(sentence)
            elif OUTPUTS[name].side == "src":
                logits = pool_words(head(self.dropout(features.src)), windows["src"])
            else:
                places = mask if OUTPUTS[name].level is Level.GAP else length_mask(words, mask.size(1))
                logits = head(local.transpose(1, 2))[places]
            outputs[name] = logits.squeeze(-1).float()
        return squash_shares(outputs)
