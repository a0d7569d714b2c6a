"""The languages that a file states, which are not always valid codes."""

from functools import lru_cache

from fairseq_qe.text.languages import LanguagePair, names_a_language

# gettext's locales name a script so: sr@latin.
_SCRIPTS = {"latin": "Latn", "cyrillic": "Cyrl", "devanagari": "Deva"}


@lru_cache(maxsize=1024)
def stated_language(code: str | None) -> str | None:
    """The code as it is stated, without any part that is not known: ``ko`` for ``ko-KO``."""
    locale, _, modifier = (code or "").strip().partition("@")
    parts = locale.partition(".")[0].replace("_", "-").split("-")[:5]
    if modifier.lower() in _SCRIPTS:
        parts.insert(1, _SCRIPTS[modifier.lower()])
    codes = ("-".join(parts[:count]) for count in range(len(parts), 0, -1))
    return next(filter(names_a_language, codes), None)


@lru_cache(maxsize=1024)
def stated_pair(source: str | None, target: str | None, given: LanguagePair | None) -> LanguagePair | None:
    """The pair that a file states. The user's stands in for a side that is missing or unknown."""
    source, target = stated_language(source), stated_language(target)
    if given:
        source, target = source or given.source, target or given.target
    return LanguagePair(source, target) if source and target else None
