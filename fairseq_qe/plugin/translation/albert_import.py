"""Moving an ALBERT's embeddings onto a translation model's source dictionary."""

import logging
from argparse import Namespace
from copy import copy
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from fairseq_qe.checkpoints import hub_files
from fairseq_qe.errors import InputError
from fairseq_qe.network.encoders import hub_models
from fairseq_qe.plugin.translation.albert_embedding import ContextualEmbedding, FactorisedEmbedding
from fairseq_qe.tokens.dictionary_tokenizer import symbol_pieces
from fairseq_qe.tokens.hub_codec import HubCodec

logger = logging.getLogger(__name__)

# Of the source's running words. Any vocabulary has the digits and punctuation, so they are not counted.
_LEAST_COVERAGE = 0.1


@dataclass
class AlbertImport:
    """
    Attributes:
        rows: (symbols, width): for each symbol of the dictionary, the mean of the rows that spell it.
        covered: The symbols that ALBERT can spell. The other rows are that of its unknown token.
    """

    albert: Any
    rows: Tensor
    covered: Tensor

    @classmethod
    def read(cls, name: str, dictionary: Any) -> "AlbertImport":
        if (kind := hub_files.read_config(name).model_type) != "albert":
            raise InputError(f"--albert {name}: is not an ALBERT, but of the type {kind}")
        vocabulary, first = hub_files.read_vocabulary(name), dictionary.nspecial
        codec = HubCodec(vocabulary["tokenizer"], vocabulary["unknown"], max_tokens=0)
        pieces = [list[int]() for _ in range(first)] + symbol_pieces(dictionary.symbols[first:], codec)
        _report_coverage(name, dictionary.symbols[first:], dictionary.count[first:], pieces[first:])
        covered = torch.tensor([i for i, ids in enumerate(pieces) if ids])
        pieces[dictionary.bos()], pieces[dictionary.eos()] = vocabulary["frame"][:1], vocabulary["frame"][2:3]
        albert = hub_files.read_model(name)
        table = albert.get_input_embeddings().weight.detach()
        return cls(
            albert, torch.stack([table[ids or [codec.unknown]].mean(dim=0) for ids in pieces]), covered
        )

    def describe(self, args: Namespace) -> None:
        """Put into the model's options all that it takes to build the model again."""
        if args.source_embed_dim not in (None, width := self.rows.size(1)):
            raise InputError(f"--source-embed-dim {args.source_embed_dim}: ALBERT's table is {width} wide")
        args.source_embed_dim = width
        if args.albert_states:
            config = copy(self.albert.config)
            config.vocab_size, config.pad_token_id = len(self.rows), None
            args.albert_config = hub_models.config_text(config)

    def fill(self, embedding: FactorisedEmbedding) -> None:
        embedding.fill(self.rows[self.covered], self.covered)
        if isinstance(embedding, ContextualEmbedding):
            weights = self.albert.state_dict() | {"embeddings.word_embeddings.weight": self.rows}
            embedding.albert.load_state_dict(weights)


def _report_coverage(name: str, symbols: list[str], counts: list[int], pieces: list[list[int]]) -> None:
    words = [
        (max(count, 1), len(ids))
        for symbol, count, ids in zip(symbols, counts, pieces, strict=True)
        if any(map(str.isalpha, symbol)) and not symbol.startswith("madeupword")
    ]
    share = sum(count for count, size in words if size) / max(sum(count for count, _ in words), 1)
    whole, spelt = sum(size == 1 for _, size in words), sum(size > 1 for _, size in words)
    report = (
        f"{name} covers {share:.1%} of the source text; of {len(words):,} symbols with letters, "
        f"{whole:,} have a row of their own, {spelt:,} are a mean of pieces and "
        f"{len(words) - whole - spelt:,} are unknown"
    )
    if share < _LEAST_COVERAGE:
        raise InputError(f"{report}. Pre-train one on this language with albert_pretraining")
    logger.info(report)
