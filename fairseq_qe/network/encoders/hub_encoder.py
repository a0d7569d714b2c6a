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

# These match the names of parameters.
_LAYER_NAME = re.compile(r"\b(?:h|layer|layers)\.(\d+)\.")
_EMBEDDING_NAME = re.compile(r"embeddings|wte\.|wpe\.")
# The random text that calibrates int8 is drawn from this many token ids, and is at most this long.
_CALIBRATION_VOCABULARY = 30_000
_CALIBRATION_LENGTH = 48


class Frame(NamedTuple):
    """An encoder's control tokens: ``start A end`` for one text, and ``start A middle B end`` for two.

    ``second_type`` is the token type of ``B end``.
    """

    start: int
    middle: Sequence[int]
    end: int
    second_type: int


def first_position(model: nn.Module) -> int:
    """Return the position id of a text's first token. RoBERTa's family counts from after its padding id."""
    embeddings = getattr(model, "embeddings", None)
    return int(getattr(embeddings, "padding_idx", -1)) + 1


def use_cheap_dropout(model: nn.Module, p: float) -> None:
    """Replace each of torch's dropout layers with ours, which is faster on a CPU, at the rate ``p``."""
    for module in list(model.modules()):
        for name, child in module.named_children():
            if isinstance(child, nn.Dropout):
                setattr(module, name, Dropout(p))


def run_encoder(model: Any, packing: Packing, embedded: Tensor, types: Tensor | None = None) -> list[Tensor]:
    """Return each layer's states for the word embeddings of packed tokens. All are (tokens, width)."""
    if isinstance(model, PackedBert):
        return list(model(packing, embedded, types))
    inputs = {"inputs_embeds": embedded}
    if types is not None:
        inputs["token_type_ids"] = types
    if model.config.model_type not in PACKED_TYPES:
        inputs = {name: packing.unpack(values) for name, values in inputs.items()}
        output = model(**inputs, attention_mask=packing.mask.long(), output_hidden_states=True)
        return [packing.pack(states) for states in output.hidden_states[1:]]
    inputs["position_ids"] = packing.positions + first_position(model)
    # transformers sees the packed tokens as a batch of one row.
    inputs = {name: values[None] for name, values in inputs.items()}
    output = model(**inputs, packing=packing, output_hidden_states=True)
    return [states.squeeze(0) for states in output.hidden_states[1:]]


def word_logits(model: nn.Module, states: Tensor) -> Tensor:
    """Apply only a masked language model's head, so that logits are computed just for the given states."""
    for part in model.children():
        if part is not model.base_model:
            states = part(states)
    return states.float()


def join_texts(control_ids: Sequence[Sequence[int]], *texts: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
    """Join texts row by row, with control tokens around them. Return the tokens and the lengths.

    Args:
        control_ids: The ids to put before each text, and lastly the ids to put at the end.
        texts: Each text's right-padded tokens and its lengths.
    """
    first_tokens, first_lengths = texts[0]
    rows = len(first_lengths)
    pieces = []
    masks = []
    for ids, text in zip(control_ids, [*texts, None], strict=True):
        controls = first_tokens.new_tensor(ids).expand(rows, -1)
        pieces.append(controls)
        masks.append(torch.ones_like(controls, dtype=torch.bool))
        if text is not None:
            tokens, lengths = text
            pieces.append(tokens)
            masks.append(length_mask(lengths, tokens.size(1)))
    is_token = torch.cat(masks, dim=1)
    joined_lengths = is_token.sum(dim=1)
    # A stable sort moves the padding to the end of each row.
    order = (~is_token).byte().argsort(dim=1, stable=True)[:, : int(joined_lengths.max())]
    return torch.cat(pieces, dim=1).gather(1, order), joined_lengths


class HubEncoder(nn.Module):
    """A pretrained encoder that reads the tokens of a :class:`MarkedCodec`.

    The tokens' marks get embeddings of their own, which start at zero.

    Args:
        model: A model from transformers, or a :class:`PackedBert`.
        mix_layers: Return a learned average of all layers, in place of the last layer.
    """

    def __init__(self, model: Any, frame: Frame, mix_layers: bool) -> None:
        super().__init__()
        self.model = model
        self.frame = frame
        self.width = int(model.config.hidden_size)
        self.layers = int(model.config.num_hidden_layers)
        self.marks_in = nn.Parameter(torch.zeros(MARKS, model.get_input_embeddings().embedding_dim))
        # The marks are added to the output too, where frozen layers do not stand in their way.
        self.marks_out = nn.Parameter(torch.zeros(MARKS, self.width))
        self.mix = nn.Parameter(torch.linspace(0, 2, self.layers)) if mix_layers else None

    def forward(self, *texts: tuple[Tensor, Tensor]) -> Tensor:
        """Encode one or two texts, each given as (tokens, lengths).

        Returns:
            (rows, length, width), including the states of the control tokens.
        """
        packing, marks, layers = self.run_layers(*texts)
        return packing.unpack(self.mixed(layers, marks))

    def mixed(self, layers: Sequence[Tensor], marks: Tensor) -> Tensor:
        """Return the output for the packed states of the last so many layers, and their tokens' marks."""
        states = layers[-1]
        if self.mix is not None:
            layers = layers[-self.layers :]
            weighted_layers = zip(self.mix[-len(layers) :].softmax(dim=0), layers, strict=True)
            states = sum(weight * functional.layer_norm(x, (self.width,)) for weight, x in weighted_layers)  # type: ignore[assignment]
        return states + functional.embedding(marks, self.marks_out)

    def run_layers(self, *texts: tuple[Tensor, Tensor]) -> tuple[Packing, Tensor, list[Tensor]]:
        """Run the encoder. Return how the tokens are packed, their marks, and each layer's states."""
        separators = [self.frame.middle for _ in texts[1:]]
        control_ids = [[self.frame.start], *separators, [self.frame.end]]
        marked_control_ids = [[MARKS * token_id for token_id in group] for group in control_ids]
        padded, lengths = join_texts(marked_control_ids, *texts)
        packing = Packing(lengths, padded.size(1))
        tokens = packing.pack(padded)
        ids = tokens // MARKS
        marks = tokens % MARKS
        types = None
        if len(texts) > 1 and self.frame.second_type:
            _, first_lengths = texts[0]
            end_of_first = (first_lengths + len(self.frame.middle))[:, None].expand_as(padded)
            in_second_text = packing.positions > packing.pack(end_of_first)
            types = in_second_text.long() * self.frame.second_type
        embedded = self.model.get_input_embeddings()(ids) + functional.embedding(marks, self.marks_in)
        return packing, marks, run_encoder(self.model, packing, embedded, types)

    def use_int8(self) -> None:
        """Run the frozen linear layers in int8.

        Which channels are large hardly depends on the text, so random tokens serve to calibrate them.
        """
        vocabulary_size = min(self.model.get_input_embeddings().num_embeddings, _CALIBRATION_VOCABULARY)
        length = min(self.model.config.max_position_embeddings // 4, _CALIBRATION_LENGTH)
        ids = torch.randint(vocabulary_size, (2, length), generator=torch.Generator().manual_seed(0))
        text = (MARKS * ids, torch.full((2,), length))
        was_training = {module: module.training for module in self.modules()}
        self.eval()
        use_int8(self.model, lambda: self.run_layers(text))
        for module, training in was_training.items():
            module.training = training

    def parameters_with_depth(self) -> Iterator[tuple[int, nn.Parameter]]:
        """Yield each pretrained parameter with the number of its layer, counted from 1.

        Embeddings have the depth 0. A parameter that the layers share counts as the last layer's.
        """
        for name, parameter in self.model.named_parameters():
            layer = _LAYER_NAME.search(name)
            if layer:
                depth = int(layer[1]) + 1
            elif _EMBEDDING_NAME.search(name):
                depth = 0
            else:
                depth = self.layers
            yield depth, parameter
