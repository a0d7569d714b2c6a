"""Reading numbers that are written in digits: amounts, times, dates and years."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal

from fairseq_qe.checks.quantities.locales import separators
from fairseq_qe.checks.quantities.mentions import Meanings, Mention, values_of
from fairseq_qe.text.languages import base_language

_MOST_DIGITS = 24
_BUDDHIST_ERA = 543  # Thai counts its years from so many before ours.
_HALF_OF_DAY = r"\ ?(?P<half>[ap])(?:\ ?\.\ ?m\b\.?|\ ?m\b)"
_NUMERAL = r"""
    (?=[\d.½¼¾])(?:
      (?P<century>[12]\d)\ ?世[纪紀]\ ?(?P<decade>\d0)\ ?年代
    | (?P<hour>[01]?\d|2[0-4])(?:
          (?:(?:SEP[:.]SEP(?P<past>[0-5]\d))?HALF_OF_DAY)
        | (?:SEP:SEP|\ ?h\ ?)(?P<minute>[0-5]\d)(?!\d)
        | \ ?[点點时時시]\ ?(?P<thirty>[半반])
        | (?=\ ?(?:o\ ?'clock|uhr\b|h\b|heures?\b|uur\b|[点點时時시]))
      )
    | (?P<number>\d{1,3}(?:[ ']\d{3}(?!\d))+(?:SEP[.,٫]SEP\d+)? | \d+(?:SEP[.,٫٬،]SEP\d+)* | (?<![\w.])\.\d+)
      (?P<fraction>\ ?[½¼¾])?
    | (?P<alone>[½¼¾])
    )
""".replace("HALF_OF_DAY", _HALF_OF_DAY)
_PATTERNS = {
    is_spaced: re.compile(_NUMERAL.replace("SEP", r"\ {0,3}" if is_spaced else ""), re.VERBOSE)
    for is_spaced in (False, True)
}
_HAS_HALF_OF_DAY = re.compile(rf"\d{_HALF_OF_DAY}")
_SEPARATOR = re.compile(r" *([.,٫٬،']) *| ")
_DIGITS = re.compile(rf"\d{{1,{_MOST_DIGITS}}}")
_GROUPS = re.compile(r"[1-9]\d{0,2}(?:_\d{3})+|[1-9]\d?(?:_\d\d)+_\d{3}")
_DECADE_ENDING = re.compile(r" ?'?s\b| ?-?er|'?[- ]?(?:tal|luv|х|те)| ?年代|년대")
_FRACTION = re.compile(r"(?<![\d/])(\d)/(\d)(?![\d/])")
_CENTURY = re.compile(r"(?:th|st)[ -]centur")
_EARLIER_YEAR = re.compile(r"(?<!\d)([12]\d)\d\d ?[-–/] ?$")
_EARLIER_DAY_AND_MONTH = re.compile(r"(?<!\d)\d\d?[./-]\d\d?[./-]$|'$")
_TIME_ZONE = re.compile(r" ?(?:gmt|utc|bst|cet|hrs)\b")


def read_numerals(text: str, language: str, other_text: str = "", is_spaced: bool = False) -> list[Mention]:
    """The numbers in digits of a text that is :func:`plain`.

    Args:
        other_text: The line's other side. If that says "am" or "pm", 17:00 is not simply 5 o'clock.
        is_spaced: A tokeniser may have put spaces around the signs within a number.
    """
    mentions: list[Mention] = []
    is_exact = _HAS_HALF_OF_DAY.search(other_text) is not None
    for found in _PATTERNS[is_spaced].finditer(text):
        if found["number"]:
            mentions.extend(_amounts(found, language))
        elif found["hour"]:
            mentions.extend(_time(found, is_exact))
        elif found["century"]:
            decade = int(found["decade"])
            year = (int(found["century"]) - 1) * 100 + decade
            mentions.append(Mention(*found.span(), values_of(year, decade)))
        else:
            mentions.append(Mention(*found.span(), values_of(_fraction(found[0])), is_optional=True))
    return mentions


def _fraction(sign: str) -> Decimal:
    return Decimal(unicodedata.numeric(sign.strip()))


def _hours(hour: int, half: str | None = None, is_exact: bool = False) -> Meanings:
    """The hour on a clock of 12 hours and on one of 24."""
    if hour % 12 == 0:
        return values_of(12) if half == "p" else values_of(0, 12, 24)
    if half == "a" or (hour > 12 and is_exact):
        return values_of(hour)
    return values_of(hour % 12, hour % 12 + 12)


def _time(found: re.Match[str], is_exact: bool) -> Iterator[Mention]:
    """Yield the hour and any minutes. Each has the whole time as its span."""
    hour, minute = int(found["hour"]), int(found["past"] or found["minute"] or (30 if found["thirty"] else 0))
    is_time = found.end() > found.end("hour")
    yield Mention(*found.span(), _hours(hour, found["half"], is_exact), is_time=is_time)
    if found["past"] or found["minute"] or minute:
        yield Mention(*found.span(), values_of(minute), is_optional=minute % 15 == 0, is_time=True)


def _amounts(found: re.Match[str], language: str) -> Iterator[Mention]:
    """Yield the number, or each number of a date, a version or a list."""
    text, (start, end) = found.string, found.span()
    pieces = _SEPARATOR.split(found["number"])
    groups, signs = pieces[::2], [sign or " " for sign in pieces[1::2]]
    is_short = sum(map(len, groups)) <= _MOST_DIGITS
    if is_short and not signs:
        mention = _whole_number(text, start, found.end("number"))
    elif is_short and (read := _values(groups, signs, language)):
        mention = Mention(start, end, read[0], parts=_parts(groups, signs), misread=read[1])
    else:
        for digits in _DIGITS.finditer(text, start, end):
            yield _whole_number(text, *digits.span())
        return
    if 2400 < max(mention.values) < 2700 and not signs and base_language(language) == "th":
        mention.values |= {year - _BUDDHIST_ERA for year in mention.values}
    if found["fraction"]:
        mention.values = frozenset(value + _fraction(found["fraction"]) for value in mention.values)
        mention.end = end
    yield mention


def _whole_number(text: str, start: int, end: int) -> Mention:
    digits = text[start:end]
    mention = Mention(start, end, values_of(digits))
    before = max(0, start - 8)
    # A name such as G7 may be put in words.
    neighbour = text[max(0, start - 2) : start].removesuffix("-")[-1:]
    is_in_name = neighbour.isascii() and neighbour.isalpha()
    mention.is_optional = is_in_name or "24/7" in text[max(0, start - 3) : end + 2] or not digits.strip("0")
    mention.is_optional |= digits == "10" and text[end : end + 1] in ("代", "대")  # Teenagers.
    for fraction in _FRACTION.finditer(text, max(0, start - 3), end + 4) if len(digits) == 1 else ():
        if fraction[1] < fraction[2] and start in (fraction.start(1), fraction.start(2)):
            mention.values |= {Decimal(fraction[1]) / Decimal(fraction[2])}
            mention.is_optional = True
    mention.is_time = len(digits) in (2, 4) and _is_decade(text, end)
    if len(digits) == 2:
        if _CENTURY.match(text, end):  # Swedish calls the 19th century the 1800s.
            mention.values |= values_of(abs(int(digits) - 1) * 100)
        elif year := _EARLIER_YEAR.search(text, before, start):
            mention.values |= values_of(year[1] + digits)
        elif _EARLIER_DAY_AND_MONTH.search(text, before, start) or mention.is_time or is_in_name:
            mention.values |= values_of("19" + digits, "20" + digits)
    elif len(digits) == 4:
        if mention.is_time:
            mention.values |= values_of(digits[2:])
        elif digits[0] == "0" or _TIME_ZONE.match(text, end):
            mention.parts = _parts([digits[:2], digits[2:]], ["."])
    return mention


def _is_decade(text: str, end: int) -> bool:
    return text[end - 1] == "0" and _DECADE_ENDING.match(text, end) is not None


def _values(groups: list[str], signs: list[str], language: str) -> tuple[Meanings, Decimal | None] | None:
    """What digits with these signs between them mean, and what they would mean in another language."""
    grouped = decimal = None
    if len(set(signs)) == 1 and signs[0] != "٫" and _GROUPS.fullmatch("_".join(groups)):
        grouped = Decimal("".join(groups))
    if signs[-1] in ".,٫،" and signs[-1] not in signs[:-1]:
        whole = groups[:-1]
        if len(whole) == 1 or (len(set(signs[:-1])) == 1 and _GROUPS.fullmatch("_".join(whole))):
            decimal = Decimal(f"{''.join(whole)}.{groups[-1]}")
    if grouped is not None and decimal is not None:
        decimal_sign, group_sign = separators(language)
        if signs[0] == decimal_sign:
            return values_of(decimal), grouped
        if signs[0] == group_sign:
            return values_of(grouped), decimal
    values = frozenset(value for value in (grouped, decimal) if value is not None)
    return (values, None) if values else None


def _parts(groups: list[str], signs: list[str]) -> tuple[Meanings, ...]:
    """The separate numbers that the groups may be: a time, a day and a month, or neighbours."""
    if not groups[0] or any(len(group) == 3 and group[0] == "0" for group in groups):
        return ()
    if signs == ["."] and len(groups[1]) == 2 and int(groups[0]) <= 24 and int(groups[1]) < 60:
        hours = _hours(int(groups[0]))
        return (hours, values_of(groups[1])) if int(groups[1]) else (hours,)
    return tuple(map(values_of, groups))
