"""Two vocabularies' tokens for the same words, in one sequence."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from fairseq_qe.tokens.codec import Codec, Encoded


class PairedCodec:
    """A word is the first codec's tokens, as ``2 * id``, and then the second's, as ``2 * id + 1``."""

    def __init__(self, first: Codec, second: Codec) -> None:
        self.codecs, self.max_tokens = (first, second), min(first.max_tokens, second.max_tokens)

    def encode(self, words: Sequence[str]) -> Encoded:
        halves = zip(self._half(words, 0), self._half(words, 1), strict=True)
        return Encoded.from_words([first + second for first, second in halves])

    def knows(self, character: str) -> bool:
        return any(codec.knows(character) for codec in self.codecs)

    def _half(self, words: Sequence[str], which: int) -> Iterator[list[int]]:
        ids, lengths = self.codecs[which].encode(words)
        for start, end in pairwise(accumulate(lengths, initial=0)):
            yield [2 * i + which for i in ids[start:end]]
