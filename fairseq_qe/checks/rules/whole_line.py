"""The rules that judge a line as a whole: empty, untranslated, or in another language."""

from collections.abc import Iterator

from fairseq_qe.checks.language import left_in_source_language, other_language
from fairseq_qe.checks.rules.context import RuleContext, finding, whole_span
from fairseq_qe.checks.rules.prose import prose
from fairseq_qe.checks.syntax.icu_messages import find_message_syntax
from fairseq_qe.checks.syntax.tokens import blanked
from fairseq_qe.checks.untranslated import is_copied_sentence
from fairseq_qe.formats.findings import Finding, Severity
from fairseq_qe.formats.segment import Segment
from fairseq_qe.text.languages import LanguagePair

EMPTY, BLANK, LANGUAGE, UNTRANSLATED = "empty", "blank", "language", "untranslated"


def check_empty(segment: Segment, langs: LanguagePair, context: RuleContext) -> Iterator[Finding]:
    if segment.source.strip() and not segment.translation.strip():
        yield finding("src", whole_span(segment.source), "critical", EMPTY, "the translation is empty")


def check_blank(segment: Segment, langs: LanguagePair, context: RuleContext) -> Iterator[Finding]:
    if not segment.source.strip() and not segment.translation.strip():
        yield finding("src", (0, 0), "critical", BLANK, "both sides are blank")


def check_language(segment: Segment, langs: LanguagePair, context: RuleContext) -> Iterator[Finding]:
    # The keywords of an ICU message are English, and its braces would hide its sentences.
    source, translation = (
        blanked(text, (one.span for one in find_message_syntax(text))) for text in segment.texts
    )
    if found := other_language(translation, langs.target, source):
        message = f"the translation is in {found}"
    elif left_in_source_language(translation, langs.target, source, langs.source):
        message = "the translation is still in the source's language"
    else:
        return
    yield finding("mt", whole_span(segment.translation), "critical", LANGUAGE, message)


def check_untranslated(segment: Segment, langs: LanguagePair, context: RuleContext) -> Iterator[Finding]:
    if is_copied_sentence(prose(segment.source), prose(segment.translation)):
        source, target = langs.base()
        if source != target:
            message = "the translation is a copy of the source"
            words = prose(segment.source).split()
            is_title = sum(word[0].isupper() for word in words[1:]) > sum(word[0].islower() for word in words)
            severity: Severity = "minor" if is_title else "major"
            yield finding("mt", whole_span(segment.translation), severity, UNTRANSLATED, message)
