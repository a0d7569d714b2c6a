"""Two vocabularies' tokens for the same words, in one sequence."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from fairseq_qe.tokens.codec import Codec, Encoded


class PairedCodec:
    """Encodes each word twice: with the first codec as ``2 * id``, then with the second as ``2 * id + 1``."""

    def __init__(self, first: Codec, second: Codec) -> None:
        self.codecs = (first, second)
        self.max_tokens = min(first.max_tokens, second.max_tokens)

    def encode(self, words: Sequence[str]) -> Encoded:
        both = zip(self._encode_with(0, words), self._encode_with(1, words), strict=True)
        return Encoded.from_words([first + second for first, second in both])

    def knows(self, character: str) -> bool:
        return any(codec.knows(character) for codec in self.codecs)

    def _encode_with(self, codec_index: int, words: Sequence[str]) -> Iterator[list[int]]:
        """Yield each word's tokens from one of the two codecs."""
        ids, word_lengths = self.codecs[codec_index].encode(words)
        for start, end in pairwise(accumulate(word_lengths, initial=0)):
            yield [2 * token_id + codec_index for token_id in ids[start:end]]
