"""Finding HTML and XML tags, which include the inline tags of translators' files."""

import re
from functools import lru_cache

from fairseq_qe.checks.syntax.tokens import Verbatim

OPENING, CLOSING, LONE = "opening", "closing", "lone"

_TAG = re.compile(r"<(/?)([A-Za-z][\w:.-]{0,40}|\d{1,3}(?=/?>))((?:\s[^<>]{0,2000})?/?)>")
_ATTRIBUTE = re.compile(r"""(?<![\w:-])([\w:-]+)\s*=\s*("[^"]*"|'[^']*'|[^\s"']+)""")
_TRANSLATED_ATTRIBUTES = {"alt", "aria-label", "label", "lang", "placeholder", "summary", "title", "value"}
_VOID = {"br", "hr", "img", "input", "wbr"}
_HTML = _VOID | set("a b code div em i li ol p span strong sub sup u ul".split())  # noqa: SIM905


@lru_cache(maxsize=8)
def find_tags(text: str) -> tuple[Verbatim, ...]:
    """The text's tags. Words in angle brackets, such as ``<no title>``, are prose.

    A key is the tag with its attributes sorted, and without those that are translated.
    """
    if "<" not in text:
        return ()
    candidates = list(_TAG.finditer(text))
    closed = {found[2].lower() for found in candidates if found[1]}
    tags = []
    for found in candidates:
        name, rest = found[2].lower(), found[3]
        if found[1]:
            tags.append(Verbatim(found.span(), f"/{name}", CLOSING))
        elif "=" in rest or rest.endswith("/") or name in closed or (name in _HTML and not rest.strip()):
            attributes = sorted(
                key.lower() + "=" + value.strip("\"'")
                for key, value in _ATTRIBUTE.findall(rest.removesuffix("/"))
                if key.lower() not in _TRANSLATED_ATTRIBUTES
            )
            style = LONE if rest.endswith("/") or name in _VOID else OPENING
            tags.append(Verbatim(found.span(), " ".join([name, *attributes]), style))
    return tuple(tags)


def badly_nested(tags: tuple[Verbatim, ...]) -> Verbatim | None:
    """The first closing tag that does not close the innermost open one."""
    names = []
    for tag in tags:
        if tag.style == OPENING:
            names.append(tag.key.split()[0])
        elif tag.style == CLOSING and (not names or names.pop() != tag.key[1:]):
            return tag
    return None
