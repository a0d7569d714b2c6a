"""Where running text has a space between two words."""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

import regex

from fairseq_qe.text.languages import base_language

# Scripts that are written without spaces, and their punctuation.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Tibetan}ー、-〿！-･]"
_JOINS_PREVIOUS = regex.compile(rf"{_UNSPACED}|[,.;:!?%)\]}}…।]+$|['’](?:s|t|d|m|ll|re|ve)$|@-@$")
_JOINS_NEXT = regex.compile(rf"(?:{_UNSPACED}|^[(\[{{¿¡„$]|^@-@)$")


@lru_cache(maxsize=1 << 16)
def _joins(word: str) -> tuple[bool, bool]:
    return bool(_JOINS_PREVIOUS.match(word)), bool(_JOINS_NEXT.search(word))


def spaces_before(words: Sequence[str]) -> list[bool]:
    """For each word, whether a space would precede it. The first counts as having one.

    A pretrained encoder has read running text, where ``我们好,`` has none. This looks at the words alone,
    so that raw and tokenised input are read alike.
    """
    joins = pairwise(map(_joins, words))
    return [True][: len(words)] + [not (left[1] or right[0]) for left, right in joins]


def running_text(words: Sequence[str], segmenter: str, language: str) -> str:
    """The words of this segmenter, joined as the language is written."""
    if segmenter == "whitespace":
        return " ".join(words)
    if segmenter == "moses":
        return str(_detokenizer(base_language(language)).detokenize(list(words), unescape=False))
    text = "".join(" " * spaced + word for spaced, word in zip(spaces_before(words), words, strict=True))
    return text.replace("།", "། ").strip()


@cache
def _detokenizer(language: str) -> Any:
    from sacremoses import MosesDetokenizer

    return MosesDetokenizer(language)
