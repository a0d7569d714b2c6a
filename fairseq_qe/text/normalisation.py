"""One spelling for text that has several. Never for text that already has word tags."""

import re
import unicodedata
from collections.abc import Callable

from fairseq_qe.text.languages import base_language

# Not punctuation, as NFKC would: a full-width comma is the right one in Chinese.
_FULL_WIDTH = re.compile("[０-９Ａ-Ｚａ-ｚ]")
_WIDTH_OFFSET = ord("Ａ") - ord("A")
_INVISIBLE = re.compile("[\x01-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u2060\ufeff]")
_TIBETAN = [
    (re.compile("[་༌]{2,}|༌"), "་"),
    (re.compile("[༏༐༑]"), "།"),
    (re.compile("༎"), "།།"),
    (re.compile("(?<![་ ])[་ ]+(?=།)"), ""),
    (re.compile("།(?=།)"), "། "),
    # Of all letters only nga keeps its tsheg before a shad, which it could be misread with.
    (re.compile("(ང[ིེོུ]?)(?=།)"), r"\1་"),
]


def normaliser(language: str, lowercase: bool = False, simplified: bool = False) -> Callable[[str], str]:
    """``simplified`` turns traditional characters into simplified ones, if the language is Chinese."""
    steps: list[Callable[[str], str]] = [str.lower] * lowercase
    if simplified and base_language(language) == "zh":
        from opencc import OpenCC

        steps.append(OpenCC("t2s").convert)
    if base_language(language) in ("bo", "dz"):
        steps.append(_tibetan_punctuation)

    def normalise(line: str) -> str:
        line = _FULL_WIDTH.sub(lambda found: chr(ord(found[0]) - _WIDTH_OFFSET), _INVISIBLE.sub("", line))
        line = " ".join(unicodedata.normalize("NFC", line).split())
        for step in steps:
            line = step(line)
        return line

    return normalise


def _tibetan_punctuation(line: str) -> str:
    for pattern, replacement in _TIBETAN:
        line = pattern.sub(replacement, line)
    return line
