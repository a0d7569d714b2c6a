"""The rule that a translation has its source's numbers, times and dates, however it writes them."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from itertools import product

from fairseq_qe.checks.quantities.comparison import NumberMatch, NumberSide, match_numbers
from fairseq_qe.checks.quantities.dates import read_dates
from fairseq_qe.checks.quantities.locales import plain, writes_percent_first
from fairseq_qe.checks.quantities.mentions import Mention, values_of
from fairseq_qe.checks.quantities.number_words import number_words
from fairseq_qe.checks.quantities.reader import read_mentions
from fairseq_qe.checks.quantities.unit_names import is_currency, may_be_same
from fairseq_qe.checks.rules.context import RuleContext, excerpt, finding
from fairseq_qe.checks.rules.prose import prose
from fairseq_qe.checks.syntax.placeholders import NUMBERED, find_placeholders
from fairseq_qe.formats.findings import Finding, Severity
from fairseq_qe.formats.segment import Segment
from fairseq_qe.text.languages import LanguagePair, base_language

NUMBER = "number"

_SPACED_SIGN = re.compile(r"\d(?: {1,3}[.,:] {0,3}|[.,:] {1,3})\d")
_MINUS = re.compile(r"(?<![^\s(:=])(?<![\d%c] )-")
_SAYS_MINUS = re.compile(
    r"[-–—] ?[.\d½¼¾]|m[iíeo]+n[uoe]?s|meno|eksi|м[иі]нус|мороз|[负負]|マイナス|氷点下|영하"
)
# Languages whose writers do not agree on the comma and the point.
_OF_BOTH_DECIMAL_SIGNS = {"af", "ar", "es", "ms"}
# The words for these are also "no", "a", "hundreds" and "thousands".
_VAGUE = values_of(0, 1, 100, 1000)
# Amounts that a translation may put as "half", "quite sure" or "a day".
_IDIOMS = {
    "concentr-percent": values_of(50, 100),
    "duration-hour": values_of(24, 48),
    "duration-day": values_of(7),
}
# Among so many of a line's numbers, the likeliest partner of a wrong one is looked for.
_MOST_CANDIDATES = 20
_NEAR, _SHORT_LINE = 0.3, 80


@lru_cache(maxsize=1)  # The rule on units reads the same line next.
def compare_numbers(source: str, translation: str, langs: LanguagePair, tokenized: bool) -> NumberMatch:
    """Match the two sides' numbers. In tokenised text, "1 , 500" is one number or two, whichever fits."""
    has_numbered = any(piece.style == NUMBERED for piece in find_placeholders(source))
    if "%" in source + translation and (not has_numbered or writes_percent_first(langs.source)):
        texts = [plain(prose(text, keeps_percentages=True)) for text in (source, translation)]
    else:
        texts = [plain(prose(text)) for text in (source, translation)]
    spacings = [(False, True) if tokenized and _SPACED_SIGN.search(text) else (False,) for text in texts]
    matches = []
    for source_spaced, target_spaced in product(*spacings):
        source_mentions = read_mentions(texts[0], langs.source, texts[1], source_spaced)
        mentions = read_mentions(texts[1], langs.target, texts[0], target_spaced)
        sides = (
            NumberSide(texts[0], langs.source, source_mentions),
            NumberSide(texts[1], langs.target, mentions),
        )
        matches.append(match_numbers(*sides))
    return min(matches, key=_unpaired_digits)


def _unpaired_digits(match: NumberMatch) -> int:
    return sum(mention.kind == "digits" for mention in match.source.unpaired + match.translation.unpaired)


def check_numbers(segment: Segment, langs: LanguagePair, context: RuleContext) -> list[Finding]:
    """A plural form may have the numbers of any form of its source."""
    sources = (segment.source, *segment.other_sources)
    matches = [compare_numbers(source, segment.translation, langs, context.tokenized) for source in sources]
    findings = [*_lost_signs(segment, matches[0]), *_swapped_dates(segment, matches[0])]
    if all(match.source.unpaired or match.translation.unpaired for match in matches):
        findings += _differences(segment, matches[0])
    # The hour and the minutes of a time have one span.
    return list({found[:3]: found for found in reversed(findings)}.values())[::-1]


def _differences(segment: Segment, match: NumberMatch) -> Iterator[Finding]:
    source, translation = match.source, match.translation
    absent = {*source.absent, *translation.absent}
    changes = [
        (old, new)
        for old, new in product(source.unpaired[:_MOST_CANDIDATES], translation.unpaired[:_MOST_CANDIDATES])
        if _may_be_change(old, new, absent, match)
    ]
    changes.sort(key=lambda change: _unlikeliness(change[0], change[1], absent, match))
    done: set[Mention] = set()
    for old, new in changes:
        if old not in done and new not in done:
            done.update((old, new))
            if found := _changed(segment, old, new, match):
                yield found
    for mention in source.absent:
        if mention not in done and mention.kind == "digits" and (severity := _if_missing(mention, match)):
            span = mention.start, mention.end
            message = f"the translation lacks the number {excerpt(segment.source, span)}"
            yield finding("src", span, severity, NUMBER, message)
    for mention in translation.absent:
        # Translators put "a decade" or "once" in digits, and add years, so an added number is minor.
        is_trivial = min(mention.values) <= 1 or (mention.is_optional and mention.is_time)
        if mention not in done and mention.kind == "digits" and not is_trivial:
            span = mention.start, mention.end
            message = f"the number {excerpt(segment.translation, span)} is not in the source"
            yield finding("mt", span, "minor", NUMBER, message)


def _may_be_change(old: Mention, new: Mention, absent: set[Mention], match: NumberMatch) -> bool:
    """Whether one number may have been turned into the other. Words need more evidence than digits."""
    kinds = {old.kind, new.kind}
    if old.values & new.values or "ordinal" in kinds:
        return False
    if kinds == {"digits"}:
        if old in absent or new in absent:
            return not any(_is_idle(one) and other not in absent for one, other in ((old, new), (new, old)))
        is_reworded = old in match.source.reworded and new in match.translation.reworded
        return not is_reworded and not (old.is_optional or new.is_optional) and _is_near(old, new, match)
    if old not in absent or new not in absent or old.is_optional or new.is_optional:
        return False
    if "cardinal" in kinds and not old.units & new.units:
        smaller, larger = sorted([min(old.values), min(new.values)])
        if old.is_time or new.is_time or larger > 100 * smaller or not _is_near(old, new, match):
            return False
    if kinds == {"month", "digits"}:
        return max(old.values | new.values) <= 12
    if kinds & {"month", "weekday"}:
        return len(kinds) == 1
    is_half_more = abs(max(old.values) - max(new.values)) == Decimal("0.5")  # As in "two and a half".
    return not is_half_more and all(
        one.values.isdisjoint(_VAGUE) for one in (old, new) if one.kind != "digits"
    )


def _is_idle(mention: Mention) -> bool:
    """Whether it is a zero that says nothing, as in "5:00"."""
    return mention.is_optional and mention.values == {0}


def _distance(old: Mention, new: Mention, match: NumberMatch) -> float:
    return abs(old.start / len(match.source.text) - new.start / len(match.translation.text))


def _is_near(old: Mention, new: Mention, match: NumberMatch) -> bool:
    """Whether the two are in about the same part of their lines, as far as such short lines have parts."""
    return _distance(old, new, match) <= _NEAR or len(match.source.text) <= _SHORT_LINE


def _unlikeliness(old: Mention, new: Mention, absent: set[Mention], match: NumberMatch) -> tuple[float, ...]:
    is_misread = old.misread in new.values or new.misread in old.values
    return (
        not is_misread and not (old.bare or old.values) & (new.bare or new.values),
        (old.kind, new.kind) != ("digits", "digits"),
        (old not in absent) + (new not in absent),
        _distance(old, new, match),
    )


def _changed(segment: Segment, old: Mention, new: Mention, match: NumberMatch) -> Finding | None:
    span = new.start, new.end
    was, now = excerpt(segment.source, (old.start, old.end)), excerpt(segment.translation, span)
    message = f"the source has {was}, and the translation {now}"
    severity: Severity = "critical" if old.kind == new.kind == "digits" else "major"
    if new.misread in old.values:
        # Translators often copy the 10,000 of "10,000 people", which nobody misreads.
        is_misleading = new.units and base_language(match.translation.language) not in _OF_BOTH_DECIMAL_SIGNS
        severity = "major" if is_misleading else "minor"
        meant = f"{max(new.values).normalize():f}"
        message = f"the source has {was}, but {now} reads as {meant} in {match.translation.language}"
    elif old.misread in new.values:  # The source itself may be written as in another language.
        severity = "minor"
    elif is_currency(old.units) and is_currency(new.units) and not may_be_same(old.units, new.units):
        severity = "minor"
        was, now = excerpt(segment.source, old.unit_span), excerpt(segment.translation, new.unit_span)
        message = f"the source has {was}, and the translation {now}: check the conversion"
    elif _has_unknown_scale(old, new, match.translation) or _has_unknown_scale(new, old, match.source):
        return None
    return finding("mt", span, severity, NUMBER, message)


def _has_unknown_scale(scaled: Mention, bare: Mention, side: NumberSide) -> bool:
    """Whether the bare number may stand beside a word for "million" that is not known."""
    multiples = {value * 10**exponent for value in bare.values for exponent in range(2, 13)}
    if bare.bare or multiples.isdisjoint(scaled.values):
        return False
    words = number_words(side.language)
    return words.may_have_scale(side.text, bare.start, bare.end) if words.knows_scales else bool(scaled.bare)


def _if_missing(mention: Mention, match: NumberMatch) -> Severity | None:
    if _is_idle(mention):
        return None
    return "minor" if _may_be_reworded(mention, match.translation) else "major"


def _may_be_reworded(mention: Mention, other: NumberSide) -> bool:
    value = min(mention.values)
    if mention.is_optional or value <= Decimal("2.5"):
        return True
    if any(mention.values & _IDIOMS.get(unit, set()) for unit in mention.units):
        return True
    if mention.bare and any(one.values == {mention.scale} for one in other.unpaired):
        return True  # The word for "million" is there, as in "anderthalb Millionen".
    words = number_words(other.language)
    if not words.can_spell:
        return value <= 100 or _is_round(value)
    # Its tens may be in a compound, as in "sedmatřicetiletá".
    return 20 < value < 100 and words.may_spell(other.text, value // 10 * 10)


def _is_round(value: Decimal) -> bool:
    return len(value.normalize().as_tuple().digits) <= 2


def _lost_signs(segment: Segment, match: NumberMatch) -> Iterator[Finding]:
    """A minus may be put in words, as in "a fall of 5%", so its loss is major only for a temperature."""
    text, words = match.translation.text, number_words(match.translation.language)
    for old, new in match.pairs:
        start = old.start - 1
        if start < 0 or old.kind != "digits" or not _MINUS.match(match.source.text, start):
            continue
        nearby = text[max(0, new.start - 15) : new.end + 30]
        if not _SAYS_MINUS.search(nearby) and not words.may_spell(nearby, Decimal(0)):
            was = excerpt(segment.source, (start, old.end))
            message = f"the source has {was}, and the translation has no minus sign"
            is_temperature = any(unit.startswith("temperature") for unit in old.units)
            yield finding("mt", (new.start, new.end), "major" if is_temperature else "minor", NUMBER, message)


def _swapped_dates(segment: Segment, match: NumberMatch) -> Iterator[Finding]:
    if len(match.pairs) < 3:
        return
    dates = {
        (one.year, one.month, one.day): one for one in read_dates(match.source.text, match.source.language)
    }
    for new in read_dates(match.translation.text, match.translation.language):
        old = dates.get((new.year, new.day, new.month))
        if old and (new.year, new.month, new.day) not in dates:
            was, now = excerpt(segment.source, old.span), excerpt(segment.translation, new.span)
            message = f"the source has {was}, and in {now} the day and the month have changed places"
            yield finding(
                "mt", new.span, "major" if old.is_sure and new.is_sure else "minor", NUMBER, message
            )
