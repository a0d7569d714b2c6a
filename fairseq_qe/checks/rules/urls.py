"""The rule that a translation has its source's URLs and email addresses."""

import re
from collections.abc import Iterator
from functools import partial

from fairseq_qe.checks.rules.context import RuleContext
from fairseq_qe.checks.rules.kept_pieces import report_differences
from fairseq_qe.checks.syntax.addresses import find_addresses
from fairseq_qe.checks.syntax.tags import find_tags
from fairseq_qe.checks.syntax.tokens import Verbatim, blanked
from fairseq_qe.formats.findings import Finding, Severity
from fairseq_qe.formats.segment import Segment
from fairseq_qe.text.languages import LanguagePair

URL = "url"

# An ending that a language hangs on a name: "example.com-on", "example.com'da".
_ENDING = re.compile(r"[-':][a-z]{1,6}$")
_SAMPLE = re.compile(r"^(?:you|your\.?name|name|user(?:name)?)@|^example\.\w+$")


def check_urls(segment: Segment, langs: LanguagePair, context: RuleContext) -> Iterator[Finding]:
    theirs, own = map(_outside_tags, segment.texts)
    if not theirs and not own:
        return
    known = {piece.key for text in (segment.source, *segment.other_sources) for piece in _outside_tags(text)}
    intact = [piece for piece in own if not known.isdisjoint(_forms(piece))]
    kept = {form for piece in intact for form in _forms(piece)}
    lost = [piece for piece in theirs if piece.key not in kept]
    added = [piece for piece in own if known.isdisjoint(_forms(piece))]
    yield from report_differences(
        segment, context, URL, "address", lost, added, intact, partial(_severity, langs)
    )


def _outside_tags(text: str) -> tuple[Verbatim, ...]:
    """An address within a tag is that tag's."""
    addresses = find_addresses(text)
    if addresses and (tags := find_tags(text)):
        return find_addresses(blanked(text, (tag.span for tag in tags)))
    return addresses


def _forms(address: Verbatim) -> tuple[str, str]:
    is_host = "/" not in address.key.replace("://", "")
    return address.key, _ENDING.sub("", address.key) if is_host or "'" in address.key else address.key


def _severity(langs: LanguagePair, old: Verbatim | None, new: Verbatim | None) -> Severity:
    """A translator may rightly link to the page in the reader's language, and translate a sample address."""
    if all(one.style == "domain" and "/" not in one.key for one in (old, new) if one) and not (old and new):
        return "minor"  # "Amazon.com" is also a name.
    if not old or not new or old is new:
        return "major"
    return "minor" if is_localised(old.key, new.key, langs) or _SAMPLE.search(old.key) else "major"


def is_localised(old: str, new: str, langs: LanguagePair) -> bool:
    """Whether two texts differ only in the language that an address in them names."""
    codes = "|".join(map(re.escape, langs.base()))
    language = re.compile(rf"(?<=[/.=])(?:{codes})(?:[-_][a-z]{{2,4}})?(?:[/.&]|$)", re.IGNORECASE)
    return language.sub("", old).rstrip("/") == language.sub("", new).rstrip("/")
