"""Words that are too long for a model to read at once, such as a URL or a sentence that was never cut."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from fairseq_qe.errors import InputError
from fairseq_qe.text.normalisation import composed
from fairseq_qe.tokens.codec import Codec, Encoded

# BERT's tokeniser reads a word of more characters as unknown, and BPE's time grows with the square of them.
_MOST_CHARACTERS = 100
_MOST_TOKENS = 128
# No writing stacks more marks on one letter, by Unicode's own limit. Each further one would cost a token.
_EXTRA_MARKS = regex.compile(r"(?<=\p{M}{30})\p{M}+")


class Parts(NamedTuple):
    """A sentence in which each long word is divided into several parts. Any other word is one part.

    Attributes:
        texts: The parts, in composed form.
        encoded: Their tokens, with a part where it has a word.
        continuing: The indices of the parts that go on with the word before them.
    """

    texts: list[str]
    encoded: Encoded
    continuing: list[int]


def encode_in_parts(words: Sequence[str], codec: Codec) -> Parts:
    """Encode every character of the words, in parts that each fit the model."""
    texts, starts_word = [], []
    for word in map(composed, words):
        if len(word) > _MOST_CHARACTERS:
            word = _EXTRA_MARKS.sub("", word)
        for start in range(0, len(word), _MOST_CHARACTERS):
            texts.append(word[start : start + _MOST_CHARACTERS])
            starts_word.append(start == 0)
    most = min(_MOST_TOKENS, codec.max_tokens)
    encoded = codec.encode(texts)
    while max(encoded.word_lengths, default=0) > most:
        texts, starts_word = _halve_long_parts(texts, starts_word, encoded.word_lengths, most)
        encoded = codec.encode(texts)
    return Parts(texts, encoded, [index for index, starts in enumerate(starts_word) if not starts])


def _halve_long_parts(
    texts: list[str], starts_word: list[bool], lengths: Sequence[int], most: int
) -> tuple[list[str], list[bool]]:
    new_texts, new_starts = [], []
    for text, starts, length in zip(texts, starts_word, lengths, strict=True):
        if length <= most:
            new_texts.append(text)
            new_starts.append(starts)
        elif len(text) > 1:
            new_texts += [text[: len(text) // 2], text[len(text) // 2 :]]
            new_starts += [starts, False]
        else:
            raise InputError(f"the model reads {most} subwords at once, and {text!r} alone has {length}")
    return new_texts, new_starts
