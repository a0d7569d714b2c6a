"""The linear layer that gives each output, and what it reads."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from fairseq_qe.network.interface import Features, Windows, pool_words
from fairseq_qe.network.sequences import length_mask
from fairseq_qe.outputs import OUTPUTS, Level, Scale, SideName


def build_heads(outputs: Sequence[str], sentence_width: int, src_width: int, mt_width: int) -> nn.ModuleDict:
    """A head for each output, to give to :func:`apply_heads` with states of these widths."""
    heads = nn.ModuleDict()
    for name in outputs:
        output = OUTPUTS[name]
        token_width = src_width if output.side == "src" else mt_width
        widths = {Level.LINE: sentence_width, Level.WORD: token_width, Level.GAP: 2 * token_width}
        heads[name] = nn.Linear(widths[output.level], 1)
    return heads


def apply_heads(
    heads: nn.ModuleDict, states: Features, sentence: Tensor, windows: Windows
) -> dict[str, Tensor]:
    """Each head's flat float32 logits. A word reads its tokens, and a gap the token on either side."""
    outputs = {}
    for name, head in heads.items():
        output = OUTPUTS[name]
        tokens, side = getattr(states, output.side), windows[output.side]
        if output.level is Level.WORD:
            logits = pool_words(head(tokens), side)
        elif output.level is Level.GAP:
            before = side["gap_places"]
            around = tokens.flatten(0, 1).index_select(0, torch.stack([before, before + 1], 1).flatten())
            logits = head(around.view(len(before), -1))
        else:
            logits = head(sentence)
        outputs[name] = logits.squeeze(-1).float()
    return outputs


def is_share(name: str) -> bool:
    """Whether the output is a score from 0 to a top."""
    return OUTPUTS[name].level is Level.LINE and OUTPUTS[name].scale is Scale.SHARE


def squash_shares(logits: dict[str, Tensor]) -> dict[str, Tensor]:
    """The outputs, with each share passed through a sigmoid, and scaled to its top."""
    shares = {name: OUTPUTS[name].top * values.sigmoid() for name, values in logits.items() if is_share(name)}
    return logits | shares


def word_rows(side_name: SideName, windows: Windows) -> Tensor:
    """The row that each word of a side is in."""
    side = windows[side_name]
    last_tokens = side["token_places"][side["word_lengths"].cumsum(0) - 1]
    return last_tokens // (side["tokens"].size(1) + 2)


def tag_rows(name: str, windows: Windows) -> Tensor:
    """The row that each tag of an output is in."""
    output = OUTPUTS[name]
    if output.level is Level.WORD:
        return word_rows(output.side, windows)
    return windows[output.side]["gap_places"] // (windows[output.side]["tokens"].size(1) + 2)


def words_per_row(side_name: SideName, windows: Windows) -> Tensor:
    return word_rows(side_name, windows).bincount(minlength=len(windows["source_index"]))


def mean_state(states: Tensor, lengths: Tensor) -> Tensor:
    """The mean of each row's first ``lengths`` states: (rows, T, width) to (rows, width)."""
    weights = length_mask(lengths, states.size(1)) / lengths[:, None]
    return (weights.to(states.dtype)[:, None] @ states).squeeze(1)
