"""Reading dates that are all in digits, in the order of day and month that each language has."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from fairseq_qe.checks.quantities.locales import cldr_locale
from fairseq_qe.text.languages import CACHED_LANGUAGES

_DATE = re.compile(
    r"(?<![\d.])(?:(?P<year>[12]\d{3})([./-])(\d\d?)\2(\d\d?)|(\d\d?)([./-])(\d\d?)\6([12]\d{3}))(?!\d)"
)


class NumericDate(NamedTuple):
    """A date. It is not ``is_sure`` in an English of no named country, where both orders are usual."""

    span: tuple[int, int]
    year: int
    month: int
    day: int
    is_sure: bool


def read_dates(text: str, language: str) -> Iterator[NumericDate]:
    """Yield the dates of a text that is :func:`plain`."""
    for found in _DATE.finditer(text):
        if found["year"]:
            yield NumericDate(found.span(), int(found["year"]), int(found[3]), int(found[4]), True)
            continue
        day, month = int(found[5]), int(found[7])
        is_month_first, is_sure = _order(language)
        if month > 12 or (is_month_first and day <= 12):
            day, month = month, day
        yield NumericDate(found.span(), int(found[8]), month, day, is_sure)


@lru_cache(maxsize=CACHED_LANGUAGES)
def _order(language: str) -> tuple[bool, bool]:
    """Whether the month comes before the day, and whether that is certain."""
    locale = cldr_locale(language)
    if not locale:
        return False, False
    pattern = locale.date_formats["short"].pattern
    return pattern.startswith("M"), str(locale) != "en" and not pattern.startswith("y")
