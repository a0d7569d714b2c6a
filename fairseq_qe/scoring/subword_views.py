"""What a model says of a line's subwords, seen by word, by gap and by character."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from fairseq_qe.outputs import OUTPUTS, SIDES, Level
from fairseq_qe.scoring.backend import Prediction, WordedLine
from fairseq_qe.text.segmenters import word_offsets
from fairseq_qe.tokens.text_codec import Offsets, Pieces

Values = NDArray[np.float32]


def view_subwords(prediction: Prediction, line: WordedLine, pieces: Sequence[Pieces]) -> Prediction:
    """Turn the values of each subword into those of the line's words, gaps and characters."""
    words = cache(lambda side: word_offsets(line.texts[side], line.words[side]))
    viewed = {}
    for name, values in prediction.items():
        level, side = OUTPUTS[name].level, SIDES.index(OUTPUTS[name].side)
        if level is Level.WORD:
            values = _by_word(values, pieces[side], words(side))
        elif level is Level.GAP:
            gaps = pieces[side].gaps_around(words(side))
            values = np.where(gaps >= 0, values[gaps], np.float32(0))
        elif level is Level.SPAN:
            values = _by_character(values, pieces[side])
        viewed[name] = values
    return viewed


def _by_word(values: Values, pieces: Pieces, words: Sequence[Offsets]) -> Values:
    """The mean over each word's subwords."""
    firsts, ends = pieces.covering(words)
    sums = _after_zero(values).cumsum(axis=0, dtype=np.float64)
    counts = (ends - firsts).reshape(-1, *[1] * (values.ndim - 1))
    return ((sums[ends] - sums[firsts]) / counts).astype(np.float32)


def _by_character(values: Values, pieces: Pieces) -> Values:
    """Each character has the values of its subword, and zeros if it is in none."""
    places = np.arange(len(pieces.text))
    # Of two subwords with one character, as a lone space and the letter after it are, the later one counts.
    owners = np.searchsorted(pieces.starts, places, side="right")
    is_inside = places < _after_zero(pieces.ends)[owners]
    return _after_zero(values)[owners * is_inside]


def _after_zero[T: np.generic](values: NDArray[T]) -> NDArray[T]:
    """The same rows after a row of zeros. ``np.insert`` would take ten times as long."""
    return np.concatenate([np.zeros((1, *values.shape[1:]), values.dtype), values])
