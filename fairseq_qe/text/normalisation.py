"""One spelling for text that has several."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache

import regex

from fairseq_qe.text.languages import base_language

# The three Tibetan vowels are each two combining marks in one character.
_MANY_MARKS = regex.compile(r"[\P{ccc=0}\u0f73\u0f75\u0f81]{32,}")
_GRAPHEME = regex.compile(r"\X")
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


def composed(text: str) -> str:
    """The text in Unicode's NFC, in which é is the same whether it was saved as one character or as two."""
    if unicodedata.is_normalized("NFC", text):
        return text
    return unicodedata.normalize("NFC", _MANY_MARKS.sub(_in_canonical_order, text))


def composed_with_places(text: str) -> tuple[str, Sequence[int], Sequence[int]]:
    """The text in NFC, and where each of its characters starts and ends in the text as given."""
    if composed(text) == text:
        return text, range(len(text)), range(1, len(text) + 1)
    graphemes, starts, ends = [], [], []
    for found in _GRAPHEME.finditer(text):
        graphemes.append(composed(found[0]))
        starts += [found.start()] * len(graphemes[-1])
        ends += [found.end()] * len(graphemes[-1])
    return "".join(graphemes), starts, ends


def _in_canonical_order(marks: "regex.Match[str]") -> str:
    """Sort a run of combining marks. Python's own sort takes time that grows with the square of the run."""
    single = (part for mark in marks[0] for part in unicodedata.normalize("NFD", mark))
    return "".join(sorted(single, key=unicodedata.combining))


@cache
def normaliser(language: str, lowercase: bool = False, simplified: bool = False) -> Callable[[str], str]:
    """A function that normalises a line as ``clean`` does.

    It may change words, so never use it on tagged text.

    ``simplified`` turns traditional characters into simplified ones, if the language is Chinese.
    """
    steps: list[Callable[[str], str]] = [str.lower] if lowercase else []
    if simplified and base_language(language) == "zh":
        from opencc import OpenCC

        steps.append(OpenCC("t2s").convert)
    if base_language(language) in ("bo", "dz"):
        steps.append(_tibetan_punctuation)

    def normalise(line: str) -> str:
        line = _FULL_WIDTH.sub(lambda found: chr(ord(found[0]) - _WIDTH_OFFSET), _INVISIBLE.sub("", line))
        line = " ".join(composed(line).split())
        for step in steps:
            line = step(line)
        return line

    return normalise


def _tibetan_punctuation(line: str) -> str:
    for pattern, replacement in _TIBETAN:
        line = pattern.sub(replacement, line)
    return line
