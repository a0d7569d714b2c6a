"""Telling a sentence that was left untranslated from text that is rightly copied, such as a name or a URL."""

from collections.abc import Sequence

import regex

from fairseq_qe.text.normalisation import composed
from fairseq_qe.text.scripts import CJK_CHARACTERS

# A word, or one character of a script without spaces. Case and punctuation do not count.
_UNIT = regex.compile(rf"[{CJK_CHARACTERS}]|[^\W{CJK_CHARACTERS}]+")
# Names have capitals, and addresses and code have signs inside their words.
_COMMON_WORD = regex.compile(r"(?<!\S)\p{Ll}[\p{Ll}\p{M}'’]*+\p{P}?(?!\S)")
_CASELESS_LETTER = regex.compile(r"\p{Lo}")
_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}\W{0,3}$")


def untranslated(source: str, texts: Sequence[str]) -> list[bool]:
    """For each text, whether it merely copies a source that is running text, while another translates it.

    A model that learnt from post-edits has never seen a copy, and often finds it fluent and faithful.
    """
    own, units = _units(source), list(map(_units, texts))
    copies = [found == own for found in units]
    if not any(copies) or not _is_sentence(composed(source)):
        return [False] * len(texts)
    translated = any(found and len(set(found) & set(own)) < len(set(own)) / 2 for found in units)
    return [copy and translated for copy in copies]


def is_copied_sentence(source: str, text: str) -> bool:
    """Whether the text merely copies a source that is running text."""
    if abs(len(source) - len(text)) > len(source) / 2:
        return False
    if next(_UNIT.finditer(composed(source).casefold()), [""])[0] not in composed(text).casefold():
        return False
    return _units(source) == _units(text) and _is_sentence(composed(source))


def _units(text: str) -> list[str]:
    return _UNIT.findall(composed(text).casefold())


def _is_sentence(text: str) -> bool:
    words = len(_COMMON_WORD.findall(text)) + len(_CASELESS_LETTER.findall(text)) / 3
    return words >= (1 if _SENTENCE_END.search(text.rstrip()) else 4)
