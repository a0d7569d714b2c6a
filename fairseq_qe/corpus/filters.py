"""The rules by which a pair of lines is no good to learn translation from."""

from collections.abc import Sequence
from dataclasses import dataclass

import regex

from fairseq_qe.checks.language import other_language
from fairseq_qe.text.languages import LanguagePair
from fairseq_qe.text.scripts import CJK_CHARACTERS, UNSPACED_ALPHABETS, script_of_language, script_of_letter

RULES = ("empty", "length", "ratio", "language")
# Chinese and Japanese count in characters, Tibetan in syllables, and alphabets without spaces in threes.
_UNIT = regex.compile(
    rf"[^\W{CJK_CHARACTERS}{UNSPACED_ALPHABETS}]+|[{CJK_CHARACTERS}]|[{UNSPACED_ALPHABETS}]{{1,3}}"
)
# Added to both lengths, since a few words say little about a ratio.
_SLACK = 3
_SHARED_SCRIPTS = ("Latin", "Cyrillic", "Arabic", "Devanagari")
# A language is identified only from this many characters.
_ENOUGH_CHARACTERS = 30


@dataclass
class PairFilter:
    langs: LanguagePair
    max_length: int
    max_ratio: float
    check_language: bool

    def fault(self, pair: Sequence[str]) -> str | None:
        """The first of ``RULES`` that a normalised pair breaks."""
        shorter, longer = sorted(len(_UNIT.findall(line)) for line in pair)
        if not shorter:
            return "empty"
        if longer > self.max_length:
            return "length"
        if longer + _SLACK > self.max_ratio * (shorter + _SLACK):
            return "ratio"
        if self.check_language and not all(map(_could_be_in, pair, self.langs)):
            return "language"
        return None


def _could_be_in(line: str, language: str) -> bool:
    """Whether a line has the language's script and, where many share that, is not clearly in another."""
    script = script_of_language(language)
    if script and script not in map(script_of_letter, line):
        return False
    if script not in _SHARED_SCRIPTS or len(line) < _ENOUGH_CHARACTERS:
        return True
    return other_language(line, language) is None
