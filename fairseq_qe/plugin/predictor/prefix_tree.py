"""Decoding only once the prefixes that a source's translations share. In a beam, that is most of the tokens.

A decoder's state depends only on the source and the tokens so far. So each source's translations are merged
into a tree, and its nodes are read as one row, in which each node attends only to its ancestors.
"""

import copy
from typing import NamedTuple

import torch
from fairseq.models.transformer import TransformerDecoderBase
from torch import Tensor

from fairseq_qe.plugin.translation.gru_layers import EncoderOutput

# Larger trees are not used, since attention within a tree is quadratic.
_MAX_NODES = 1024


class PrefixTrees(NamedTuple):
    """A batch's translations, merged into one tree of prefixes for each source.

    Attributes:
        tokens: (sources, nodes), padded on the right.
        depths: (sources, nodes), each node's position in its translations.
        mask: (sources, 1, nodes, nodes): 0 from a node to itself and its ancestors, and -inf elsewhere.
        token_nodes: (rows, time), each token's node in the flattened (sources, nodes). Padding has the root.
    """

    tokens: Tensor
    depths: Tensor
    mask: Tensor
    token_nodes: Tensor

    def decode(self, decoder: TransformerDecoderBase, encoded: EncoderOutput) -> Tensor:
        """Return the states of the original rows, (rows, time, width). The decoder needs our attention."""
        # The copy has the same weights. Other threads go on using the decoder itself.
        tree_decoder = copy.copy(decoder)
        vars(tree_decoder)["buffered_future_mask"] = lambda _: self.mask
        if decoder.embed_positions is not None:
            unpadded_row = torch.full_like(self.token_nodes[:1], decoder.dictionary.eos())
            position_embeddings = decoder.embed_positions(unpadded_row)[0]
            vars(tree_decoder)["embed_positions"] = lambda *_, **__: position_embeddings[self.depths]
        states: Tensor = tree_decoder.extract_features(self.tokens, encoded, alignment_layer=-1)[0]
        return states.flatten(0, 1)[self.token_nodes]


def prefix_trees(rows: Tensor, sources: Tensor, pad: int) -> PrefixTrees | None:
    """Merge the rows of each source into a tree. Return ``None`` where that would save nothing.

    Args:
        rows: (rows, time), padded on the right. All start with the same token.
        sources: (rows,), each row's source, numbered from 0.
    """
    tree_count = int(sources.max()) + 1
    if tree_count == len(rows):
        return None
    is_token = rows != pad
    nodes, is_new = _number_nodes(rows, sources, is_token)
    size = int(nodes.max()) + 1
    if size > _MAX_NODES or tree_count * size >= rows.numel():
        return None

    token_nodes = sources[:, None] * size + nodes
    tokens = rows.new_full((tree_count * size,), pad)
    tokens[token_nodes[is_new]] = rows[is_new]
    depths = rows.new_zeros(tree_count * size)
    depths[token_nodes[is_new]] = is_new.nonzero()[:, 1]

    mask = torch.full((tree_count * size, size), -torch.inf, device=rows.device)
    later, earlier = torch.tril_indices(rows.size(1), rows.size(1), device=rows.device)
    ancestors = torch.where(is_token[:, later], nodes[:, earlier], 0)
    mask[token_nodes[:, later], ancestors] = 0
    mask[:, 0] = 0  # Even a padding node attends to the root.
    return PrefixTrees(
        tokens=tokens.view(tree_count, size),
        depths=depths.view(tree_count, size),
        mask=mask.view(tree_count, 1, size, size),
        token_nodes=token_nodes,
    )


def _number_nodes(rows: Tensor, sources: Tensor, is_token: Tensor) -> tuple[Tensor, Tensor]:
    """Return each token's node within its tree, and whether it is the first token to reach that node."""
    same_source = sources[:, None] == sources
    # (rows, rows, time): whether two rows have the same source, and the same tokens up to this time.
    same_prefix = (rows[:, None] == rows).byte().cummin(dim=2).values * same_source[..., None]
    first_row_with_prefix = same_prefix.argmax(dim=1)
    is_new = is_token & (first_row_with_prefix == torch.arange(len(rows), device=rows.device)[:, None])
    nodes_of_earlier_rows = (same_source.tril(-1) * is_new.sum(dim=1)).sum(dim=1, keepdim=True)
    nodes = (nodes_of_earlier_rows + is_new.cumsum(dim=1) - 1).gather(0, first_row_with_prefix)
    return torch.where(is_token, nodes, 0), is_new
