"""A glossary's entries, and what they ask of one language pair."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

from fairseq_qe.checks.glossary.matching import TermIndex
from fairseq_qe.text.languages import CACHED_LANGUAGES, LanguagePair, base_language, standard_tag

logger = logging.getLogger(__name__)

TermStatus = Literal["approved", "forbidden", "kept"]
# In place of a language, where a table does not name one: whatever a segment's languages are.
ANY_SOURCE, ANY_TARGET = "source", "target"


class GlossaryTerm(NamedTuple):
    """A word or phrase in one language. One that is ``kept`` must not be translated."""

    language: str
    text: str
    status: TermStatus = "approved"


# The terms for one concept, in any number of languages.
GlossaryEntry = Sequence[GlossaryTerm]


class SourceTerm(NamedTuple):
    """A term that a source may have, and the translations of it that the glossary approves and forbids."""

    source: str
    approved: tuple[str, ...]
    forbidden: tuple[str, ...]
    is_kept: bool


class PairTerms(NamedTuple):
    """What a glossary asks of one language pair.

    Attributes:
        targets: Finds the approved and the forbidden translations.
        always_forbidden: Those that are wrong whatever the source says.
    """

    sources: TermIndex[SourceTerm]
    targets: TermIndex[str]
    always_forbidden: set[str]
    has_forbidden: bool


class Glossary:
    """A client's terms. ``name`` is what a message calls it."""

    def __init__(self, entries: Sequence[GlossaryEntry], name: str = "the glossary") -> None:
        self.entries, self.name = entries, name
        self.languages = sorted({term.language for entry in entries for term in entry})
        self._pairs: dict[LanguagePair, PairTerms] = {}

    def for_pair(self, langs: LanguagePair) -> PairTerms:
        if langs not in self._pairs:
            if len(self._pairs) >= CACHED_LANGUAGES:
                self._pairs.clear()
            self._pairs[langs] = self._select(langs)
        return self._pairs[langs]

    def _select(self, langs: LanguagePair) -> PairTerms:
        source_names = {ANY_SOURCE, *self._closest(langs.source)}
        target_names = {ANY_TARGET, *self._closest(langs.target)}
        # A source term may be in several entries, and then any of their translations will do.
        translations: dict[str, list[GlossaryTerm]] = defaultdict(list)
        spellings: dict[str, str] = {}
        always_forbidden = set()
        for entry in self.entries:
            sources = [term for term in entry if term.language in source_names]
            targets = [term for term in entry if term.language in target_names]
            if len(targets) == len(entry):
                always_forbidden |= {term.text for term in targets if term.status == "forbidden"}
            for source in sources:
                spelling = spellings.setdefault(source.text.casefold(), source.text)
                translations[spelling] += [source] if source.status == "kept" else targets
        terms = [_source_term(text, own) for text, own in translations.items() if own]
        if not terms and not always_forbidden:
            logger.warning(f"{self.name}: has no terms for {langs}, only in {', '.join(self.languages)}")
        forbidden = always_forbidden.union(*(term.forbidden for term in terms))
        texts = sorted(forbidden.union(*(term.approved for term in terms))) if forbidden else []
        return PairTerms(
            TermIndex(((term.source, term) for term in terms), langs.source),
            TermIndex(((text, text) for text in texts), langs.target),
            always_forbidden,
            bool(forbidden),
        )

    def _closest(self, language: str) -> list[str]:
        """The glossary's name for exactly this language, or else its names for any variant of it."""
        named = [name for name in self.languages if name not in (ANY_SOURCE, ANY_TARGET)]
        same = [name for name in named if standard_tag(name) == standard_tag(language)]
        return same or [name for name in named if base_language(name) == base_language(language)]


def _source_term(text: str, terms: list[GlossaryTerm]) -> SourceTerm:
    approved = tuple(dict.fromkeys(term.text for term in terms if term.status != "forbidden"))
    forbidden = tuple(term.text for term in terms if term.status == "forbidden" and term.text not in approved)
    return SourceTerm(text, approved, forbidden, is_kept=approved == (text,))
