"""The rule that a translation uses the glossary's terms, and none that it forbids."""

from collections.abc import Iterator

from fairseq_qe.checks.glossary.matching import FoldedText
from fairseq_qe.checks.rules.context import RuleContext, excerpt, finding
from fairseq_qe.checks.rules.prose import prose
from fairseq_qe.formats.findings import Finding
from fairseq_qe.formats.segment import Segment
from fairseq_qe.text.languages import LanguagePair

GLOSSARY = "glossary"


def check_terms(segment: Segment, langs: LanguagePair, context: RuleContext) -> Iterator[Finding]:
    if not context.glossary:
        return
    terms = context.glossary.for_pair(langs)
    translation = FoldedText(prose(segment.translation))
    in_source = {term: span for span, term in reversed(terms.sources.find(FoldedText(prose(segment.source))))}
    approved = {text for term in in_source for text in term.approved}
    replaced = set()
    # The longest term is found, so "log" is no fault within an approved "log file".
    for span, text in terms.targets.find(translation) if terms.has_forbidden else ():
        used = excerpt(segment.translation, span)
        term = next((term for term in in_source if text in term.forbidden), None)
        if text in approved or not (term or text in terms.always_forbidden):
            continue
        advice = f'; for "{term.source}" it has {_listed(term.approved)}' if term and term.approved else ""
        replaced.add(term)
        yield finding("mt", span, "major", GLOSSARY, f'the glossary forbids "{used}"{advice}')
    for term, span in in_source.items():
        if term.is_kept:
            if not translation.has_unchanged(term.source):
                yield finding("src", span, "major", GLOSSARY, f'"{term.source}" must not be translated')
        elif term.approved and term not in replaced and not any(map(translation.may_have, term.approved)):
            message = f'the glossary translates "{term.source}" as {_listed(term.approved)}'
            yield finding("src", span, "major", GLOSSARY, message)


def _listed(texts: tuple[str, ...]) -> str:
    return " or ".join(f'"{text}"' for text in texts)
