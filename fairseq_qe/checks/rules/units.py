"""The rule that a number keeps its unit or currency."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal

from fairseq_qe.checks.quantities.comparison import is_about
from fairseq_qe.checks.quantities.mentions import Mention
from fairseq_qe.checks.quantities.unit_names import may_be_same
from fairseq_qe.checks.rules.context import RuleContext, excerpt, finding
from fairseq_qe.checks.rules.numbers import compare_numbers
from fairseq_qe.formats.findings import Finding, Severity
from fairseq_qe.formats.segment import Segment
from fairseq_qe.text.languages import LanguagePair

UNIT = "unit"


def check_units(segment: Segment, langs: LanguagePair, context: RuleContext) -> Iterator[Finding]:
    """Only a known unit in place of another is reported, since a unit has more names than CLDR lists."""
    match = compare_numbers(segment.source, segment.translation, langs, context.tokenized)
    differing = [
        (old, new)
        for old, new in match.pairs
        if old.units and new.units and not may_be_same(old.units, new.units)
    ]
    if not differing:
        return
    in_source, in_translation = (
        _units_by_value(match.source.mentions),
        _units_by_value(match.translation.mentions),
    )
    for old, new in differing:
        # Where a value comes twice, as in "5 kg for 5 days", the two may have changed places.
        value = min(old.values & new.values)
        is_kept = any(not units or may_be_same(old.units, units) for units in in_translation[value])
        if is_kept and any(not units or may_be_same(new.units, units) for units in in_source[value]):
            continue
        was, now = excerpt(segment.source, old.unit_span), excerpt(segment.translation, new.unit_span)
        message = f"the source has {was}, and the translation {now}"
        yield finding("mt", new.unit_span, _severity(old, new), UNIT, message)


def _units_by_value(mentions: list[Mention]) -> dict[Decimal, set[frozenset[str]]]:
    units = defaultdict(set)
    for mention in mentions:
        for value in mention.values:
            units[value].add(mention.units)
    return units


def _severity(old: Mention, new: Mention) -> Severity:
    if is_about(old, new):  # 30 yards are about 30 metres.
        return "minor"
    if old.kind == new.kind == "digits":
        return "critical"
    return "minor" if max(old.values) == 1 else "major"  # "One" is often an article.
