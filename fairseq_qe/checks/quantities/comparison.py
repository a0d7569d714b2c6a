"""Matching the numbers of a source with those of its translation."""

import re
from collections import defaultdict, deque
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import product

from fairseq_qe.checks.quantities.mentions import Mention, values_of
from fairseq_qe.checks.quantities.number_words import NumberWord, number_words
from fairseq_qe.checks.quantities.unit_names import conversions

# A converted amount is rounded: "100 miles" may become "150 km".
_ROUNDING = 0.1
# Only so many numbers of a line are searched for in words or in other units, which keeps the time linear.
_MOST_SEARCHED = 30
_MONTHS = values_of(*range(1, 13))
_LONG_NUMBER = re.compile(r"\d(?:[ ()/-]{0,2}\d){6,}")
_CALENDAR = ("month", "weekday")


@dataclass
class NumberSide:
    """One side's numbers, and what became of them.

    Attributes:
        text: The side's prose, made :func:`plain`.
        unpaired: Those that have no partner of their own on the other side.
        reworded: Of these, the ones that the other side may have in words.
        absent: Of these, the ones of which the other side shows no sign at all.
    """

    text: str
    language: str
    mentions: list[Mention]
    unpaired: list[Mention] = field(default_factory=list)
    reworded: set[Mention] = field(default_factory=set)
    absent: list[Mention] = field(default_factory=list)


@dataclass
class NumberMatch:
    """The two sides, and the pairs of a source's and a translation's mention that have one value."""

    source: NumberSide
    translation: NumberSide
    pairs: list[tuple[Mention, Mention]] = field(default_factory=list)


def match_numbers(source: NumberSide, translation: NumberSide) -> NumberMatch:
    match = NumberMatch(source, translation)
    source.unpaired, translation.unpaired = list(source.mentions), list(translation.mentions)
    _pair(match, ("digits",))
    for side, other in ((source, translation), (translation, source)):
        _pair_parts(side, other)
    _pair_long_numbers(source, translation)
    _pair(match, ("month",))
    _pair(match, ("weekday",))
    _pair(match, ("digits", "cardinal", "ordinal", "month"))
    sides = (source, translation), (translation, source)
    converted = {mention for side, other in sides for mention in _converted(side.unpaired, other.unpaired)}
    for side in (source, translation):
        side.unpaired = [mention for mention in side.unpaired if mention not in converted]
    for side, other in sides:
        _find_absent(side, other)
    return match


def _find_absent(side: NumberSide, other: NumberSide) -> None:
    searched = side.unpaired[:_MOST_SEARCHED]
    if not searched:
        return
    side.reworded = {mention for mention in searched if _may_be_in_words(mention, other)}
    # A number may be said once for twice, or only in the other unit, as of "45 miles (72 km)".
    shown = side.reworded.union(_converted(searched, other.mentions))
    values = {value for one in other.mentions if one.kind not in _CALENDAR for value in one.values}
    side.absent = [
        mention
        for mention in side.unpaired
        if mention not in shown and (mention.kind in _CALENDAR or values.isdisjoint(mention.values))
    ]


def _converted(mentions: list[Mention], others: list[Mention]) -> list[Mention]:
    """Those that one of the others gives in another unit."""
    return [
        mention
        for mention in mentions[:_MOST_SEARCHED]
        if any(_is_conversion(mention, other) for other in others[:_MOST_SEARCHED])
    ]


def is_about(first: Mention, second: Mention) -> bool:
    """Whether the first amount, converted into the second's unit, is about the second."""
    units, other_units = (one.units or one.shared_units for one in (first, second))
    return bool(units) and any(
        abs(converted - other) <= _ROUNDING * max(converted, other) or round(converted) == other
        for value, other in product(map(float, first.values), map(float, second.values))
        for converted in conversions(value, units, other_units)
    )


def _is_conversion(first: Mention, second: Mention) -> bool:
    return first.values.isdisjoint(second.values) and (is_about(first, second) or is_about(second, first))


def _pair(match: NumberMatch, kinds: tuple[str, ...]) -> None:
    """Pair mentions of these kinds that share a value, in order."""
    if not match.source.unpaired or not match.translation.unpaired:
        return
    waiting: dict[Decimal, deque[Mention]] = defaultdict(deque)
    for mention in match.translation.unpaired:
        if mention.kind in kinds:
            for value in mention.values:
                waiting[value].append(mention)
    paired: set[Mention] = set()
    for mention in match.source.unpaired:
        for value in sorted(mention.values) if mention.kind in kinds else ():
            queue = waiting[value]
            while queue and queue[0] in paired:
                queue.popleft()
            if queue and not _is_chance(mention, queue[0]):
                match.pairs.append((mention, queue[0]))
                paired.update(match.pairs[-1])
                break
    for side in (match.source, match.translation):
        side.unpaired = [mention for mention in side.unpaired if mention not in paired]


def _is_chance(first: Mention, second: Mention) -> bool:
    """The word for "one" is often an article, so it says little about a 1, unless both have a unit."""
    return first.kind != second.kind and max(first.values) == 1 and not _is_date_or_amount(first, second)


def _is_date_or_amount(first: Mention, second: Mention) -> bool:
    return "month" in (first.kind, second.kind) or bool(first.units and second.units)


def _pair_parts(side: NumberSide, other: NumberSide) -> None:
    """Drop each number whose parts are separate numbers on the other side, and those numbers."""
    whole = [mention for mention in side.unpaired if mention.parts]
    if not whole:
        return
    values = {value for mention in other.unpaired for value in mention.values}
    found = {mention for mention in whole if all(part & values for part in mention.parts)}
    used = {value for mention in found for part in mention.parts for value in part}
    side.unpaired = [mention for mention in side.unpaired if mention not in found]
    other.unpaired = [mention for mention in other.unpaired if used.isdisjoint(mention.values)]


def _pair_long_numbers(source: NumberSide, translation: NumberSide) -> None:
    """Drop telephone numbers and the like that are merely grouped in another way."""
    if not source.unpaired or not translation.unpaired:
        return
    sides = source, translation
    runs = [
        {re.sub(r"\D", "", run[0]): run.span() for run in _LONG_NUMBER.finditer(side.text)} for side in sides
    ]
    common = sorted(runs[0].keys() & runs[1].keys())[:_MOST_SEARCHED]
    for side, spans in zip(sides, runs, strict=True):
        for start, end in (spans[digits] for digits in common):
            side.unpaired = [one for one in side.unpaired if not start <= one.start < one.end <= end]


def _may_be_in_words(mention: Mention, other: NumberSide) -> bool:
    words = number_words(other.language)
    if mention.kind == "ordinal":
        return True
    if mention.kind in ("month", "weekday"):
        return words.may_name(other.text, NumberWord(int(max(mention.values)), mention.kind))
    if any(words.may_spell(other.text, value) for value in mention.values):
        return True
    # A month that was recognised has had its chance to be paired.
    months = _MONTHS.intersection(mention.values).difference(
        *(one.values for one in other.mentions if one.kind == "month")
    )
    return any(words.may_name(other.text, NumberWord(int(month), "month")) for month in months)
