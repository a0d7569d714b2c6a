"""What each output's head reads."""

import torch
from torch import Tensor, nn

from fairseq_qe.network.interface import Features, Windows, pool_words
from fairseq_qe.network.sequences import length_mask


def apply_heads(
    heads: nn.ModuleDict, states: Features, sentence: Tensor, windows: Windows
) -> dict[str, Tensor]:
    """Each head's flat float32 logits. A word reads its tokens, and a gap the token on either side."""
    outputs = {}
    for name, head in heads.items():
        if name == "mt":
            logits = pool_words(head(states.mt), windows["mt"])
        elif name == "src":
            logits = pool_words(head(states.src), windows["src"])
        elif name == "gaps":
            before = windows["mt"]["gap_places"]
            around = states.mt.flatten(0, 1).index_select(0, torch.stack([before, before + 1], 1).flatten())
            logits = head(around.view(len(before), -1))
        else:
            logits = head(sentence)
        outputs[name] = logits.squeeze(-1).float()
    return outputs


def tag_rows(name: str, windows: Windows) -> Tensor:
    """The row of each tag of an output."""
    side = windows["src"] if name == "src" else windows["mt"]
    places = (
        side["gap_places"] if name == "gaps" else side["token_places"][side["word_lengths"].cumsum(0) - 1]
    )
    return places // (side["tokens"].size(1) + 2)


def words_per_row(name: str, windows: Windows) -> Tensor:
    return tag_rows(name, windows).bincount(minlength=len(windows["source_index"]))


def mean_state(states: Tensor, lengths: Tensor) -> Tensor:
    weights = length_mask(lengths, states.size(1)) / lengths[:, None]
    return (weights.to(states.dtype)[:, None] @ states).squeeze(1)
