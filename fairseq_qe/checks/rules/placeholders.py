"""The rule that a translation has its source's placeholders, so that a program can fill them."""

import re
from collections.abc import Iterator, Sequence

from fairseq_qe.checks.quantities.locales import cldr_locale, writes_percent_first
from fairseq_qe.checks.rules.context import RuleContext, excerpt, finding
from fairseq_qe.checks.rules.kept_pieces import report_differences, surplus
from fairseq_qe.checks.syntax.icu_messages import BROKEN, CHOICE, FREE
from fairseq_qe.checks.syntax.placeholders import NUMBERED, POSITIONAL, find_placeholders
from fairseq_qe.checks.syntax.tokens import Verbatim
from fairseq_qe.formats.findings import Finding, Severity
from fairseq_qe.formats.segment import Segment
from fairseq_qe.text.languages import LanguagePair

PLACEHOLDER = "placeholder"

_COUNTER = re.compile(r"[diu]$|count|num|total|[({]n[)}]|^%1$|^\{0\}$", re.IGNORECASE)


def check_placeholders(segment: Segment, langs: LanguagePair, context: RuleContext) -> Iterator[Finding]:
    """A plural form may have the placeholders of any form of its source."""
    forms = [_placeholders(text, langs.source) for text in (segment.source, *segment.other_sources)]
    own = find_placeholders(segment.translation)
    if not own and not forms[0]:
        return
    broken = [piece for piece in own if piece.style == BROKEN]
    if broken and not any(piece.style == BROKEN for piece in forms[0]):
        yield finding("mt", broken[0].span, "critical", PLACEHOLDER, broken[0].key)
        return
    form_keys = [{piece.key for piece in form} for form in forms]
    allowed, needed = set.union(*form_keys), set.intersection(*form_keys)
    if not _is_singular(segment):
        needed = form_keys[0]
    choices = {piece.key.split(",")[0] + "}" for form in forms for piece in form if piece.style == CHOICE}
    keys = {piece.key for piece in own}
    lost = _distinct([piece for piece in forms[0] if piece.key in needed and piece.key not in keys])
    added = _distinct([piece for piece in own if piece.key not in allowed and piece.key not in choices])
    # A language without plurals needs no choice, only the number.
    lost = [piece for piece in lost if piece.key.replace(",plural}", "}") not in keys]
    if not any(piece.style == NUMBERED for form in forms for piece in form):
        added = [piece for piece in added if piece.style != NUMBERED]  # It is a percentage.
    if not allowed:
        added = [piece for piece in added if not _is_percentage(segment.translation, piece)]
    if not choices and not segment.other_sources:
        lost += [piece for piece in surplus(forms[0], own) if piece.key in keys]  # One of two that are alike.
    if not lost and not added:
        return
    if _is_reordered(segment, lost, added):
        was, now = (
            " ".join(excerpt(text, piece.span) for piece in pieces[:5])
            for text, pieces in zip(segment.texts, (lost, added), strict=True)
        )
        message = f"placeholders are filled in order: the source has {was}, and the translation {now}"
        yield finding("mt", added[0].span, "critical", PLACEHOLDER, message)
        return

    def judge(old: Verbatim | None, new: Verbatim | None) -> Severity:
        if old and not new and (old.key in keys or _may_be_left_out(old, segment, langs.target)):
            return "minor"
        return "critical"

    intact = [piece for piece in own if piece.key in allowed]
    yield from report_differences(segment, context, PLACEHOLDER, "placeholder", lost, added, intact, judge)


def _placeholders(text: str, language: str) -> Sequence[Verbatim]:
    found = find_placeholders(text)
    if any(piece.style == NUMBERED for piece in found) and writes_percent_first(language):
        return [piece for piece in found if piece.style != NUMBERED]
    return found


def _distinct(pieces: list[Verbatim]) -> list[Verbatim]:
    first: dict[str, Verbatim] = {}
    for piece in pieces:
        if piece.style not in (FREE, BROKEN):
            first.setdefault(piece.key, piece)
    return list(first.values())


def _is_percentage(text: str, piece: Verbatim) -> bool:
    """Whether it is a percentage with an ending, as in "5%-os" or "%5e"."""
    start, end = piece.span
    return text[start] == "%" and any(map(str.isdigit, text[max(0, start - 2) : end]))


def _is_reordered(segment: Segment, lost: list[Verbatim], added: list[Verbatim]) -> bool:
    was = sorted(segment.source[slice(*piece.span)] for piece in lost)
    now = sorted(segment.translation[slice(*piece.span)] for piece in added)
    return was == now and all(piece.style == POSITIONAL for piece in lost)


def _may_be_left_out(piece: Verbatim, segment: Segment, language: str) -> bool:
    """A form that is for one number alone may put it in words: "eine Datei", or Arabic's dual."""
    if not segment.other_sources or not _COUNTER.search(piece.key):
        return False
    locale = cldr_locale(language)
    forms = locale.plural_form.tags if locale else {"two"}
    return "two" in forms or ("one" in forms and _is_singular(segment))


def _is_singular(segment: Segment) -> bool:
    """Whether the source is its entry's singular: the form with fewest placeholders, or else the shortest."""
    forms = (segment.source, *segment.other_sources)
    return segment.source == min(forms, key=lambda text: (len(find_placeholders(text)), len(text)))
