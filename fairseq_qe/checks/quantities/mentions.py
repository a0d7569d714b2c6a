"""A place where a line names a number, in digits or in words."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

Meanings = frozenset[Decimal]


@dataclass(slots=True, eq=False)
class Mention:
    """A number in a line.

    Attributes:
        values: Everything that it may rightly mean: 5 and 17 for "5 pm".
        kind: An ``ordinal`` is any word that is too vague to accuse a translation with.
        parts: Where it may be several numbers, as "17.30" and "5 100" may, the values of each.
        bare: Its values without a word such as "million", if it has one.
        scale: What the last such word stands for.
        misread: Its value if its comma or point is meant as in another language.
        is_optional: A translation may well say it without a number, as with "24/7" or the 30 of "5:30".
        is_time: It is a time of day, a decade or a century, which has neither a unit nor a scale.
        units: What the unit or currency beside it may be.
        shared_units: Those at the end of a range that it starts, as in "5 to 10 km".
        unit_span: Where it starts and ends, with that unit.
    """

    start: int
    end: int
    values: Meanings
    kind: Literal["digits", "cardinal", "ordinal", "month", "weekday"] = "digits"
    parts: tuple[Meanings, ...] = ()
    bare: Meanings = frozenset()
    scale: int = 1
    misread: Decimal | None = None
    is_optional: bool = False
    is_time: bool = False
    units: frozenset[str] = frozenset()
    shared_units: frozenset[str] = frozenset()
    unit_span: tuple[int, int] = (0, 0)


def values_of(*numbers: int | str | Decimal) -> Meanings:
    return frozenset(map(Decimal, numbers))
