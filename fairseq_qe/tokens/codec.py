"""Words in; token ids and each word's span out."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple, Protocol, TypeVar

from fairseq_qe.tokens.subwords import CONTROL_SYMBOLS, SubwordModel

# A longer word, such as a URL, is read by its two ends, so that any word fits a model's positions.
MAX_WORD_PIECES = 64

_Items = TypeVar("_Items", str, list[str], list[int])
_UNKNOWN = CONTROL_SYMBOLS.index("<unk>")
_MOSES_ESCAPES = str.maketrans(
    {"&": "&amp;", "|": "&#124;", "<": "&lt;", ">": "&gt;", "'": "&apos;", '"': "&quot;"}
    | {"[": "&#91;", "]": "&#93;"}
)


class Encoded(NamedTuple):
    """A sentence's token ids, and how many of them each word has: always one or more."""

    ids: Sequence[int]
    word_lengths: Sequence[int]

    @classmethod
    def from_words(cls, words: Sequence[Sequence[int]]) -> "Encoded":
        return cls([i for word in words for i in word], list(map(len, words)))


def both_ends(items: _Items, limit: int) -> _Items:
    """At most ``limit`` items, without the middle ones."""
    return items if len(items) <= limit else items[: limit // 2] + items[limit // 2 - limit :]


class Codec(Protocol):
    """What the rest of the project needs from an extractor's vocabulary."""

    max_tokens: int
    """The most tokens that the extractor reads at once."""

    def encode(self, words: Sequence[str]) -> Encoded: ...

    def knows(self, character: str) -> bool:
        """Whether any token holds this character."""


class DictionaryCodec:
    """A subword model with a fairseq dictionary."""

    def __init__(self, subwords: SubwordModel, symbols: Sequence[str], max_tokens: int) -> None:
        self.subwords, self.symbols, self.max_tokens = subwords, symbols, max_tokens
        self._split = subwords.splitter()
        self._index = {symbol: i for i, symbol in enumerate(symbols) if i >= len(CONTROL_SYMBOLS)}
        self._characters = set("".join(self._index))
        # Many fairseq models were trained on the output of Moses' Perl tokeniser, which escapes.
        self._escaped = "&quot;" in self._index and '"' not in self._index
        self._word_ids = lru_cache(maxsize=1 << 16)(self._encode_word)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.subwords, self.symbols, self.max_tokens)

    def encode(self, words: Sequence[str]) -> Encoded:
        return Encoded.from_words(list(map(self._word_ids, words)))

    def knows(self, character: str) -> bool:
        return character in self._characters

    def _encode_word(self, word: str) -> tuple[int, ...]:
        limit = min(MAX_WORD_PIECES, self.max_tokens)
        word = both_ends(word, 32 * limit)
        pieces = both_ends(self._split(word.translate(_MOSES_ESCAPES) if self._escaped else word), limit)
        return tuple(self._index.get(piece, _UNKNOWN) for piece in pieces) or (_UNKNOWN,)
