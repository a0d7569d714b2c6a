"""Collating lines into batches of tensors, for training and scoring alike.

Batches are plain dicts, which fairseq can move between devices.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from fairseq_qe.network.interface import Batch, SideBatch, Windows
from fairseq_qe.tokens.codec import Encoded
from fairseq_qe.tokens.windows import Example

# To bound the memory, no more windows are read at a time than this, or than the batch has lines.
_WINDOWS_AT_ONCE = 16


def collate(examples: Sequence[Example]) -> Batch:
    """Return the batch that a QE network reads for these lines."""
    windows_by_line = [example.windows() for example in examples]
    windows = [window for line in windows_by_line for window in line]
    window_lines = np.repeat(np.arange(len(examples)), [len(line) for line in windows_by_line])
    # Each window has a gap more than it has words, and shares a gap with the next window of its line.
    gap_counts = np.array([len(mt.word_lengths) + 1 for _, mt in windows])
    shared_gaps_so_far = np.repeat(np.arange(len(windows)) - window_lines, gap_counts)
    step = max(_WINDOWS_AT_ONCE, len(examples))
    return Batch(
        parts=[_collate_windows(windows[start : start + step]) for start in range(0, len(windows), step)],
        window_lines=torch.from_numpy(window_lines),
        window_sizes=_int_tensor([len(src.ids) + len(mt.ids) + 1 for src, mt in windows]),
        window_gaps=torch.from_numpy(np.arange(gap_counts.sum()) - shared_gaps_so_far),
        src_words=_int_tensor([len(line.src.word_lengths) - len(line.src_continuing) for line in examples]),
        mt_words=_int_tensor([len(line.mt.word_lengths) - len(line.mt_continuing) for line in examples]),
        long_words=_long_words(examples),
    )


def to_device(batch: Any, device: torch.device) -> Any:
    """Return a copy of a batch, or of any part of one, with every tensor on the device."""
    if isinstance(batch, dict):
        return {name: to_device(item, device) for name, item in batch.items()}
    if isinstance(batch, list):
        return [to_device(item, device) for item in batch]
    return batch.to(device)


def batch_slices(lengths: Sequence[int], max_tokens: int) -> Iterator[slice]:
    """Split consecutive rows into batches that have at most ``max_tokens`` tokens once they are padded.

    A row that is longer than that gets a batch of its own.
    """
    start = 0
    longest = 0
    for index, length in enumerate(lengths):
        longest = max(longest, length)
        rows = index - start + 1
        if longest * rows > max_tokens and rows > 1:
            yield slice(start, index)
            start = index
            longest = length
    if lengths:
        yield slice(start, len(lengths))


def _long_words(examples: Sequence[Example]) -> dict[str, torch.Tensor]:
    """Return a batch's ``long_words``, which :class:`Batch` describes."""
    if not any(example.src_continuing or example.mt_continuing for example in examples):
        return {}
    src_starts = [_starts_word(example.src, example.src_continuing) for example in examples]
    mt_starts = [_starts_word(example.mt, example.mt_continuing) for example in examples]
    # There is a gap before each part that starts a word, and one at the end of each line.
    is_gap = np.concatenate([np.append(starts, True) for starts in mt_starts])
    return {
        "src": _int_tensor(np.concatenate(src_starts).cumsum() - 1),
        "mt": _int_tensor(np.concatenate(mt_starts).cumsum() - 1),
        "gaps": _int_tensor(np.flatnonzero(is_gap)),
    }


def _starts_word(side: Encoded, continuing: Sequence[int]) -> NDArray[np.bool_]:
    """Return for each part whether it starts a word, as opposed to continuing a long one."""
    starts = np.ones(len(side.word_lengths), bool)
    starts[list(continuing)] = False
    return starts


def _collate_windows(windows: Sequence[tuple[Encoded, Encoded]]) -> Windows:
    # Distinct sources are numbered in the order in which they first appear.
    source_numbers: dict[tuple[int, ...], int] = {}
    source_index = [source_numbers.setdefault(tuple(src.ids), len(source_numbers)) for src, _ in windows]
    _, first_rows = np.unique(source_index, return_index=True)
    return Windows(
        src=_collate_side([src for src, _ in windows]),
        mt=_collate_side([mt for _, mt in windows]),
        distinct_sources=_int_tensor(first_rows),
        source_index=_int_tensor(source_index),
    )


def _collate_side(rows: Sequence[Encoded]) -> SideBatch:
    lengths = np.array([len(row.ids) for row in rows])
    is_token = np.arange(lengths.max()) < lengths[:, None]
    tokens = np.zeros(is_token.shape, np.int64)
    tokens[is_token] = np.concatenate([row.ids for row in rows])
    word_lengths = np.concatenate([row.word_lengths for row in rows]).astype(np.int64)
    # These index the flattened features, in which each row has an extra position at either end.
    token_places = np.flatnonzero(np.pad(is_token, ((0, 0), (1, 1))))
    row_starts = np.arange(len(rows)) * (is_token.shape[1] + 2)
    word_ends = token_places[word_lengths.cumsum() - 1]
    return SideBatch(
        tokens=torch.from_numpy(tokens),
        lengths=_int_tensor(lengths),
        token_places=_int_tensor(token_places),
        token_words=_int_tensor(np.repeat(np.arange(len(word_lengths)), word_lengths)),
        word_lengths=_int_tensor(word_lengths),
        gap_places=_int_tensor(np.sort(np.concatenate([row_starts, word_ends]))),
    )


def _int_tensor(values: Sequence[int] | NDArray[np.integer]) -> torch.Tensor:
    return torch.from_numpy(np.asarray(values, np.int64))
