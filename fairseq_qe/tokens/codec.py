"""Words in; token ids and each word's span out."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol

from fairseq_qe.text.normalisation import composed
from fairseq_qe.tokens.subwords import CONTROL_SYMBOLS, SubwordModel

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

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.subwords, self.symbols, self.max_tokens)

    def encode(self, words: Sequence[str]) -> Encoded:
        return Encoded.from_words(list(map(self._word_ids, words)))

    def knows(self, character: str) -> bool:
        return self._characters.issuperset(self._as_dictionary_spells(character))

    def _encode_word(self, word: str) -> tuple[int, ...]:
        word = "".join(map(self._as_dictionary_spells, composed(word)))
        pieces = self._split(word.translate(_MOSES_ESCAPES) if self._escaped else word)
        return tuple(self._index.get(piece, _UNKNOWN) for piece in pieces) or (_UNKNOWN,)

    def _as_dictionary_spells(self, character: str) -> str:
        """A dictionary that was made from decomposed text has é only as e and an accent."""
        if character in self._characters:
            return character
        parts = unicodedata.normalize("NFD", character)
        return parts if self._characters.issuperset(parts) else character
