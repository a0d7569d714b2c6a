"""Lines to tensors, for training and scoring alike.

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

# Where a batch has long lines, its windows are read this many at a time, which bounds the memory.
_WINDOWS_AT_ONCE = 16


def collate(examples: Sequence[Example]) -> Batch:
    by_line = [example.windows() for example in examples]
    windows = [window for line in by_line for window in line]
    lines = np.repeat(np.arange(len(examples)), [len(line) for line in by_line])
    # Each window has a gap more than it has words, and shares a gap with the next window of its line.
    gaps = np.array([len(mt.word_lengths) + 1 for _, mt in windows])
    shared_gaps = np.repeat(np.arange(len(windows)) - lines, gaps)
    step = _WINDOWS_AT_ONCE if len(windows) > len(examples) else len(windows)
    return Batch(
        parts=[_windows(windows[start : start + step]) for start in range(0, len(windows), step)],
        window_lines=torch.from_numpy(lines),
        window_sizes=_tensor([len(src.ids) + len(mt.ids) + 1 for src, mt in windows]),
        window_gaps=torch.from_numpy(np.arange(gaps.sum()) - shared_gaps),
        src_words=_tensor([len(x.src.word_lengths) - len(x.src_continuing) for x in examples]),
        mt_words=_tensor([len(x.mt.word_lengths) - len(x.mt_continuing) for x in examples]),
        long_words=_long_words(examples),
    )


def to_device(batch: Any, device: torch.device) -> Any:
    """A copy of a batch, or of any part of one, with every tensor on the device."""
    if isinstance(batch, dict):
        return {name: to_device(item, device) for name, item in batch.items()}
    return [to_device(item, device) for item in batch] if isinstance(batch, list) else batch.to(device)


def padded_runs(lengths: Sequence[int], most: int) -> Iterator[slice]:
    """Runs of rows that would have at most ``most`` tokens if they were padded. A longer row runs alone."""
    start = longest = 0
    for end, length in enumerate(lengths):
        longest = max(longest, length)
        if longest * (end - start + 1) > most and end > start:
            yield slice(start, end)
            start, longest = end, length
    if lengths:
        yield slice(start, len(lengths))


def _long_words(examples: Sequence[Example]) -> dict[str, torch.Tensor]:
    if not any(example.src_continuing or example.mt_continuing for example in examples):
        return {}
    src = [_starts_word(example.src, example.src_continuing) for example in examples]
    mt = [_starts_word(example.mt, example.mt_continuing) for example in examples]
    # There is a gap before each part that starts a word, and one at the end of each line.
    is_gap = np.concatenate([np.append(starts, True) for starts in mt])
    return {
        "src": _tensor(np.concatenate(src).cumsum() - 1),
        "mt": _tensor(np.concatenate(mt).cumsum() - 1),
        "gaps": _tensor(np.flatnonzero(is_gap)),
    }


def _starts_word(side: Encoded, continuing: Sequence[int]) -> NDArray[np.bool_]:
    starts = np.ones(len(side.word_lengths), bool)
    starts[list(continuing)] = False
    return starts


def _windows(windows: Sequence[tuple[Encoded, Encoded]]) -> Windows:
    sources: dict[tuple[int, ...], int] = {}
    source_index = [sources.setdefault(tuple(src.ids), len(sources)) for src, _ in windows]
    return Windows(
        src=_side([src for src, _ in windows]),
        mt=_side([mt for _, mt in windows]),
        distinct_sources=_tensor(np.unique(source_index, return_index=True)[1]),
        source_index=_tensor(source_index),
    )


def _side(rows: Sequence[Encoded]) -> SideBatch:
    lengths = np.array([len(row.ids) for row in rows])
    is_token = np.arange(lengths.max()) < lengths[:, None]
    tokens = np.zeros(is_token.shape, np.int64)
    tokens[is_token] = np.concatenate([row.ids for row in rows])
    word_lengths = np.concatenate([row.word_lengths for row in rows]).astype(np.int64)
    token_places = np.flatnonzero(np.pad(is_token, ((0, 0), (1, 1))))
    starts = np.arange(len(rows)) * (is_token.shape[1] + 2)
    return SideBatch(
        tokens=torch.from_numpy(tokens),
        lengths=_tensor(lengths),
        token_places=_tensor(token_places),
        token_words=_tensor(np.repeat(np.arange(len(word_lengths)), word_lengths)),
        word_lengths=_tensor(word_lengths),
        gap_places=_tensor(np.sort(np.concatenate([starts, token_places[word_lengths.cumsum() - 1]]))),
    )


def _tensor(values: Sequence[int] | NDArray[np.integer]) -> torch.Tensor:
    return torch.from_numpy(np.asarray(values, np.int64))
