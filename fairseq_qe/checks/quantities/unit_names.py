"""A language's names and symbols for units and currencies, and the units' sizes."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import TYPE_CHECKING

from fairseq_qe.checks.quantities.locales import LETTER, WORD, cldr_locale, is_unspaced, plain
from fairseq_qe.text.languages import CACHED_LANGUAGES, base_language

if TYPE_CHECKING:
    from babel import Locale

Units = frozenset[str]

# By CLDR's category and name, each unit's size in one unit of that category.
_SIZES_BY_CATEGORY: dict[str, dict[str, float]] = {
    "length": {
        **{"kilometer": 1e3, "meter": 1, "centimeter": 1e-2, "millimeter": 1e-3, "micrometer": 1e-6},
        **{"nanometer": 1e-9, "mile": 1609.344, "yard": 0.9144, "foot": 0.3048, "inch": 0.0254},
    },
    "area": {
        **{"square-kilometer": 1e6, "hectare": 1e4, "square-meter": 1, "square-centimeter": 1e-4},
        **{"square-mile": 2589988, "acre": 4046.86, "square-foot": 0.0929},
    },
    "volume": {"cubic-meter": 1e3, "liter": 1, "deciliter": 0.1, "centiliter": 0.01, "milliliter": 1e-3}
    | {"gallon": 3.785},
    "mass": {"tonne": 1e6, "kilogram": 1e3, "gram": 1, "milligram": 1e-3, "microgram": 1e-6}
    | {"pound": 453.592, "ounce": 28.35},
    "duration": {"year": 365.25, "month": 30.44, "week": 7, "day": 1, "hour": 1 / 24, "minute": 1 / 1440}
    | {"second": 1 / 86400, "millisecond": 1 / 86400e3},
    "speed": {"kilometer-per-hour": 1, "mile-per-hour": 1.609, "meter-per-second": 3.6, "knot": 1.852},
    "digital": {"byte": 1, "kilobyte": 1e3, "megabyte": 1e6, "gigabyte": 1e9, "terabyte": 1e12},
    "power": {"watt": 1, "kilowatt": 1e3, "megawatt": 1e6, "gigawatt": 1e9, "horsepower": 745.7},
    "energy": {"kilocalorie": 4.184, "kilojoule": 1, "kilowatt-hour": 3600},
    "frequency": {"hertz": 1, "kilohertz": 1e3, "megahertz": 1e6, "gigahertz": 1e9},
    "pressure": {"bar": 1e5, "millibar": 100, "hectopascal": 100, "kilopascal": 1e3, "megapascal": 1e6}
    | {"pound-force-per-square-inch": 6894.76},
    "electric": {"ampere": 1, "milliampere": 1e-3, "volt": 0},
    "concentr": {"percent": 10, "permille": 1},
    "temperature": {"celsius": 0, "fahrenheit": 0},
}
_SIZES = {f"{kind}-{name}": size for kind, own in _SIZES_BY_CATEGORY.items() for name, size in own.items()}
_CELSIUS, _FAHRENHEIT = "temperature-celsius", "temperature-fahrenheit"
_DEGREES = ("temperature-generic", "angle-degree")
# What a translator converts these into.
_METRIC = {
    "length-mile": ("length-kilometer",),
    "length-yard": ("length-meter",),
    "length-foot": ("length-meter", "length-centimeter"),
    "length-inch": ("length-centimeter", "length-millimeter"),
    "mass-pound": ("mass-kilogram",),
    "mass-ounce": ("mass-gram",),
    "speed-mile-per-hour": ("speed-kilometer-per-hour",),
    "volume-gallon": ("volume-liter",),
    _FAHRENHEIT: (_CELSIUS,),
}
# A name of several words may be inflected or worded otherwise, so that only its length is recognised.
_BUILT_ON = {
    unit: f"length-{length}"
    for unit in _SIZES
    for length in _SIZES_BY_CATEGORY["length"]
    if re.fullmatch(rf"(area-square|volume-cubic)-{length}|speed-{length}-per-\w+", unit)
}
_CURRENCIES = "USD EUR GBP JPY CNY CHF INR RUB KRW CAD AUD BRL MXN PLN SEK CZK TRY UAH".split()  # noqa: SIM905
_CURRENCY_SIGNS = {"$": "USD CAD AUD MXN BRL", "¥": "JPY CNY", "元": "CNY", "円": "JPY", "엔": "JPY"}
# Symbols that CLDR lacks. Those of one unit are joined by spaces.
_MORE_SYMBOLS = {
    _CELSIUS: "℃",
    _FAHRENHEIT: "℉",
    "mass-kilogram": "kilo kilos",
    "mass-microgram": "µg μg mcg",
    "kilobit-per-second": "kbps kbit/s",
    "megabit-per-second": "mbps mbit/s",
    "gigabit-per-second": "gbps gbit/s",
    "ampere-hour": "ah",
    "milliampere-hour": "mah",
    "kilovolt": "kv",
    "millivolt": "mv",
}
# Common names that CLDR lacks.
_MORE_NAMES = {
    "en": {"per cent": "concentr-percent", "lbs": "mass-pound", "ton": "mass-tonne"}
    | {"kph": "speed-kilometer-per-hour", "tonne": "mass-tonne"},
    "zh": {"公斤": "mass-kilogram", "千克": "mass-kilogram", "日": "duration-day", "秒": "duration-second"}
    | {"美金": "USD", "个小时": "duration-hour", "个星期": "duration-week", "公分": "length-centimeter"},
    "ja": {"ドル": "USD CAD AUD", "ポンド": "GBP", "ヶ月": "duration-month", "カ月": "duration-month"},
}
# Symbols that are more often a word or an ordinal's ending.
_NOT_UNITS = {"in", "a", "e", "o", "y", "u", "i", "в", "с", "у", "и", "z", "st", "#", "'", '"', "d", "n", "j"}
_SHORTEST_INFLECTED = 4
_ENDING = re.compile(rf"{LETTER}{{0,3}}(?!{LETTER})")
_GAP = re.compile(r"[ \-\u200b]{0,3}(?:(?:de|di|of) |d')?")
_IS_LETTER = re.compile(rf"{LETTER}|['²³]")


class UnitNames:
    """Finds the unit beside a number in one language's text, which must be :func:`plain`."""

    def __init__(self, language: str) -> None:
        self._is_glued = is_unspaced(language) or base_language(language) == "ko"
        self._after: dict[str, set[str]] = defaultdict(set)
        self._before: dict[str, set[str]] = defaultdict(set)
        if locale := cldr_locale(language):
            self._add_units(locale, ("long", "short", "narrow"))
            self._add_currencies(locale)
            if locale.script == "Hant":  # Taiwan and Hong Kong count in dollars.
                self._after["元"].add("USD")
        for name, units in _MORE_NAMES.get(base_language(language), {}).items():
            self._after[name].update(units.split())
        self._add_international(base_language(language) == "en")
        for name, own in self._after.items():
            if "mass-pound" in own and len(name) > 3:  # Most languages have one word for both pounds.
                own.add("GBP")
        for name in _NOT_UNITS:
            self._after.pop(name, None)
        self._stems: dict[str, set[str]] = defaultdict(set)
        for name, own in self._after.items():
            if len(name) >= _SHORTEST_INFLECTED:
                self._stems[name].update(own)
                self._stems[name[: max(_SHORTEST_INFLECTED, len(name) - 1)]].update(own)
        self._starts = {name[:2] for name in self._after}
        self._lengths = sorted({len(name) for name in (*self._after, *self._stems)}, reverse=True)
        self._lengths_before = sorted(set(map(len, self._before)), reverse=True)

    def around(self, text: str, start: int, end: int) -> tuple[Units, tuple[int, int]]:
        """What the unit of the number at this span may be, and the span of both."""
        first, before = self._unit_before(text, start)
        last, after = self.unit_after(text, end)
        if before and not before & after:
            return frozenset(before), (first, end)
        return frozenset(before & after or after), (first, last)

    def unit_after(self, text: str, end: int) -> tuple[int, set[str]]:
        """The end of the unit that follows a number with this end, and what it may be."""
        index = _GAP.match(text, end).end()  # type: ignore[union-attr]
        if self._starts.isdisjoint((text[index : index + 1], text[index : index + 2])):
            return end, set()
        for length in self._lengths:
            name = text[index : index + length]
            last = index + len(name)
            if name in self._after:
                is_glued = self._is_glued and not (name.isascii() and text[last : last + 1].isascii())
                if is_glued or not (_IS_LETTER.match(name[-1]) and _IS_LETTER.match(text, last)):
                    return last, self._after[name]
            if name in self._stems and (ending := _ENDING.match(text, last)):
                return ending.end(), self._stems[name]
        return end, set()

    def _unit_before(self, text: str, start: int) -> tuple[int, set[str]]:
        index = start - (text[start - 1 : start] == " ")
        for length in self._lengths_before:
            first = index - length
            if first >= 0 and (name := text[first:index]) in self._before:
                earlier = text[max(0, first - 2) : first]
                is_within_word = name[0].isalpha() and earlier[-1:].isalpha() and not self._is_glued
                if not is_within_word and not earlier.rstrip()[-1:].isdigit():
                    return first, self._before[name]
        return start, set()

    def _add_units(self, locale: "Locale", widths: tuple[str, ...]) -> None:
        # Babel's own functions give one form at a time, and fall back on others, which is far slower.
        known = locale._data["unit_patterns"]
        for unit, width in product((*_SIZES, *_DEGREES), widths):
            units = {_CELSIUS, _FAHRENHEIT} if unit in _DEGREES else {unit}
            for form, pattern in known.get(unit, {}).get(width, {}).items():
                before, number, after = (
                    part.strip(" .\u200e\u200f") for part in plain(pattern).partition("{0}")
                )
                if form == "per" or not number:
                    continue
                if before:
                    self._before[before].update(units)
                elif after:
                    self._after[after].update(units)
                    self._after[after.replace("°", "° ").strip()].update(units)

    def _add_currencies(self, locale: "Locale") -> None:
        for code in _CURRENCIES:
            plurals = locale._data["currency_names_plural"].get(code, {}).values()
            country = [word[:4] for word in WORD.findall(plain(locale.territories.get(code[:2], "")))]
            for name in map(plain, {locale.currencies.get(code, code), *plurals}):
                self._after[name].add(code)
                for word in WORD.findall(name):
                    if word[:4] in country and code != "EUR":  # "Korean" is no currency.
                        continue
                    if len(word) > 2 or (self._is_glued and len(word) > 1 and not word.isascii()):
                        self._after[word].add(code)
            self._add_sign(plain(locale.currency_symbols.get(code, code)), code)

    def _add_international(self, is_english: bool) -> None:
        """Add the symbols that every language may use."""
        for tag in ("en", "en-GB"):
            if locale := cldr_locale(tag):
                own = dict(self._after)
                self._after = defaultdict(set)
                self._add_units(locale, ("long", "short") if is_english else ("short",))
                for name, units in self._after.items():
                    if is_english or not (name in own or any(u.startswith("duration") for u in units)):
                        own.setdefault(name, set()).update(units)
                self._after = defaultdict(set, own)
                for code in _CURRENCIES:
                    self._add_sign(plain(locale.currency_symbols.get(code, code)), code)
        for code in _CURRENCIES:
            if code not in ("TRY", "RUB", "SEK"):  # These are words too.
                self._add_sign(code.lower(), code)
        for sign, codes in _CURRENCY_SIGNS.items():
            for code in codes.split():
                self._add_sign(sign, code)
        for unit, symbols in _MORE_SYMBOLS.items():
            for symbol in symbols.split():
                self._after[symbol].add(unit)
        self._before["百分之"].add("concentr-percent")

    def _add_sign(self, sign: str, code: str) -> None:
        self._after[sign].add(code)
        if sign.isascii() or not sign.isalpha():
            self._before[sign].add(code)


@lru_cache(maxsize=CACHED_LANGUAGES)
def unit_names(language: str) -> UnitNames:
    return UnitNames(language)


def is_currency(units: Units) -> bool:
    return any(unit in _CURRENCIES for unit in units)


def may_be_same(first: Units, second: Units) -> bool:
    """Whether two names may stand for one unit."""
    return any(a == b or _BUILT_ON.get(a) == b or _BUILT_ON.get(b) == a for a, b in product(first, second))


def conversions(value: float, units: Units, other_units: Units) -> Iterator[float]:
    """Yield the amount in each of the other units that measures the same thing.

    If there are no others, as when a name is not known, the usual metric units take their place.
    """
    other_units = other_units or frozenset(other for unit in units for other in _METRIC.get(unit, ()))
    for unit, other in product(units, other_units):
        if unit == other:
            continue
        # A temperature may be below zero, or a difference.
        if (unit, other) == (_CELSIUS, _FAHRENHEIT):
            yield from (value * 1.8 + 32, abs(32 - value * 1.8), value * 1.8)
        elif (unit, other) == (_FAHRENHEIT, _CELSIUS):
            yield from (abs(value - 32) / 1.8, (value + 32) / 1.8, value / 1.8)
        else:
            for first, second in ((unit, other), (_BUILT_ON.get(unit, unit), _BUILT_ON.get(other, other))):
                if _SIZES.get(first) and _SIZES.get(second) and first.split("-")[0] == second.split("-")[0]:
                    yield value * _SIZES[first] / _SIZES[second]
