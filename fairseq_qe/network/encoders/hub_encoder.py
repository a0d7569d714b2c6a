"""A Hugging Face encoder as a part of our models."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_qe.network.dropout import Dropout
from fairseq_qe.network.encoders.bert import PackedBert
from fairseq_qe.network.encoders.int8 import use_int8
from fairseq_qe.network.encoders.packed import PACKED_TYPES, Packing
from fairseq_qe.network.sequences import length_mask
from fairseq_qe.tokens.hub_codec import MARKS

_LAYER = re.compile(r"\b(?:h|layer|layers)\.(\d+)\.")
_EMBEDDINGS = re.compile(r"embeddings|wte\.|wpe\.")
_SAMPLE_WORDS, _SAMPLE_LENGTH = 30_000, 48


class Frame(NamedTuple):
    """An encoder's control tokens: ``start A end`` for one text, and ``start A middle B end`` for two.

    ``second_type`` is the token type of ``B end``.
    """

    start: int
    middle: Sequence[int]
    end: int
    second_type: int


def first_position(model: Any) -> int:
    """RoBERTa's family counts positions from after its padding token."""
    return int(getattr(getattr(model, "embeddings", None), "padding_idx", -1)) + 1


def use_cheap_dropout(model: nn.Module, p: float) -> None:
    for module in list(model.modules()):
        for name, child in module.named_children():
            if isinstance(child, nn.Dropout):
                setattr(module, name, Dropout(p))


def run_encoder(model: Any, packing: Packing, embedded: Tensor, types: Tensor | None = None) -> list[Tensor]:
    """The word embeddings of the packed tokens to each layer's states: all are (tokens, width)."""
    if isinstance(model, PackedBert):
        return list(model(packing, embedded, types))
    inputs = {"inputs_embeds": embedded} | ({} if types is None else {"token_type_ids": types})
    if model.config.model_type not in PACKED_TYPES:
        inputs = {name: packing.unpack(values) for name, values in inputs.items()}
        output = model(**inputs, attention_mask=packing.mask.long(), output_hidden_states=True)
        return [packing.pack(states) for states in output.hidden_states[1:]]
    inputs["position_ids"] = packing.positions + first_position(model)
    inputs = {name: values[None] for name, values in inputs.items()}
    output = model(**inputs, packing=packing, output_hidden_states=True)
    return [states.squeeze(0) for states in output.hidden_states[1:]]


def word_logits(model: Any, states: Tensor) -> Tensor:
    """A masked language model's head alone, so that only the places that matter pay for it."""
    for part in model.children():
        if part is not model.base_model:
            states = part(states)
    return states.float()


def join_texts(frame: Sequence[Sequence[int]], *texts: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
    """Put each text's (tokens, lengths) between two runs of ``frame``, and return the same for the whole."""
    tokens, lengths = texts[0]
    pieces, masks = [], []
    for control, text in zip(frame, [*texts, None], strict=True):
        pieces.append(tokens.new_tensor(control).expand(len(lengths), -1))
        masks.append(torch.ones_like(pieces[-1], dtype=torch.bool))
        if text:
            pieces.append(text[0])
            masks.append(length_mask(text[1], text[0].size(1)))
    mask = torch.cat(masks, dim=1)
    lengths = mask.sum(dim=1)
    order = (~mask).byte().argsort(dim=1, stable=True)[:, : int(lengths.max())]
    return torch.cat(pieces, dim=1).gather(1, order), lengths


class HubEncoder(nn.Module):
    """Reads the tokens of a :class:`MarkedCodec`. The marks get embeddings of their own, which start at zero.

    Args:
        mix_layers: Give a learned average of all layers, in place of the last.
    """

    def __init__(self, model: Any, frame: Frame, mix_layers: bool) -> None:
        super().__init__()
        self.model, self.frame, self.width = model, frame, int(model.config.hidden_size)
        self.layers = int(model.config.num_hidden_layers)
        self.marks_in = nn.Parameter(torch.zeros(MARKS, model.get_input_embeddings().embedding_dim))
        # The marks are added to the output too, where frozen layers do not stand in their way.
        self.marks_out = nn.Parameter(torch.zeros(MARKS, self.width))
        self.mix = nn.Parameter(torch.linspace(0, 2, self.layers)) if mix_layers else None

    def forward(self, *texts: tuple[Tensor, Tensor]) -> Tensor:
        """One or two texts, as (tokens, lengths), to (rows, length, width) with their control tokens."""
        packing, marks, layers = self.read(*texts)
        states = layers[-1]
        if self.mix is not None:
            weights = zip(self.mix.softmax(dim=0), layers, strict=True)
            states = sum(weight * functional.layer_norm(x, (self.width,)) for weight, x in weights)  # type: ignore[assignment]
        return packing.unpack(states + functional.embedding(marks, self.marks_out))

    def read(self, *texts: tuple[Tensor, Tensor]) -> tuple[Packing, Tensor, list[Tensor]]:
        """How the tokens are packed, their marks, and each layer's states."""
        frame = [[self.frame.start], *[self.frame.middle] * (len(texts) - 1), [self.frame.end]]
        padded, lengths = join_texts([[MARKS * i for i in run] for run in frame], *texts)
        packing = Packing(lengths, padded.size(1))
        tokens, types = packing.pack(padded), None
        ids, marks = tokens // MARKS, tokens % MARKS
        if len(texts) > 1 and self.frame.second_type:
            last_of_first = (texts[0][1] + len(self.frame.middle))[:, None].expand_as(padded)
            types = (packing.positions > packing.pack(last_of_first)) * self.frame.second_type
        embedded = self.model.get_input_embeddings()(ids) + functional.embedding(marks, self.marks_in)
        return packing, marks, run_encoder(self.model, packing, embedded, types)

    def use_int8(self) -> None:
        """Which channels are large hardly depends on the text, so they are found from made-up tokens."""
        words = min(self.model.get_input_embeddings().num_embeddings, _SAMPLE_WORDS)
        length = min(self.model.config.max_position_embeddings // 4, _SAMPLE_LENGTH)
        tokens = MARKS * torch.randint(words, (2, length), generator=torch.Generator().manual_seed(0))
        training = {module: module.training for module in self.modules()}
        use_int8(self.eval().model, lambda: self.read((tokens, torch.full((2,), length))))
        for module, mode in training.items():
            module.training = mode

    def depths(self) -> Iterator[tuple[int, nn.Parameter]]:
        """Each pretrained parameter with its layer: 0 for embeddings, and the last for any that is shared."""
        for name, parameter in self.model.named_parameters():
            layer = _LAYER.search(name)
            yield int(layer[1]) + 1 if layer else 0 if _EMBEDDINGS.search(name) else self.layers, parameter
