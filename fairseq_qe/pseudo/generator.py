"""The masked language model that chooses a pseudo translation's wrong words."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from fairseq_qe.checkpoints.hub_files import read_model, read_vocabulary
from fairseq_qe.errors import InputError
from fairseq_qe.network.batch import batch_slices
from fairseq_qe.network.devices import BATCH_TOKENS, find_device
from fairseq_qe.network.encoders.hub_encoder import Frame, run_encoder, word_logits
from fairseq_qe.network.encoders.hub_models import MASKED_LM, build_model, max_positions
from fairseq_qe.network.encoders.packed import PACKED_TYPES, Packing
from fairseq_qe.tokens.hub_codec import HubCodec

# Logits are made for this many places at a time: 64 MB with XLM-R's vocabulary.
_PLACES_AT_ONCE = 64


class Generator:
    def __init__(self, name: str, device: str) -> None:
        self.device = find_device(device)
        loaded, vocabulary = read_model(name, MASKED_LM), read_vocabulary(name)
        if loaded.config.model_type not in PACKED_TYPES or "mask_token" not in vocabulary["special"]:
            raise InputError(f"{name}: a generator is an ELECTRA, BERT, ALBERT, RoBERTa or XLM-R with a mask")
        self.model = build_model(loaded.config, MASKED_LM)
        self.model.load_state_dict(loaded.state_dict())
        self.model.to(self.device).eval().requires_grad_(False)
        self.frame = Frame(*vocabulary["frame"])
        self.codec = HubCodec(vocabulary["tokenizer"], vocabulary["unknown"], max_positions(self.model) - 2)
        self.mask = self.codec.control_id(vocabulary["special"]["mask_token"])

    def logits(self, rows: Sequence[Sequence[int]], places: Sequence[Sequence[int]]) -> Iterator[Tensor]:
        """The vocabulary's logits at each of the rows' places, in turn. A long row is read in parts."""
        size, parts, wanted = self.codec.max_tokens, [], []
        for row, row_places in zip(rows, places, strict=True):
            for start in range(0, len(row), size):
                if here := [place - start + 1 for place in row_places if start <= place < start + size]:
                    parts.append([self.frame.start, *row[start : start + size], self.frame.end])
                    wanted.append(here)
        for batch in batch_slices(list(map(len, parts)), BATCH_TOKENS[self.device.type]):
            states = self._states(parts[batch], wanted[batch])
            for some in states.split(_PLACES_AT_ONCE):
                yield from word_logits(self.model, some).cpu()

    def _states(self, rows: Sequence[Sequence[int]], places: Sequence[Sequence[int]]) -> Tensor:
        lengths = list(map(len, rows))
        padded = pad_sequence([torch.tensor(row) for row in rows], batch_first=True).to(self.device)
        packing = Packing(padded.new_tensor(lengths), padded.size(1))
        embedded = self.model.get_input_embeddings()(packing.pack(padded))
        starts = accumulate(lengths, initial=0)
        chosen = [start + place for start, row in zip(starts, places, strict=False) for place in row]
        return run_encoder(self.model.base_model, packing, embedded)[-1][chosen]
