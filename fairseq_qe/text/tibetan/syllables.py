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
        key: The same for any spelling of it, with or without a tsheg.
        stem: The key without what may be a clitic.
        clitic: That ending, if there is one.
        cut: Where it starts in the text.
    """

    key: str
    stem: str
    clitic: str
    cut: int
    is_syllable: bool


def split_syllables(line: str) -> list[str]:
    return [unit for chunk in line.split() for unit in _UNIT.findall(chunk)]


@lru_cache(maxsize=1 << 16)
def describe(text: str) -> Unit:
    if not _SYLLABLE.match(text):
        kind = "0" if text[0].isdigit() else "a" if text[0].isalpha() else SIGN
        return Unit(kind, kind, "", 0, False)
    # Interned strings are looked up without being compared.
    key = intern(composed(text.rstrip(_TSHEGS)))
    if clitic := _CLITIC.search(text):
        return Unit(key, intern(key.removesuffix(clitic[0])), intern(clitic[0]), clitic.start(), True)
    return Unit(key, key, "", 0, True)
