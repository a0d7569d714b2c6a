"""Documents as pairs of consecutive segments, masked anew in each epoch."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
import regex
import torch
from numpy.typing import NDArray

from fairseq_qe.io.chunks import in_chunks
from fairseq_qe.plugin.sized_dataset import SizedDataset
from fairseq_qe.text.normalisation import composed

# The order label of a row that has only one sentence, and so nothing to swap.
NO_ORDER = -100
# A row has a start token, and a separator after each of its two segments.
CONTROL_TOKENS = 3
_SENTENCE_END = regex.compile(r"[\p{Sentence_Terminal}།༎༔]+")
# Each token has one of these two marks, or 0 if it continues a word.
_WORD_START = 1
_SENTENCE_START = 2
# The probabilities of masking one, two and three words in a row.
_NGRAM_PROBABILITIES = np.array([6, 3, 2]) / 11
# Of the chosen tokens, these shares become the mask and a random token. The rest are shown as they are.
_MASKED_SHARE = 0.8
_RANDOM_SHARE = 0.1

WordIds = Sequence[int]


@dataclass(frozen=True)
class Masking:
    """The settings and token ids for masking a row.

    Attributes:
        share: The share of the tokens that are chosen to be predicted.
        ordinary: The ids of all tokens but the control tokens.
    """

    share: float
    start: int
    separator: int
    mask: int
    ordinary: NDArray[np.int64]


class _MaskedRow(NamedTuple):
    """One row as ALBERT reads it. Each array has a value for every token, control tokens included.

    Attributes:
        shown: The tokens after masking.
        types: True in the second segment.
        chosen: True for the tokens to predict.
        swapped: 1 if the segments were swapped, 0 if they were not, or ``NO_ORDER``.
    """

    shown: NDArray[Any]
    originals: NDArray[Any]
    types: NDArray[np.bool_]
    chosen: NDArray[Any]
    swapped: int


class DocumentDataset(SizedDataset):
    """Rows of whole sentences from one document, so that their two segments meet as any two sentences do.

    Args:
        lines: Space-separated words. A blank line ends a document.
        max_tokens: The most tokens of text in a row. A sentence of over half that is split between words.
        seed: With ``shuffle`` each epoch draws anew. Without, every pass is the same.
    """

    def __init__(
        self,
        lines: Iterable[str],
        word_ids: Callable[[str], WordIds],
        max_tokens: int,
        masking: Masking,
        seed: int,
        shuffle: bool,
    ) -> None:
        self.masking = masking
        self._seed = seed
        self._epoch = 0
        tokens = array("i")
        marks = bytearray()
        row_starts = array("q")
        for has_text, document in groupby((composed(line).split() for line in lines), key=bool):
            if not has_text:
                continue
            row_starts.append(len(tokens))
            for words in document:
                for sentence in _sentences(words, word_ids, max_tokens // 2):
                    sentence_start = len(tokens)
                    for word in sentence:
                        tokens.extend(word)
                        marks += bytes([_WORD_START]).ljust(len(word), b"\0")
                    marks[sentence_start] = _SENTENCE_START
                    if len(tokens) - row_starts[-1] > max_tokens:
                        row_starts.append(sentence_start)
        self._tokens = np.asarray(tokens)
        self._marks = np.frombuffer(marks, np.uint8)
        self._row_bounds = np.append(row_starts, len(tokens)).astype(np.int64)
        super().__init__(np.diff(self._row_bounds) + CONTROL_TOKENS, shuffle, by_length=False)

    def set_epoch(self, epoch: int) -> None:
        self._epoch = epoch if self.shuffle else 0

    def commonest_share(self) -> float:
        """Return the accuracy of always guessing the commonest token."""
        return float(np.bincount(self._tokens).max() / len(self._tokens))

    def collater(self, samples: list[int]) -> dict[str, Any]:
        """Return a batch in which the rows' tokens come end to end, without padding."""
        if not samples:
            return {}
        rows = [self._masked_row(index) for index in samples]
        originals = np.concatenate([row.originals for row in rows])
        target_indices = np.flatnonzero(np.concatenate([row.chosen for row in rows]))
        inputs = {
            "tokens": np.concatenate([row.shown for row in rows]),
            "types": np.concatenate([row.types for row in rows]),
            "lengths": self.sizes[samples],
            "target_indices": target_indices,
        }
        return {
            "id": torch.tensor(samples),
            "nsentences": len(samples),
            "ntokens": len(inputs["tokens"]),
            "net_input": {name: torch.from_numpy(values).long() for name, values in inputs.items()},
            "target": torch.from_numpy(originals[target_indices]).long(),
            "swapped": torch.tensor([row.swapped for row in rows]),
        }

    def _masked_row(self, index: int) -> _MaskedRow:
        """Mask a row, split it into two segments at a random sentence, and swap those half the time."""
        random = np.random.default_rng([self._seed, self._epoch, index])
        span = slice(self._row_bounds[index], self._row_bounds[index + 1])
        tokens, marks = self._tokens[span], self._marks[span]
        chosen = choose_ngrams(np.flatnonzero(marks), len(tokens), self.masking.share, random)
        shown = self._hide(tokens, chosen, random)

        boundaries = np.flatnonzero(marks == _SENTENCE_START)[1:]
        if len(boundaries):
            boundary = int(boundaries[random.integers(len(boundaries))])
            swapped = int(random.integers(2))
        else:
            boundary = len(tokens)
            swapped = NO_ORDER
        first, second = slice(None, boundary), slice(boundary, None)
        if swapped == 1:
            first, second = second, first

        def with_controls(values: NDArray[Any], start: int = 0, separator: int = 0) -> NDArray[Any]:
            return np.concatenate([[start], values[first], [separator], values[second], [separator]])

        second_start = len(tokens[first]) + 2  # After the start token and the first separator.
        return _MaskedRow(
            shown=with_controls(shown, self.masking.start, self.masking.separator),
            originals=with_controls(tokens),
            types=np.arange(len(tokens) + CONTROL_TOKENS) >= second_start,
            chosen=with_controls(chosen),
            swapped=swapped,
        )

    def _hide(
        self, tokens: NDArray[Any], chosen: NDArray[np.bool_], random: np.random.Generator
    ) -> NDArray[Any]:
        """Return the tokens, with most of the chosen ones replaced by the mask or by a random token."""
        draws = np.where(chosen, random.random(len(tokens)), 1)
        ordinary = self.masking.ordinary
        random_tokens = ordinary[random.integers(len(ordinary), size=len(tokens))]
        shown = np.where(draws < _MASKED_SHARE + _RANDOM_SHARE, random_tokens, tokens)
        return np.where(draws < _MASKED_SHARE, self.masking.mask, shown)


def choose_ngrams(
    word_starts: NDArray[np.int64], size: int, share: float, random: np.random.Generator
) -> NDArray[np.bool_]:
    """Choose which of ``size`` tokens to predict, in runs of one to three whole words.

    On average ``share`` of the tokens are chosen, and always at least one word.
    """
    word_count = len(word_starts)
    word_bounds = [*word_starts.tolist(), size]
    chosen = np.zeros(size, bool)
    wanted = share * size
    remaining = wanted
    lengths = np.searchsorted(_NGRAM_PROBABILITIES.cumsum()[:-1], random.random(word_count)) + 1
    first_words = random.permutation(word_count)
    draws = random.random(word_count)
    for first_word, length, draw in zip(first_words.tolist(), lengths.tolist(), draws.tolist(), strict=True):
        start = word_bounds[first_word]
        end = word_bounds[min(first_word + length, word_count)]
        if chosen[start:end].any():
            continue
        # The run that crosses the limit is taken with the probability that keeps the mean.
        if remaining < wanted and draw * (end - start) >= remaining:
            break
        chosen[start:end] = True
        remaining -= end - start
    return chosen


def _sentences(words: list[str], word_ids: Callable[[str], WordIds], limit: int) -> Iterator[list[WordIds]]:
    """Yield a line's sentences as the ids of each word. One of over ``limit`` tokens is split."""
    sentence: list[WordIds] = []
    size = 0
    for previous, word in pairwise(["", *words]):
        starts_sentence = bool(_SENTENCE_END.fullmatch(previous) and not _SENTENCE_END.fullmatch(word))
        for ids in in_chunks(word_ids(word), limit):  # A word that fills a row is read as several.
            if size + len(ids) > limit or starts_sentence:
                yield sentence
                sentence = []
                size = 0
                starts_sentence = False
            sentence.append(ids)
            size += len(ids)
    if sentence:
        yield sentence
