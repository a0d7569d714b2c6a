"""The rules by which a pair of lines is no good to learn translation from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import regex

from fairseq_qe.checks.guards import script_of
from fairseq_qe.text.languages import LanguagePair

RULES = ("empty", "length", "ratio", "language")
# Chinese and Japanese count in characters, Tibetan in syllables, and scripts without any break in threes.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_UNBROKEN = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNIT = regex.compile(rf"[^\W{_UNSPACED}{_UNBROKEN}]+|[{_UNSPACED}]|[{_UNBROKEN}]{{1,3}}")
# Added to both lengths, since a few words say little about a ratio.
_SLACK = 3
_SHARED_SCRIPTS = ("Latin", "Cyrillic", "Arabic", "Devanagari")
# A language is identified only from this many characters, and must lead by this log-probability for each.
_ENOUGH_CHARACTERS, _LEAD = 30, 0.5


@dataclass
class PairFilter:
    langs: LanguagePair
    max_length: int
    max_ratio: float
    check_language: bool
    _tests: list[Callable[[str], bool]] = field(init=False)

    def __post_init__(self) -> None:
        self._tests = [_language_test(code) for code in self.langs.base() if self.check_language]

    def fault(self, pair: Sequence[str]) -> str | None:
        """The first of ``RULES`` that a normalised pair breaks."""
        shorter, longer = sorted(len(_UNIT.findall(line)) for line in pair)
        if not shorter:
            return "empty"
        if longer > self.max_length:
            return "length"
        if longer + _SLACK > self.max_ratio * (shorter + _SLACK):
            return "ratio"
        return None if all(test(line) for test, line in zip(self._tests, pair, strict=False)) else "language"


def _language_test(language: str) -> Callable[[str], bool]:
    """Whether a line has the language's script and, where many share that, is not clearly in another."""
    script = script_of(language)
    if not script:
        return lambda line: True
    letter = regex.compile(rf"[{_UNSPACED}]" if script == "Han" else rf"\p{{{script}}}")
    if script not in _SHARED_SCRIPTS:
        return lambda line: bool(letter.search(line))
    import py3langid as identifier

    known = language in dict(identifier.rank("text"))

    def test(line: str) -> bool:
        if not letter.search(line):
            return False
        if not known or len(line) < _ENOUGH_CHARACTERS or identifier.classify(line)[0] == language:
            return True
        scores = dict(identifier.rank(line))
        return bool(max(scores.values()) - scores[language] < _LEAD * len(line))

    return test
