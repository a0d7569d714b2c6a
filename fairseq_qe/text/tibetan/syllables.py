"""Tibetan text as syllables, and the clitics that are written inside them."""

from functools import lru_cache
from sys import intern
from typing import NamedTuple

import regex

from fairseq_qe.text.normalisation import composed

_LETTER = r"[\u0f00\u0f35\u0f37\u0f39\u0f3e-\u0f84\u0f86-\u0fbc\u200c\u200d]"
SIGN = "."  # The key of all punctuation.
_TSHEGS = "་༌"
# A syllable, or a word or number in any script, with its tsheg; or any one sign.
_UNIT = regex.compile(
    rf"(?:{_LETTER}\p{{M}}*+)++[{_TSHEGS}]*+\p{{M}}*+|(?:(?!{_LETTER})\w\p{{M}}*+)++[{_TSHEGS}]*+\p{{M}}*+|\X"
)
_SYLLABLE = regex.compile(_LETTER)
_CLITIC = regex.compile(rf"(?<=.)(?:འི(?:འོ|ས)?|འོ|འང|འམ|ས|ར)(?=[{_TSHEGS}]*$)")


class Unit(NamedTuple):
    """What a segmenter knows about a syllable, or about anything else that stands between syllables.

    Attributes:
        key: A form that is the same for any spelling of it, with or without a tsheg.
        stem: The key without what may be a clitic.
        clitic: That ending, if there is one.
        clitic_start: Where that ending starts in the unit's text.
    """

    key: str
    stem: str
    clitic: str
    clitic_start: int
    is_syllable: bool


def split_syllables(line: str) -> list[str]:
    """Split a line into syllables with their tshegs, words and numbers of other scripts, and signs."""
    return [unit for chunk in line.split() for unit in _UNIT.findall(chunk)]


@lru_cache(maxsize=1 << 16)
def analyse_unit(text: str) -> Unit:
    """Return the :class:`Unit` for one of the texts that :func:`split_syllables` gives."""
    if not _SYLLABLE.match(text):
        # All numbers share one key, and so do all foreign words and all signs.
        if text[0].isdigit():
            key = "0"
        elif text[0].isalpha():
            key = "a"
        else:
            key = SIGN
        return Unit(key, stem=key, clitic="", clitic_start=0, is_syllable=False)
    # Interned strings are looked up without being compared.
    key = intern(composed(text.rstrip(_TSHEGS)))
    match = _CLITIC.search(text)
    if not match:
        return Unit(key, stem=key, clitic="", clitic_start=0, is_syllable=True)
    clitic = intern(match[0])
    return Unit(key, intern(key.removesuffix(clitic)), clitic, match.start(), is_syllable=True)
