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

# Logits are made for this many positions at a time: 64 MB with XLM-R's vocabulary.
_POSITIONS_AT_ONCE = 64


class Generator:
    """A frozen masked language model, with its codec and the id of its mask token."""

    def __init__(self, name: str, device: str) -> None:
        self.device = find_device(device)
        loaded = read_model(name, MASKED_LM)
        vocabulary = read_vocabulary(name)
        if loaded.config.model_type not in PACKED_TYPES or "mask_token" not in vocabulary["special"]:
            raise InputError(f"{name}: a generator is an ELECTRA, BERT, ALBERT, RoBERTa or XLM-R with a mask")
        self.model = build_model(loaded.config, MASKED_LM)
        self.model.load_state_dict(loaded.state_dict())
        self.model.to(self.device).eval().requires_grad_(False)
        self.frame = Frame(*vocabulary["frame"])
        self.codec = HubCodec(vocabulary["tokenizer"], vocabulary["unknown"], max_positions(self.model) - 2)
        self.mask = self.codec.control_id(vocabulary["special"]["mask_token"])

    def logits(self, rows: Sequence[Sequence[int]], positions: Sequence[Sequence[int]]) -> Iterator[Tensor]:
        """Yield the logits over the vocabulary at each of each row's ``positions``, in turn.

        A long row is read in windows.
        """
        size = self.codec.max_tokens
        windows = []
        window_positions = []
        for row, row_positions in zip(rows, positions, strict=True):
            for start in range(0, len(row), size):
                end = start + size
                # The 1 allows for the start token.
                wanted = [position - start + 1 for position in row_positions if start <= position < end]
                if wanted:
                    windows.append([self.frame.start, *row[start:end], self.frame.end])
                    window_positions.append(wanted)
        for batch in batch_slices([len(window) for window in windows], BATCH_TOKENS[self.device.type]):
            states = self._states_at(windows[batch], window_positions[batch])
            for some_states in states.split(_POSITIONS_AT_ONCE):
                yield from word_logits(self.model, some_states).cpu()

    def _states_at(self, rows: Sequence[Sequence[int]], positions: Sequence[Sequence[int]]) -> Tensor:
        """Return the last layer's states at each row's ``positions``: (all positions, width)."""
        lengths = [len(row) for row in rows]
        padded = pad_sequence([torch.tensor(row) for row in rows], batch_first=True).to(self.device)
        packing = Packing(padded.new_tensor(lengths), padded.size(1))
        embedded = self.model.get_input_embeddings()(packing.pack(padded))
        indices = []
        for row_start, row_positions in zip(accumulate(lengths, initial=0), positions, strict=False):
            indices += [row_start + position for position in row_positions]
        return run_encoder(self.model.base_model, packing, embedded)[-1][indices]
