"""The table of rules, and the way to run them on a line."""

from collections.abc import Iterable, Sequence

from fairseq_qe.checks.glossary.entries import Glossary
from fairseq_qe.checks.rules.config import RuleConfig
from fairseq_qe.checks.rules.consistency import Consistency
from fairseq_qe.checks.rules.context import Rule, RuleContext
from fairseq_qe.checks.rules.markup import MARKUP, check_markup
from fairseq_qe.checks.rules.numbers import NUMBER, check_numbers
from fairseq_qe.checks.rules.placeholders import PLACEHOLDER, check_placeholders
from fairseq_qe.checks.rules.terms import GLOSSARY, check_terms
from fairseq_qe.checks.rules.units import UNIT, check_units
from fairseq_qe.checks.rules.urls import URL, check_urls
from fairseq_qe.checks.rules.whole_line import (
    BLANK,
    EMPTY,
    LANGUAGE,
    UNTRANSLATED,
    check_blank,
    check_empty,
    check_language,
    check_untranslated,
)
from fairseq_qe.formats.findings import SEVERITIES, Finding
from fairseq_qe.formats.segment import Segment
from fairseq_qe.outputs import SIDES
from fairseq_qe.text.languages import LanguagePair
from fairseq_qe.text.normalisation import composed_with_places

# By the kind of finding that each gives.
RULES: dict[str, Rule] = {
    EMPTY: check_empty,
    BLANK: check_blank,
    LANGUAGE: check_language,
    UNTRANSLATED: check_untranslated,
    NUMBER: check_numbers,
    UNIT: check_units,
    PLACEHOLDER: check_placeholders,
    MARKUP: check_markup,
    URL: check_urls,
    GLOSSARY: check_terms,
}
# The others compare two texts.
_FOR_AN_EMPTY_SIDE = (EMPTY, BLANK, LANGUAGE)
_RAW_TEXT = RuleContext()
_MOST_FINDINGS_OF_A_RULE = 50


def find_faults(
    segment: Segment, langs: LanguagePair, kinds: Sequence[str], context: RuleContext = _RAW_TEXT
) -> list[Finding]:
    """What the rules of these kinds find, rule by rule. They read the text with its accents composed."""
    if not all(map(str.strip, segment.texts)):
        kinds = [kind for kind in kinds if kind in _FOR_AN_EMPTY_SIDE]
    sides = dict(zip(SIDES, map(composed_with_places, segment.texts), strict=True))
    segment = segment._replace(source=sides["src"][0], translation=sides["mt"][0])
    findings = []
    for kind in kinds:
        for found in _worst(RULES[kind](segment, langs, context)):
            _, starts, ends = sides[found.side]
            if found.start < found.end:
                found = found._replace(start=starts[found.start], end=ends[found.end - 1])
            findings.append(found)
    return findings


def _worst(findings: Iterable[Finding]) -> list[Finding]:
    by_severity = sorted(findings, key=lambda found: -SEVERITIES.index(found.severity))
    return sorted(by_severity[:_MOST_FINDINGS_OF_A_RULE])


class Rules:
    """All the rules, as a user has set them up. One instance serves any number of files and language pairs.

    Args:
        any_language: Do not check which language the translation is in.
        tokenized: The text is cut into words, so spaces around punctuation mean nothing.
    """

    def __init__(
        self,
        config: RuleConfig | None = None,
        glossary: Glossary | None = None,
        any_language: bool = False,
        tokenized: bool = False,
    ) -> None:
        self.config = config or RuleConfig()
        off = self.config.off | ({LANGUAGE} if any_language else set())
        self.kinds = [kind for kind in RULES if kind not in off]
        self._context = RuleContext(tokenized, glossary)

    def find(self, segment: Segment, langs: LanguagePair) -> list[Finding]:
        """What is wrong with this segment, judged alone."""
        return self.config.apply(segment, find_faults(segment, langs, self.kinds, self._context))

    def consistency(self) -> Consistency:
        """A new check that one file translates each source in one way."""
        return Consistency(self.config)
