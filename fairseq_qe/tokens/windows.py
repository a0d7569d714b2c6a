"""A line as a model reads it: token ids, split into windows if it is too long to read at once."""

import math
import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from fairseq_qe.tokens.codec import Codec, Encoded
from fairseq_qe.tokens.long_words import Parts, encode_in_parts
from fairseq_qe.tokens.text_codec import Pieces

_SENTENCE_END = re.compile(r".*[。！？।॥།༎]|[.!?…]+|.*\w{4}[.!?]")
# A cut moves to a sentence end if there is one within this share of a window's length.
_SENTENCE_END_REACH = 1 / 3

# A point where two windows meet: the number of source words and of MT words that precede it.
Cut = tuple[int, int]


class Example(NamedTuple):
    """A source and its translation as token ids. From here on, each part of a long word counts as a word.

    Attributes:
        cuts: The points where two windows meet.
        src_continuing: The indices of the source's words that are really a later part of a long word.
        mt_continuing: The indices of such words in the translation.
    """

    src: Encoded
    mt: Encoded
    cuts: Sequence[Cut] = ()
    src_continuing: Sequence[int] = ()
    mt_continuing: Sequence[int] = ()

    @classmethod
    def encode(cls, src: Sequence[str], mt: Sequence[str], codecs: Sequence[Codec]) -> "Example":
        """Encode the words of both sides, and plan windows if either side is too long for its codec."""
        return cls._from_parts(encode_in_parts(src, codecs[0]), encode_in_parts(mt, codecs[1]), codecs)

    @classmethod
    def from_pieces(cls, src: Pieces, mt: Pieces, codecs: Sequence[Codec]) -> "Example":
        """Like :meth:`encode`, for a model that reads the line as written. Each subword counts as a word."""
        source, translation = [
            Parts(side.texts, Encoded(side.ids, [1] * len(side.ids)), []) for side in (src, mt)
        ]
        return cls._from_parts(source, translation, codecs)

    @classmethod
    def _from_parts(cls, source: Parts, translation: Parts, codecs: Sequence[Codec]) -> "Example":
        src_limit, mt_limit = codecs[0].max_tokens, codecs[1].max_tokens
        cuts = []
        if len(source.encoded.ids) > src_limit or len(translation.encoded.ids) > mt_limit:
            cuts = _choose_cuts(_LongSide(source, src_limit), _LongSide(translation, mt_limit))
        return cls(source.encoded, translation.encoded, cuts, source.continuing, translation.continuing)

    @property
    def key(self) -> tuple[tuple[object, ...], ...]:
        """A hashable value that is equal for two examples exactly if a model reads them alike."""
        fields = (*self.src, *self.mt, self.cuts, self.src_continuing, self.mt_continuing)
        return tuple(map(tuple, fields))

    @property
    def size(self) -> int:
        """The number of tokens on the longer side, counting its start and end."""
        return max(len(self.src.ids), len(self.mt.ids)) + 2

    def windows(self) -> list[tuple[Encoded, Encoded]]:
        """Return the source and the translation of each window."""
        if not self.cuts:
            return [(self.src, self.mt)]
        src_cuts, mt_cuts = zip(*self.cuts, strict=True)
        return list(zip(_split_side(self.src, src_cuts), _split_side(self.mt, mt_cuts), strict=True))


def _split_side(side: Encoded, cuts: Sequence[int]) -> list[Encoded]:
    """Split one side before each of the words whose indices are in ``cuts``."""
    tokens_before = [0, *accumulate(side.word_lengths)]
    windows = []
    for start, end in pairwise([0, *cuts, len(side.word_lengths)]):
        ids = side.ids[tokens_before[start] : tokens_before[end]]
        windows.append(Encoded(ids, side.word_lengths[start:end]))
    return windows


class _LongSide:
    """One side of a long line. A position in it is the number of words that precede that point."""

    def __init__(self, parts: Parts, max_tokens: int) -> None:
        words = parts.texts
        self.max_tokens = max_tokens
        self.word_count = len(words)
        self.tokens_before = [0, *accumulate(parts.encoded.word_lengths)]
        self.sentence_ends = [
            position for position, word in enumerate(words[:-1], 1) if _SENTENCE_END.fullmatch(word[-8:])
        ]

    def windows_filled(self, start: int, end: int) -> float:
        """Return how many windows the words between two positions would fill."""
        return (self.tokens_before[end] - self.tokens_before[start]) / self.max_tokens

    def divide(self, start: int, end: int, count: int) -> list[int]:
        """Return the ends of ``count`` stretches of similar length. Some are empty if words are few."""
        step = (self.tokens_before[end] - self.tokens_before[start]) / count
        positions = []
        for number in range(1, count):
            target = self.tokens_before[start] + number * step
            position = self._nearest(self.sentence_ends, target)
            if position is None or abs(self.tokens_before[position] - target) > _SENTENCE_END_REACH * step:
                position = self._nearest(range(start, end + 1), target)
            positions.append(position or 0)
        return [*sorted(positions), end]

    def _nearest(self, positions: Sequence[int], tokens: float) -> int | None:
        """Return the one of these sorted positions that comes closest to having ``tokens`` before it."""
        after = bisect_left(positions, tokens, key=self.tokens_before.__getitem__)
        neighbours = positions[max(after - 1, 0) : after + 1]
        return min(neighbours, key=lambda position: abs(self.tokens_before[position] - tokens), default=None)


def _choose_cuts(src: _LongSide, mt: _LongSide) -> list[Cut]:
    """Return where to cut both sides so that each window fits: divide finely, then join what fits."""
    # Sides with as many sentences are taken to match sentence for sentence.
    sentence_ends = []
    if len(src.sentence_ends) == len(mt.sentence_ends):
        sentence_ends = list(zip(src.sentence_ends, mt.sentence_ends, strict=True))
    candidates = [(0, 0)]
    for start, end in pairwise([(0, 0), *sentence_ends, (src.word_count, mt.word_count)]):
        candidates += _divide_to_fit(src, mt, start, end)
    cuts = [(0, 0)]
    for previous, candidate in pairwise(candidates):
        if _windows_filled(src, mt, cuts[-1], candidate) > 1:
            cuts.append(previous)
    return cuts[1:]


def _divide_to_fit(src: _LongSide, mt: _LongSide, start: Cut, end: Cut) -> list[Cut]:
    """Divide the text between two cuts into stretches that each fit a window, and return their ends."""
    count = math.ceil(_windows_filled(src, mt, start, end))
    while True:
        src_ends = src.divide(start[0], end[0], count)
        mt_ends = mt.divide(start[1], end[1], count)
        ends = list(zip(src_ends, mt_ends, strict=True))
        if all(_windows_filled(src, mt, left, right) <= 1 for left, right in pairwise([start, *ends])):
            return ends
        count += 1 + count // 8


def _windows_filled(src: _LongSide, mt: _LongSide, start: Cut, end: Cut) -> float:
    """Return how many windows the text between two cuts would fill, on the side that needs more."""
    return max(src.windows_filled(start[0], end[0]), mt.windows_filled(start[1], end[1]))
