"""DecoderPass once what a source's translations begin with alike. In a beam, that is most of their tokens.

A decoder's state depends only on the source and the tokens so far. So each source's translations are merged
into a tree, and its nodes are read as one row, in which each attends to its ancestors alone.
"""

import copy
from typing import Any, NamedTuple

import torch
from torch import Tensor

# Attention within a tree is quadratic.
_MOST_NODES = 1024


class PrefixTrees(NamedTuple):
    """
    Attributes:
        tokens: (sources, nodes), padded on the right.
        depths: (sources, nodes)
        mask: (sources, 1, nodes, nodes): 0 from a node to itself and its ancestors, and -inf elsewhere.
        places: (rows, time), each token's node in the flattened (sources, nodes). Padding has its root's.
    """

    tokens: Tensor
    depths: Tensor
    mask: Tensor
    places: Tensor

    def decode(self, decoder: Any, encoded: dict[str, Any]) -> Tensor:
        """(rows, time, width), by one of fairseq's Transformer decoders that has our attention."""
        view = copy.copy(decoder)  # The same weights. Other threads go on using the decoder itself.
        vars(view)["buffered_future_mask"] = lambda _: self.mask
        if decoder.embed_positions is not None:
            in_order = decoder.embed_positions(torch.full_like(self.places[:1], decoder.dictionary.eos()))[0]
            vars(view)["embed_positions"] = lambda *_, **__: in_order[self.depths]
        states: Tensor = view.extract_features(self.tokens, encoded, alignment_layer=-1)[0]
        return states.flatten(0, 1)[self.places]


def prefix_trees(rows: Tensor, sources: Tensor, pad: int) -> PrefixTrees | None:
    """``None`` where it would save nothing.

    Args:
        rows: (rows, time), padded on the right. All start with the same token.
        sources: (rows,), each one's source, numbered from 0.
    """
    count, real, siblings = int(sources.max()) + 1, rows != pad, sources[:, None] == sources
    if count == len(rows):
        return None
    alike = (rows[:, None] == rows).byte().cummin(dim=2).values * siblings[..., None]
    owners = alike.argmax(dim=1)  # The first row that has each prefix.
    new = real & (owners == torch.arange(len(rows), device=rows.device)[:, None])
    earlier = (siblings.tril(-1) * new.sum(dim=1)).sum(dim=1, keepdim=True)
    nodes = (earlier + new.cumsum(dim=1) - 1).gather(0, owners) * real
    size = int(nodes.max()) + 1
    if size > _MOST_NODES or count * size >= rows.numel():
        return None
    places = sources[:, None] * size + nodes
    tokens, depths = rows.new_full((count * size,), pad), rows.new_zeros(count * size)
    tokens[places[new]], depths[places[new]] = rows[new], new.nonzero()[:, 1]
    mask = torch.full((count * size, size), -torch.inf, device=rows.device)
    later, before = torch.tril_indices(rows.size(1), rows.size(1), device=rows.device)
    mask[places[:, later], nodes[:, before] * real[:, later]] = 0
    mask[:, 0] = 0
    return PrefixTrees(
        tokens.view(count, size), depths.view(count, size), mask.view(count, 1, size, size), places
    )
