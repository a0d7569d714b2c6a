"""The one parser of language tags and pairs: BCP 47 or ISO 639-3, with hyphens or underscores, in any case.

A code is kept as the user typed it, since it may name files. Compare codes by :func:`standard_tag` or
:func:`base_language`.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import langcodes

from fairseq_qe.errors import InputError

_CODE = re.compile(r"[a-z]{2,3}(?:[_-][a-z0-9]{1,8}){0,4}", re.IGNORECASE | re.ASCII)
# fairseq's users call the two sides so. ISO 639-3 gives these codes to languages that they do not mean.
_SIDE_NAMES = ("src", "tgt", "trg")
# What is cached by language is kept for this many, since a server's callers can spell codes without end.
CACHED_LANGUAGES = 256


class LanguagePair(NamedTuple):
    source: str
    target: str

    @classmethod
    def parse(cls, text: object) -> "LanguagePair":
        """Read a pair that a user gave, such as ``en-zh``, ``en-pt-BR`` or ``eng_Latn-zho_Hans``."""
        if not isinstance(text, str):
            raise InputError(f'expected a language pair such as "en-zh", found a {type(text).__name__}')
        parts = text.strip().split("-")
        splits = [cls("-".join(parts[:n]), "-".join(parts[n:])) for n in range(1, min(len(parts), 6))]
        if len(parts) == 2 and _is_one_locale(*parts):
            raise InputError(
                f"{text!r} is one locale, not a language pair; name both languages, such as en-{text.strip()}"
            )
        pairs = [pair for pair in splits if all(map(_parse_tag, pair))]
        if pairs:
            return _likeliest(pairs, text)
        if len(parts) == 2 and all(map(_CODE.fullmatch, parts)):
            for code in parts:
                check_language(code)
        raise InputError(f"{text!r} is not a language pair; write two codes, such as en-zh or en-pt-BR")

    @classmethod
    def from_name(cls, name: str) -> "LanguagePair":
        """The pair that has this :attr:`name` in a model's file. Its codes need not be known ones."""
        source, _, target = name.partition("-")
        return cls(source, target)

    @property
    def name(self) -> str:
        """The pair with a single hyphen, as models store it: ``en-pt_BR`` for ``en-pt-BR``."""
        return str(self.with_underscores())

    def with_underscores(self) -> "LanguagePair":
        return LanguagePair(self.source.replace("-", "_"), self.target.replace("-", "_"))

    def standard(self) -> "LanguagePair":
        return LanguagePair(standard_tag(self.source), standard_tag(self.target))

    def base(self) -> "LanguagePair":
        return LanguagePair(base_language(self.source), base_language(self.target))

    def closest(self, names: Iterable[str]) -> str | None:
        """The name that means this pair, or else its two languages, as ``en-zh`` does for ``en-zh_TW``."""
        pairs = {name: LanguagePair.from_name(name) for name in names}
        same = [name for name, pair in pairs.items() if pair.standard() == self.standard()]
        alike = [name for name, pair in pairs.items() if pair.base() == self.base()]
        return next(iter(same + alike), None)

    def __str__(self) -> str:
        return f"{self.source}-{self.target}"


def check_language(code: str) -> str:
    """Return the code, if it is that of a known language."""
    if _parse_tag(code):
        return code
    advice = "write one such as en, zh or pt-BR"
    if spoken := _language_of_region(code):
        advice = f"it is a country, whose main language is {spoken}"
    raise InputError(f"{code!r} is not a language code; {advice}")


def names_a_language(code: str) -> bool:
    """False for an unknown code, and for ``src`` and ``tgt``."""
    return code.lower() not in _SIDE_NAMES and _parse_tag(code) is not None


def standard_tag(code: str) -> str:
    """The BCP 47 spelling: ``zh-Hans`` for ``zho_Hans``, and ``he`` for ``iw``."""
    return str(_parse_tag(code)) if names_a_language(code) else code.lower()


def base_language(code: str) -> str:
    """The language alone: ``zh`` for ``ZH``, ``cmn`` and ``zh_TW``."""
    return re.split("[_-]", standard_tag(code))[0]


def stated_script(code: str) -> str | None:
    """The ISO 15924 script that a code names itself, as ``hi_Latn`` does."""
    tag = _parse_tag(code)
    return tag.script if tag else None


def usual_script(code: str) -> str | None:
    """The ISO 15924 script in which CLDR says that the language is mostly written, if it says."""
    return _likely(base_language(code)).script if names_a_language(code) else None


@lru_cache(maxsize=1024)
def _parse_tag(code: str) -> langcodes.Language | None:
    """``None`` unless the code is a known language, with a known script or region if it has any."""
    if not _CODE.fullmatch(code):
        return None
    _trim_langcodes_caches()
    try:
        typed = langcodes.Language.get(code, normalize=False)
        tag = langcodes.Language.get(langcodes.standardize_tag(code, macro=True))
        if tag.language and tag.is_valid() and not typed.extlangs:
            return tag
    except langcodes.LanguageTagError:
        pass
    # After an underscore, a name for the user's files may follow the language, as in en_bpe.
    return _parse_tag(code.rpartition("_")[0])


def _trim_langcodes_caches() -> None:
    """langcodes keeps every tag that it has seen, and has no public way to forget them."""
    for name in ("_PARSE_CACHE", "_INSTANCES"):
        if len(tags := getattr(langcodes.Language, name, {})) > 4 * CACHED_LANGUAGES:
            tags.clear()


def _likely(tag: str) -> langcodes.Language:
    """The tag with the language, script and region that are likeliest for it, or an empty tag."""
    return langcodes.Language.get(langcodes.LIKELY_SUBTAGS.get(tag, "und"))


def _language_of_region(region: str) -> str | None:
    return _likely(f"und-{region.upper()}").language


def _is_one_locale(first: str, second: str) -> bool:
    """Whether two parts are a language and its region or script, though both may be languages too."""
    tag = _parse_tag(f"{first}-{second}")
    if not tag or "_" in first + second or first == second:
        return False
    if tag.script or (first.islower() and not second.islower()):
        return True
    # Without capitals to tell, pt-br is Brazil's Portuguese, but ca-es is Catalan to Spanish.
    at_home = _likely(tag.language or "").territory == tag.territory
    return at_home and _language_of_region(second) == tag.language


def _likeliest(pairs: list[LanguagePair], text: str) -> LanguagePair:
    """Choose where a pair divides: ``en-pt-br`` could also be Portugal's English into Breton."""

    def oddness(pair: LanguagePair) -> tuple[int, int]:
        """How many regions are not in capitals, and how many have another main language."""
        regions = [(code, part) for code in pair for part in code.split("-")[1:] if len(part) == 2]
        return (
            sum(not region.isupper() for _, region in regions),
            sum(_language_of_region(region) != base_language(code) for code, region in regions),
        )

    best, *others = sorted(pairs, key=oddness)
    if others and oddness(others[0]) == oddness(best):
        raise InputError(f"{text!r} divides in two ways; write {best.name} or {others[0].name}")
    return best


def languages_in(langs: str | LanguagePair | None) -> Sequence[str]:
    """The two languages of a pair, or none if it is no pair of known codes."""
    try:
        return (langs if isinstance(langs, LanguagePair) else LanguagePair.parse(langs or "")).base()
    except InputError:
        return ()
