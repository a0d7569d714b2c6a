"""The two steps of every QE system, and what passes between them.

    windows --extractor--> features per token --estimator--> outputs

Features have a place before a row's tokens and one after them, so a side of T tokens has T + 2 places.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypedDict

import torch
from torch import Tensor, nn

from fairseq_qe.outputs import OUTPUTS, Level
from fairseq_qe.tokens.codec import Codec


class SideBatch(TypedDict):
    """The sources or the translations of some windows.

    Attributes:
        tokens: (rows, T), with no control tokens. What follows a row's length means nothing.
        lengths: (rows,)
        token_places: (tokens,), each token's place in the flattened (rows, T + 2).
        token_words: (tokens,), each token's word, counted through all rows.
        word_lengths: (words,)
        gap_places: (words + rows,), the place just before each gap.
    """

    tokens: Tensor
    lengths: Tensor
    token_places: Tensor
    token_words: Tensor
    word_lengths: Tensor
    gap_places: Tensor


class Windows(TypedDict):
    """Pairs that are read at once. Source row ``distinct_sources[source_index[i]]`` equals row i."""

    src: SideBatch
    mt: SideBatch
    distinct_sources: Tensor
    source_index: Tensor


class Batch(TypedDict):
    """Whole lines. Most have one window.

    Attributes:
        parts: The windows, in order.
        window_lines: (windows,), each window's line.
        window_sizes: (windows,), its weight in that line's scores.
        window_gaps: For each gap of each window, which of the lines' gaps it is.
        src_words: (lines,), the number of source words.
        mt_words: (lines,), the number of words in the translation.
        long_words: Empty, unless the windows hold a word in several parts. Then ``src`` and ``mt`` give the
            word of each part, and ``gaps`` lists the gaps that are not inside a word.
    """

    parts: list[Windows]
    window_lines: Tensor
    window_sizes: Tensor
    window_gaps: Tensor
    src_words: Tensor
    mt_words: Tensor
    long_words: dict[str, Tensor]


def values_per_line(name: str, batch: Batch) -> Tensor:
    """How many of a flat output's values each line has: (lines,)."""
    output = OUTPUTS[name]
    words = batch["src_words"] if output.side == "src" else batch["mt_words"]
    if output.level is Level.LINE:
        return torch.ones_like(words)
    return words + 1 if output.level is Level.GAP else words


# A batch, and its flat labels for each output.
LabelledBatch = tuple[Batch, Mapping[str, Tensor]]


class Features(NamedTuple):
    """Each is (rows, T + 2, width)."""

    src: Tensor
    mt: Tensor


class Extractor(nn.Module):
    """``forward(Windows) -> Features``.

    Attributes:
        codecs: The source's and the translation's. With a ``TextCodec``, each subword counts as a word.
        mt_columns: The width of each named block of the translation's features, in order.
        pads: Whether padding costs it time, so that a training batch should hold lines of one length.
        shares_sources: Whether it reads a source once for all its translations in a batch.
    """

    codecs: Sequence[Codec]
    src_width: int
    mt_columns: Mapping[str, int]
    pads: bool = True
    shares_sources: bool = True


class Estimator(nn.Module):
    """``forward(Features, Windows) -> dict``: a flat tensor for each output.

    A score has a value for each row. Tags have a logit of BAD for each word or gap. Spans have a row of
    logits for each subword, in the order of ``SPAN_COLUMNS``.
    """

    def survey(self, batches: Iterable[LabelledBatch]) -> None:
        """Look at the whole training set before training. Only an estimator that keeps statistics does."""


def pool_words(states: Tensor, side: SideBatch) -> Tensor:
    """The mean of each word's tokens: (rows, T + 2, ...) to (words, ...), in float32."""
    tokens = states.flatten(0, 1).index_select(0, side["token_places"]).float()
    sums = tokens.new_zeros(len(side["word_lengths"]), *tokens.shape[1:])
    sums = sums.index_add(0, side["token_words"], tokens)
    return sums / side["word_lengths"].view(-1, *[1] * (sums.dim() - 1))
