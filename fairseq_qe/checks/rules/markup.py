"""The rule that a translation has its source's tags, well nested, and its Markdown's paired signs."""

import re
from collections.abc import Iterator
from functools import partial

from fairseq_qe.checks.rules.context import RuleContext, excerpt, finding
from fairseq_qe.checks.rules.kept_pieces import report_differences, surplus
from fairseq_qe.checks.rules.urls import is_localised
from fairseq_qe.checks.syntax.tags import badly_nested, find_tags
from fairseq_qe.checks.syntax.tokens import Verbatim
from fairseq_qe.formats.findings import Finding, Severity
from fairseq_qe.formats.segment import Segment
from fairseq_qe.text.languages import LanguagePair

MARKUP = "markup"

# Languages differ in their need of these: line breaks, quotation marks, direction, and the er of 1er.
_TYPOGRAPHY = {"bdi", "br", "q", "sup", "wbr"}
_PAIRED_SIGNS = ("**", "`")
_BROKEN_MARKDOWN_LINK = re.compile(r"\] {1,3}[(（]|\]（")


def check_markup(segment: Segment, langs: LanguagePair, context: RuleContext) -> Iterator[Finding]:
    yield from _check_tags(segment, langs, context)
    if not context.tokenized:
        yield from _check_markdown(*segment.texts)


def _check_tags(segment: Segment, langs: LanguagePair, context: RuleContext) -> Iterator[Finding]:
    theirs, own = find_tags(segment.source), find_tags(segment.translation)
    if not theirs and not own:
        return
    for form in (theirs, *map(find_tags, segment.other_sources)):
        if not surplus(form, own) and not surplus(own, form):
            if (tag := badly_nested(own)) and not badly_nested(form):
                message = f"the tag {excerpt(segment.translation, tag.span)} is out of order"
                yield finding("mt", tag.span, "major", MARKUP, message)
            return
    lost, added = surplus(theirs, own), surplus(own, theirs)
    intact = list(set(own) - set(added))
    judge = partial(_severity, langs)
    yield from report_differences(segment, context, MARKUP, "tag", lost, added, intact, judge)


def _severity(langs: LanguagePair, old: Verbatim | None, new: Verbatim | None) -> Severity:
    is_typography = all(tag.key.lstrip("/") in _TYPOGRAPHY for tag in (old, new) if tag)
    return (
        "minor"
        if is_typography or (old and new and old is not new and is_localised(old.key, new.key, langs))
        else "major"
    )


def _check_markdown(source: str, translation: str) -> Iterator[Finding]:
    for sign in _PAIRED_SIGNS:
        if sign in source and source.count(sign) % 2 == 0 and translation.count(sign) % 2:
            start = translation.rindex(sign)
            yield finding("mt", (start, start + len(sign)), "major", MARKUP, f"a {sign} has lost its partner")
    if source.count("](") > translation.count("](") and (found := _BROKEN_MARKDOWN_LINK.search(translation)):
        yield finding("mt", found.span(), "major", MARKUP, f"the link's ]( is broken: {found[0]}")
