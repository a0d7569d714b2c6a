"""A line as a model reads it: token ids, cut into windows if it is too long to read at once."""

import math
import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from fairseq_qe.tokens.codec import Codec, Encoded
from fairseq_qe.tokens.long_words import Parts, encode_in_parts

_SENTENCE_END = re.compile(r".*[。！？।॥།༎]|[.!?…]+|.*\w{4}[.!?]")
# A cut moves to a sentence end within this share of a window's length.
_REACH = 1 / 3

Cut = tuple[int, int]


class Example(NamedTuple):
    """A source and its translation as token ids. From here on, each part of a long word counts as a word.

    Attributes:
        cuts: For each place where two windows meet, how many source and MT words precede it.
        src_continuing: The indices of the source's words that are really a later part of a long word.
        mt_continuing: The same for the translation.
    """

    src: Encoded
    mt: Encoded
    cuts: Sequence[Cut] = ()
    src_continuing: Sequence[int] = ()
    mt_continuing: Sequence[int] = ()

    @classmethod
    def encode(cls, src: Sequence[str], mt: Sequence[str], codecs: Sequence[Codec]) -> "Example":
        source, translation = encode_in_parts(src, codecs[0]), encode_in_parts(mt, codecs[1])
        limits = [codec.max_tokens for codec in codecs]
        cuts = []
        if len(source.encoded.ids) > limits[0] or len(translation.encoded.ids) > limits[1]:
            cuts = _cuts([_LongSide(source, limits[0]), _LongSide(translation, limits[1])])
        return cls(source.encoded, translation.encoded, cuts, source.continuing, translation.continuing)

    @property
    def key(self) -> tuple[tuple[object, ...], ...]:
        """Equal for two examples exactly if a model reads them alike."""
        return tuple(map(tuple, (*self.src, *self.mt, self.cuts, self.src_continuing, self.mt_continuing)))

    @property
    def size(self) -> int:
        """The tokens of the longer side, with its start and end."""
        return max(len(self.src.ids), len(self.mt.ids)) + 2

    def windows(self) -> list[tuple[Encoded, Encoded]]:
        if not self.cuts:
            return [(self.src, self.mt)]
        src_cuts, mt_cuts = zip(*self.cuts, strict=True)
        return list(zip(_pieces(self.src, src_cuts), _pieces(self.mt, mt_cuts), strict=True))


def _pieces(side: Encoded, cuts: Sequence[int]) -> list[Encoded]:
    starts = [0, *accumulate(side.word_lengths)]
    bounds = pairwise([0, *cuts, len(side.word_lengths)])
    return [Encoded(side.ids[starts[a] : starts[b]], side.word_lengths[a:b]) for a, b in bounds]


class _LongSide:
    """One side of a long line. A place is the number of words that precede it."""

    def __init__(self, parts: Parts, limit: int) -> None:
        words = parts.texts
        self.limit, self.end = limit, len(words)
        self.tokens_before = [0, *accumulate(parts.encoded.word_lengths)]
        self.sentence_ends = [i for i, word in enumerate(words[:-1], 1) if _SENTENCE_END.fullmatch(word[-8:])]

    def load(self, start: int, end: int) -> float:
        """How many windows this stretch fills."""
        return (self.tokens_before[end] - self.tokens_before[start]) / self.limit

    def divide(self, start: int, end: int, parts: int) -> list[int]:
        """The ends of ``parts`` stretches of similar length. Some are empty if words are few."""
        step = (self.tokens_before[end] - self.tokens_before[start]) / parts
        places = []
        for part in range(1, parts):
            target = self.tokens_before[start] + part * step
            place = self._nearest(self.sentence_ends, target)
            if place is None or abs(self.tokens_before[place] - target) > _REACH * step:
                place = self._nearest(range(start, end + 1), target)
            places.append(place or 0)
        return [*sorted(places), end]

    def _nearest(self, places: Sequence[int], tokens: float) -> int | None:
        after = bisect_left(places, tokens, key=self.tokens_before.__getitem__)
        around = places[max(after - 1, 0) : after + 1]
        return min(around, key=lambda place: abs(self.tokens_before[place] - tokens), default=None)


def _cuts(sides: Sequence[_LongSide]) -> list[Cut]:
    """Where to cut both sides so that each window fits: divide finely, then join what fits together."""

    def load(start: Cut, end: Cut) -> float:
        return max(side.load(a, b) for side, a, b in zip(sides, start, end, strict=True))

    src, mt = sides
    # Sides with as many sentences are taken to match sentence for sentence.
    matched = len(src.sentence_ends) == len(mt.sentence_ends)
    anchors = list(zip(src.sentence_ends, mt.sentence_ends, strict=True)) if matched else []
    places = [(0, 0)]
    for start, end in pairwise([(0, 0), *anchors, (src.end, mt.end)]):
        parts = math.ceil(load(start, end))
        while True:
            divided = src.divide(start[0], end[0], parts), mt.divide(start[1], end[1], parts)
            ends = list(zip(*divided, strict=True))
            if all(load(a, b) <= 1 for a, b in pairwise([start, *ends])):
                break
            parts += 1 + parts // 8
        places += ends
    cuts = [(0, 0)]
    for previous, place in pairwise(places):
        if load(cuts[-1], place) > 1:
            cuts.append(previous)
    return cuts[1:]
