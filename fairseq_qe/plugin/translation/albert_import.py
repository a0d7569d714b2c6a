"""Moving an ALBERT's embeddings onto a translation model's source dictionary."""

import logging
from argparse import Namespace
from copy import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch
from fairseq.data import Dictionary
from torch import Tensor

from fairseq_qe.checkpoints import hub_files
from fairseq_qe.errors import InputError
from fairseq_qe.network.encoders import hub_models
from fairseq_qe.network.encoders.hub_encoder import Frame
from fairseq_qe.plugin.translation.albert_embedding import ContextualEmbedding, FactorisedEmbedding
from fairseq_qe.tokens.dictionary_tokenizer import symbol_pieces
from fairseq_qe.tokens.hub_codec import HubCodec

if TYPE_CHECKING:
    from transformers import PreTrainedModel

logger = logging.getLogger(__name__)

# ALBERT must know at least this share of the source's running words. Any vocabulary has the digits and
# punctuation, so they are not counted.
_MIN_COVERAGE = 0.1


@dataclass
class AlbertImport:
    """A pretrained ALBERT, with its embeddings rearranged to follow a fairseq dictionary.

    Attributes:
        rows: (symbols, width): for each symbol of the dictionary, the mean embedding of its ALBERT tokens.
        covered: The indices of the symbols that ALBERT can tokenise. Others get its unknown token's row.
    """

    albert: "PreTrainedModel"
    rows: Tensor
    covered: Tensor

    @classmethod
    def read(cls, name: str, dictionary: Dictionary) -> "AlbertImport":
        model_type = hub_files.read_config(name).model_type
        if model_type != "albert":
            raise InputError(f"--albert {name}: is not an ALBERT, but of the type {model_type}")
        vocabulary = hub_files.read_vocabulary(name)
        codec = HubCodec(vocabulary["tokenizer"], vocabulary["unknown"], max_tokens=0)
        symbols = dictionary.symbols[dictionary.nspecial :]
        symbol_ids = symbol_pieces(symbols, codec)
        _report_coverage(name, symbols, dictionary.count[dictionary.nspecial :], symbol_ids)

        control_symbol_ids: list[list[int]] = [[] for _ in range(dictionary.nspecial)]
        all_ids = control_symbol_ids + symbol_ids
        covered = torch.tensor([index for index, ids in enumerate(all_ids) if ids])
        frame = Frame(*vocabulary["frame"])
        all_ids[dictionary.bos()] = [frame.start]
        all_ids[dictionary.eos()] = [frame.end]

        albert = hub_files.read_model(name)
        table = albert.get_input_embeddings().weight.detach()
        rows = torch.stack([table[ids or [codec.unknown]].mean(dim=0) for ids in all_ids])
        return cls(albert, rows, covered)

    def record_options(self, args: Namespace) -> None:
        """Put into the model's options all that it takes to build the model again."""
        width = self.rows.size(1)
        if args.source_embed_dim not in (None, width):
            raise InputError(f"--source-embed-dim {args.source_embed_dim}: ALBERT's table is {width} wide")
        args.source_embed_dim = width
        if args.albert_states:
            config = copy(self.albert.config)
            config.vocab_size = len(self.rows)
            config.pad_token_id = None
            args.albert_config = hub_models.config_text(config)

    def fill(self, embedding: FactorisedEmbedding) -> None:
        """Copy the pretrained weights into a translation model's source embedding."""
        embedding.fill(self.rows[self.covered], self.covered)
        if isinstance(embedding, ContextualEmbedding):
            weights = self.albert.state_dict() | {"embeddings.word_embeddings.weight": self.rows}
            embedding.albert.load_state_dict(weights)


def _report_coverage(name: str, symbols: list[str], counts: list[int], symbol_ids: list[list[int]]) -> None:
    """Log how much of the source text ALBERT's vocabulary covers, and refuse one that covers too little."""
    occurrences = 0
    covered_occurrences = 0
    piece_counts = []
    for symbol, count, ids in zip(symbols, counts, symbol_ids, strict=True):
        if any(map(str.isalpha, symbol)) and not symbol.startswith("madeupword"):
            piece_counts.append(len(ids))
            occurrences += max(count, 1)
            if ids:
                covered_occurrences += max(count, 1)
    share = covered_occurrences / max(occurrences, 1)
    unknown = piece_counts.count(0)
    whole = piece_counts.count(1)
    split = len(piece_counts) - whole - unknown
    report = (
        f"{name} covers {share:.1%} of the source text; of {len(piece_counts):,} symbols with letters, "
        f"{whole:,} have a row of their own, {split:,} are a mean of pieces and {unknown:,} are unknown"
    )
    if share < _MIN_COVERAGE:
        raise InputError(f"{report}. Pre-train one on this language with albert_pretraining")
    logger.info(report)
