"""All the numbers of a line, with their scales and units: "1.5 million km", "3万5千", "two hundred"."""

import re
from collections.abc import Iterator
from itertools import pairwise

from fairseq_qe.checks.quantities.mentions import Meanings, Mention, values_of
from fairseq_qe.checks.quantities.number_words import NumberWords, number_words
from fairseq_qe.checks.quantities.numerals import read_numerals
from fairseq_qe.checks.quantities.unit_names import UnitNames, unit_names

_DIGIT = re.compile(r"[\d½¼¾]")
_WITHIN_A_NUMBER = re.compile(r" {0,3}(?:and |[零ewy] ?|و ?)?")
_WITHIN_A_RANGE = re.compile(r" ?[^\s\d,;]{0,6} ?[$€£¥]?")
_MOST_SCALES = 3
_MOST_PIECES = 6
# Chinese and Japanese count in tenths: 3成 is 30%, and 8折 is 20% off.
_TENTHS = re.compile(" ?([成割折])")


def read_mentions(text: str, language: str, other_text: str = "", is_spaced: bool = False) -> list[Mention]:
    """The numbers, months and weekdays of a text that is :func:`plain`, in order.

    The last two arguments are those of :func:`read_numerals`.
    """
    words = number_words(language)
    mentions = read_numerals(text, language, other_text, is_spaced) if _DIGIT.search(text) else []
    for start, end, word in words.find(text):
        kind = "ordinal" if word.kind == "scale" else word.kind
        mentions.append(Mention(start, end, values_of(word.value), kind))
    if not mentions:
        return mentions
    mentions.sort(key=lambda mention: mention.start)
    names = unit_names(language)
    mentions = list(_with_scales(mentions, text, words, names))
    mentions = _summed(mentions, text)
    for mention in mentions:
        if mention.kind in ("digits", "cardinal") and not mention.is_time:
            mention.units, mention.unit_span = names.around(text, mention.start, mention.end)
            if tenths := _TENTHS.match(text, mention.end):
                mention.values |= _percentages(mention.values, tenths[1])
    _share_in_ranges(mentions, text)
    return mentions


def _with_scales(
    mentions: list[Mention], text: str, words: NumberWords, names: UnitNames
) -> Iterator[Mention]:
    """Multiply each number by the words such as "million" beside it, which then are no numbers themselves."""
    done = 0
    for mention in mentions:
        if mention.start < done and mention.kind != "digits":
            continue
        if mention.kind in ("digits", "cardinal") and not mention.is_time:
            if words.scale_comes_first and (found := words.scale_before(text, mention.start)):
                if found[1].is_sure:
                    mention.start = found[0]
                    _multiply(mention, found[1].factor)
            else:
                _read_scales_after(mention, text, words, names)
        done = mention.end
        yield mention


def _read_scales_after(mention: Mention, text: str, words: NumberWords, names: UnitNames) -> None:
    previous = 1
    for _ in range(_MOST_SCALES):
        found = words.scale_after(text, mention.end)
        if not found or found[1].factor <= previous:
            return
        end, scale = found
        if names.unit_after(text, mention.end)[0] > end:  # 千克 is a kilogram.
            return
        if not scale.is_sure:
            if mention.kind == "digits" and not mention.bare:
                mention.values |= {value * scale.factor for value in mention.values}
            return
        mention.end, previous = end, scale.factor
        _multiply(mention, scale.factor)


def _multiply(mention: Mention, factor: int) -> None:
    mention.bare = mention.bare or mention.values
    mention.values = frozenset(value * factor for value in mention.values)
    mention.misread = mention.misread and mention.misread * factor
    mention.scale, mention.parts, mention.is_optional = factor, (), False


def _summed(mentions: list[Mention], text: str) -> list[Mention]:
    """Join the pieces of "1億5000万" or "two hundred and five"."""
    joined = mentions[:1]
    for mention in mentions[1:]:
        last = joined[-1]
        if (
            (last.bare or (last.kind == mention.kind == "cardinal" and max(last.values) >= 100))
            and mention.kind in ("digits", "cardinal")
            and len(last.parts) < _MOST_PIECES
            and _WITHIN_A_NUMBER.fullmatch(text, last.end, mention.start)
            and (total := _total(last, mention)) is not None
        ):
            last.parts = (*(last.parts or [last.values]), mention.values)
            last.values, last.end = values_of(total), mention.end
        else:
            joined.append(mention)
    return joined


def _total(first: Mention, second: Mention) -> int | None:
    """The number that two pieces make, if they can be one."""
    high, low = int(max(first.values)), int(max(second.values))
    smaller = high % second.scale
    if low // second.scale < smaller:  # The scale is for both, as in "two hundred fifty thousand".
        return high - smaller + smaller * second.scale + low
    return high + low if 0 < low < high and high % 10 ** len(str(low)) == 0 else None


def _share_in_ranges(mentions: list[Mention], text: str) -> None:
    """In "5 to 10 million km", let the 5 be five million kilometres too."""
    for first, second in pairwise(mentions):
        if not (second.bare or second.units) or not _WITHIN_A_RANGE.fullmatch(text, first.end, second.start):
            continue
        if not first.bare and (bare := max(second.bare, default=0)):
            first.values |= {value * max(second.values) / bare for value in first.values}
        if not first.units:
            first.shared_units = second.units


def _percentages(values: Meanings, sign: str) -> Meanings:
    shares = {value * 10 if value < 10 else value for value in values}
    return frozenset(shares | {100 - share for share in shares if sign == "折"})
