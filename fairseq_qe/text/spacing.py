"""Where running text has a space between two words."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import regex

from fairseq_qe.text.languages import CACHED_LANGUAGES, base_language
from fairseq_qe.text.scripts import CJK_CHARACTERS, UNSPACED_ALPHABETS

if TYPE_CHECKING:
    from sacremoses import MosesDetokenizer

# Scripts that are written without spaces, and their punctuation.
_UNSPACED = rf"[{CJK_CHARACTERS}{UNSPACED_ALPHABETS}\p{{Tibetan}}ー、-〿！-･]"
_JOINS_PREVIOUS = regex.compile(rf"{_UNSPACED}|[,.;:!?%)\]}}…।]+$|['’](?:s|t|d|m|ll|re|ve)$|@-@$")
_JOINS_NEXT = regex.compile(rf"(?:{_UNSPACED}|^[(\[{{¿¡„$]|^@-@)$")


class _Joins(NamedTuple):
    """Whether a word is written without a space after the previous word, and before the next one."""

    previous: bool
    next: bool


@lru_cache(maxsize=1 << 16)
def _joins(word: str) -> _Joins:
    return _Joins(bool(_JOINS_PREVIOUS.match(word)), bool(_JOINS_NEXT.search(word)))


def spaces_before(words: Sequence[str]) -> list[bool]:
    """For each word, whether a space would precede it. The first counts as having one.

    A pretrained encoder has read running text, where ``我们好,`` has none. This looks at the words alone,
    so that raw and tokenised input are read alike.
    """
    if not words:
        return []
    return [True] + [not (left.next or right.previous) for left, right in pairwise(map(_joins, words))]


def with_spaces(words: Sequence[str]) -> list[str]:
    """Each word, after the space that would precede it."""
    return [f" {word}" if spaced else word for word, spaced in zip(words, spaces_before(words), strict=True)]


def running_text(words: Sequence[str], segmenter: str, language: str) -> str:
    """The words of this segmenter, joined as the language is written."""
    if segmenter == "whitespace":
        return " ".join(words)
    if segmenter == "moses":
        return str(_detokenizer(base_language(language)).detokenize(list(words), unescape=False))
    text = "".join(with_spaces(words))
    return text.replace("།", "། ").strip()


@lru_cache(maxsize=CACHED_LANGUAGES)
def _detokenizer(language: str) -> "MosesDetokenizer":
    from sacremoses import MosesDetokenizer

    return MosesDetokenizer(language)
