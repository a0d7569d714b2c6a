"""A language's words for numbers, powers of ten, months and weekdays."""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple
from unicodedata import normalize

from fairseq_qe.checks.quantities.locales import LETTER, WORD, cldr_locale, is_unspaced, plain, stem
from fairseq_qe.text.languages import CACHED_LANGUAGES, base_language

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine

WordKind = Literal["cardinal", "ordinal", "scale", "month", "weekday"]

_LISTED_NUMBERS = (*range(101), *range(200, 1001, 100))
_LARGEST_SPELLED = 10**12
_MOST_WORDS_IN_A_NUMBER = 4
_DIGIT = re.compile(r"\d")
_ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_JOINS = re.compile(r"[\s\-\xad\u200b\u200c]+")
# Indic letters that are typed as one character, and that CLDR has as two.
_NUKTA_LETTERS = {
    normalize("NFD", chr(code)): chr(code) for code in (*range(0x958, 0x960), 0x9DC, 0x9DD, 0x9DF)
}
_WITH_NUKTA = re.compile("|".join(_NUKTA_LETTERS))
# Common powers of ten that CLDR's compact formats lack, by their exponents.
_MORE_SCALES = {
    "en": {"hundred": 2, "lakh": 5, "crore": 7, "bn": 9, "bln": 9, "mn": 6, "mln": 6, "tn": 12, "trn": 12},
    "zh": {"十": 1, "百": 2, "千": 3, "万": 4, "萬": 4, "亿": 8, "億": 8, "兆": 12},
    "ja": {"十": 1, "百": 2, "千": 3},
    "ko": {"십": 1, "백": 2},
    "ar": {"مليارات": 9, "بليون": 9, "تريليون": 12, "ألفا": 3, "الف": 3},
    "de": {"mill": 6, "tsd": 3},
    "el": {"εκατ": 6, "εκατομμυρίων": 6, "δις": 9, "δισεκατομμυρίων": 9},
    "es": {"millardo": 9},
    "ro": {"de mii": 3, "de milioane": 6, "de miliarde": 9},
    "pt": {"bilhões": 9, "bilhão": 9},
    "vi": {"ngàn": 3, "tỉ": 9, "vạn": 4},
    "id": {"milyar": 9},
    "hi": {"हजार": 3, "सौ": 2, "मिलियन": 6, "बिलियन": 9, "ट्रिलियन": 12},
    "mr": {"दशलक्ष": 6, "मिलियन": 6, "बिलियन": 9},
    "ne": {"सय": 2, "ट्रिलियन": 12, "मिलियन": 6, "बिलियन": 9},
    "bn": {"মিলিয়ন": 6, "বিলিয়ন": 9, "লক্ষ": 5},
    "gu": {"મિલિયન": 6, "બિલિયન": 9},
    "ur": {"ملین": 6, "بلین": 9},
    "ta": {"லட்சம்": 5, "கோடி": 7},
    "te": {"లక్ష": 5, "కోట్ల": 7, "కోటి": 7},
    "kn": {"ಲಕ್ಷ": 5, "ಕೋಟಿ": 7},
    "ml": {"ലക്ഷം": 5, "കോടി": 7, "മില്യൺ": 6, "ബില്യൺ": 9},
    "bo": {"བརྒྱ": 2, "སྟོང": 3, "ཁྲི": 4, "འབུམ": 5, "ས་ཡ": 6, "བྱེ་བ": 7, "དུང་ཕྱུར": 8, "ཐེར་འབུམ": 9},
}
# Words that name a number without being one of its usual spellings.
_MORE_WORDS = {
    "en": {
        **{"single": 1, "once": 1, "twice": 2, "both": 2, "double": 2, "couple": 2, "pair": 2, "triple": 3},
        **{"decade": 10, "dozen": 12, "noon": 12, "midday": 12, "fortnight": 14, "century": 100, "nil": 0},
        **{"twenties": 20, "thirties": 30, "forties": 40, "fifties": 50, "sixties": 60, "seventies": 70},
        **{"eighties": 80, "nineties": 90},
    },
    "zh": {"两": 2, "兩": 2, "双": 2, "雙": 2},
}


class NumberWord(NamedTuple):
    value: int
    kind: WordKind


class Scale10(NamedTuple):
    """A word that multiplies the number beside it.

    Attributes:
        is_sure: False for an abbreviation that may mean something else, as the m of 5m does.
    """

    factor: int
    is_sure: bool


class NumberWords:
    """Finds these words in one language's text, which must be :func:`plain`.

    Attributes:
        can_spell: CLDR has the rules by which the language spells numbers.
        scale_comes_first: The language says "million 5", as Swahili does.
    """

    def __init__(self, language: str) -> None:
        self._language, self._is_unspaced = language, is_unspaced(language)
        self.can_spell = _speller(language) is not None
        self._scales: dict[str, Scale10] = {}
        self.scale_comes_first = base_language(language) == "bo"
        self._read_scales()
        self.knows_scales = any(scale.is_sure for scale in self._scales.values())
        # Latin abbreviations turn up in every language.
        for letter, exponent in {"k": 3, "m": 6, "b": 9, "bn": 9}.items():
            self._scales.setdefault(letter, Scale10(10**exponent, False))
        self._scale_patterns = self._compile_scales()
        phrases = dict(self._phrases())
        self._words = {_JOINS.sub("", phrase): word for phrase, word in phrases.items()}
        self._first_words = {found[0] for phrase in phrases if (found := WORD.match(phrase))}
        longest_first = sorted(self._words, key=len, reverse=True) if self._is_unspaced else []
        self._unspaced_pattern = re.compile("|".join(map(re.escape, longest_first)) or "(?!)")
        self._calendar_stems = {
            stem(phrase): word for phrase, word in phrases.items() if word.kind in ("month", "weekday")
        }

    def find(self, text: str) -> Iterator[tuple[int, int, NumberWord]]:
        """Yield the start, the end and the meaning of each such word or phrase."""
        if self._is_unspaced:
            for found in self._unspaced_pattern.finditer(text):
                yield found.start(), found.end(), self._words[found[0]]
            return
        if self._first_words.isdisjoint(WORD.findall(text)):
            return
        words, done = list(WORD.finditer(text)), 0
        for index, first in enumerate(words):
            if first[0] not in self._first_words or first.start() < done:
                continue
            for last in reversed(words[index : index + _MOST_WORDS_IN_A_NUMBER]):
                if word := self._words.get(_JOINS.sub("", text[first.start() : last.end()])):
                    done = last.end()
                    # "May" and "Mar" are months only beside a number.
                    is_doubtful = word.kind == "month" and done - first.start() <= 3
                    if not is_doubtful or _DIGIT.search(text, max(0, first.start() - 8), done + 6):
                        yield first.start(), done, word
                    break

    def scale_after(self, text: str, index: int) -> tuple[int, Scale10] | None:
        """The end and the meaning of a word such as "million" that starts here, in any inflection."""
        found = self._scale_patterns[0].match(text, index)
        return (found.end(), self._listed_scales[found.lastindex - 1]) if found and found.lastindex else None

    def scale_before(self, text: str, index: int) -> tuple[int, Scale10] | None:
        """The start and the meaning of such a word that ends here."""
        found = self._scale_patterns[1].search(text, max(0, index - 20), index)
        if not found or not found.lastindex:
            return None
        return found.start(), self._listed_scales[found.lastindex - 1]

    def may_have_scale(self, text: str, start: int, end: int) -> bool:
        """Whether a word beside this span starts as a word such as "million" does."""
        beside = text[max(0, start - 16) : start] if self.scale_comes_first else text[end : end + 6]
        return any(name[:3] in beside for name, scale in self._scales.items() if scale.is_sure)

    def may_spell(self, text: str, value: Decimal) -> bool:
        """Whether the text may have this number in words, perhaps inflected or within a longer word."""
        if value != value.to_integral_value() or value > _LARGEST_SPELLED:
            return False
        pattern = _loose_spellings(self._language, int(value))
        return pattern is not None and pattern.search(text) is not None

    def may_name(self, text: str, word: NumberWord) -> bool:
        """Whether the text may have this month or weekday, in any inflection."""
        return any(start in text for start, meaning in self._calendar_stems.items() if meaning == word)

    def _read_scales(self) -> None:
        locale = cldr_locale(self._language)
        for width in ("short", "long") if locale else ():
            for patterns in locale.compact_decimal_formats.get(width, {}).values():  # type: ignore[union-attr]
                for size, pattern in patterns.items():
                    text = plain(pattern.pattern).split(";")[0].replace("'", "")
                    name, zeros = text.strip("0 .\u200f"), text.count("0")
                    if name and zeros and "0" not in name:
                        is_sure = len(name) > 2 or (width == "long" and not name.isascii())
                        self._scales[name] = Scale10(int(size) // 10 ** (zeros - 1), is_sure)
                        self.scale_comes_first |= width == "long" and text.endswith("0")
        for name, exponent in _MORE_SCALES.get(base_language(self._language), {}).items():
            self._scales[name] = Scale10(10**exponent, True)
        for name, scale in list(self._scales.items()):
            self._scales[_WITH_NUKTA.sub(lambda found: _NUKTA_LETTERS[found[0]], name)] = scale

    def _compile_scales(self) -> tuple[re.Pattern[str], re.Pattern[str]]:
        """Patterns for a scale after and before a number, with a group for each of ``_listed_scales``."""
        names = sorted(self._scales, key=len, reverse=True)
        is_glued = self._is_unspaced or base_language(self._language) == "ko"
        whole = [
            (re.escape(name) + ("" if is_glued and not name.isascii() else rf"(?!{LETTER})"), name)
            for name in names
        ]
        # The stem of "million" must not also be that of "milliard" or "milligram".
        inflected = [
            (rf"{re.escape(name[: max(6, len(name) - 2)])}{LETTER}{{0,8}}", name)
            for name in names
            if len(name.split()[-1]) >= 5 and not is_glued
        ]
        self._listed_scales = [self._scales[name] for _, name in whole + inflected]
        groups = "|".join(f"({pattern})" for pattern, _ in whole + inflected)
        return re.compile(rf"[ \-\u200b]{{0,3}}(?:{groups})"), re.compile(rf"(?:{groups})[ ་]?[$€£]?$")

    def _phrases(self) -> Iterator[tuple[str, NumberWord]]:
        """Yield every phrase with its meaning. Of two meanings, the later one counts."""
        if locale := cldr_locale(self._language):
            calendars: dict[WordKind, object] = {"month": locale.months, "weekday": locale.days}
            for kind, contexts in calendars.items():
                for widths in contexts.values():  # type: ignore[attr-defined]
                    for width in ("abbreviated", "wide"):
                        for number, name in widths[width].items():
                            is_word = not re.search(r"\d", name)
                            if is_word and (width == "wide" or kind == "month" or self._is_unspaced):
                                yield plain(name).rstrip("."), NumberWord(number, kind)
        for name, number in _MORE_WORDS.get(base_language(self._language), {}).items():
            yield name, NumberWord(number, "ordinal")
        for is_ordinal in (True, False):
            for number in _LISTED_NUMBERS:
                for spelling in _spellings(self._language, number, is_ordinal):
                    yield spelling, NumberWord(number, "ordinal" if is_ordinal else "cardinal")
        for name, scale in self._scales.items():
            if scale.is_sure and scale.factor > 10:
                yield name, NumberWord(scale.factor, "scale")


@lru_cache(maxsize=CACHED_LANGUAGES)
def number_words(language: str) -> NumberWords:
    return NumberWords(language)


@lru_cache(maxsize=CACHED_LANGUAGES)
def _speller(language: str) -> "RbnfEngine | None":
    from unicode_rbnf import RbnfEngine

    locale = cldr_locale(language)
    if not locale:
        return None
    names = [f"{locale.language}_{locale.script}", f"{locale.language}_{locale.territory}", locale.language]
    known = RbnfEngine.get_supported_languages()
    names = [name for name in names if name in known] + ["no"] * (locale.language == "nb")
    engines = (RbnfEngine.for_language(name) for name in names)
    return next((engine for engine in engines if "spellout-numbering" in engine.rulesets), None)


def _spellings(language: str, number: int, is_ordinal: bool) -> set[str]:
    """The number in words, in every gender and case that CLDR has."""
    from unicode_rbnf.engine import RbnfError

    engine = _speller(language)
    if engine:
        names = [
            name
            for name, rules in engine.rulesets.items()
            if name.startswith("spellout")
            and "financial" not in name
            and not rules.is_private
            and ("ordinal" in name) == is_ordinal
        ]
        with suppress(RbnfError, ValueError, RecursionError):
            texts = engine.format_number(number, ruleset_names=names).text_by_ruleset.values()
            return {plain(text) for text in texts if text and not re.search(r"\d", text)}
    return set()


@lru_cache(maxsize=4096)
def _loose_spellings(language: str, number: int) -> re.Pattern[str] | None:
    spellings = _spellings(language, number, False) | _spellings(language, number, True)
    if is_unspaced(language):
        patterns = {" *".join(map(re.escape, _JOINS.sub("", text))) for text in spellings}
    else:
        stems = ([re.escape(stem(word)) for word in _JOINS.split(text)] for text in spellings)
        # A short stem must start its word, but Arabic and Hebrew put "and", "in" and "the" before it.
        start = "" if number > 10 or base_language(language) in ("ar", "he") else rf"(?<!{LETTER})"
        patterns = {
            (start if len(words[0]) < 5 else "") + r"[^\s\d]{0,6}[ \-]{0,3}".join(words) for words in stems
        }
    if 1 < number < 40:  # Centuries and kings have Roman numerals.
        patterns.add(rf"\b{'x' * (number // 10)}{_ROMAN_UNITS[number % 10]}(?:e|ème)?\b")
    return re.compile("|".join(sorted(patterns))) if patterns else None
