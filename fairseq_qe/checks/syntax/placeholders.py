"""Finding placeholders: printf's, those in braces, variables, and the syntax of ICU messages."""

import re
from functools import lru_cache

from fairseq_qe.checks.syntax.addresses import find_addresses
from fairseq_qe.checks.syntax.icu_messages import find_message_syntax
from fairseq_qe.checks.syntax.tokens import Verbatim, blanked

# A placeholder that is filled by its position, one that has a name, and Qt's %1.
POSITIONAL, NAMED, NUMBERED = "positional", "named", "numbered"

_SIGN = re.compile(r"[%{$]")
_PLACEHOLDER = re.compile(
    r"""
      %%
    | (?P<template> \{\{[^{}]{1,100}\}\} | \{%[^{}]{1,100}%\} | [$%\#]\{[^{}]{1,100}\} )
    | (?P<variable> \$[A-Z_]{2}[A-Z_0-9]*\b | %[A-Z][A-Z_0-9]{2,40}% )
    | %\( (?P<name>[^()%\s]{1,60}) \) (?P<named_format> [-+\#0]?\d{0,3}(?:\.\d{1,3})? [sdifrxXeEgGac] )
    | (?! (?<=\d)%[a-z]{2} ) % (?:(?P<position>\d{1,2})\$)?
      (?P<format> [-+\#0]?\d{0,3}(?:\.\d{1,3})? (?:hh?|ll?|z)? [sdiufxXegcr@] )
    | (?<!\d) (?P<numbered> %[1-9] ) (?!\d)
    | \{ \ * (?P<field> [\w.\[\]$-]{0,60} (?:![rsa])? (?::[^{}\s]{0,20})? )
      (?P<type> \ *,\ *[a-z]+ (?:,[^{}]{0,40})? )? \ * \}
    """.replace(r"\ *", r"\ {0,3}"),
    re.VERBOSE,
)
_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}")
_DATE_FORMAT = re.compile(r"(?<![\d%])%-?[YHMBby](?![A-Za-z])")


@lru_cache(maxsize=8)
def find_placeholders(text: str) -> tuple[Verbatim, ...]:
    """The placeholders, in order. ``%s %d`` has the keys of ``%1$s %2$d``, and ``{}`` that of ``{0}``."""
    if not _SIGN.search(text):
        return ()
    message_syntax = find_message_syntax(text)
    escapes = (found.span() for url in find_addresses(text) for found in _ESCAPE.finditer(text, *url.span))
    rest = blanked(text, [*escapes, *(piece.span for piece in message_syntax)])
    is_date_format = _DATE_FORMAT.search(rest) is not None  # A translator rightly changes its fields.
    placeholders, formats, fields = list(message_syntax), 0, 0
    for found in _PLACEHOLDER.finditer(rest):
        style = NAMED
        if found[0] == "%%" or (found["format"] and is_date_format):
            continue
        if found["format"]:
            formats += not found["position"]
            key, style = f"%{found['position'] or formats}${found['format']}", POSITIONAL
        elif found["numbered"]:
            key, style = found[0], NUMBERED
        elif found["field"] is None:
            key = "".join(found[0].split())
        elif not found["field"] or found["field"][0] in "!:":
            key, style = f"{{{fields}{found['field']}}}", POSITIONAL
            fields += 1
        else:
            key = "{" + found["field"] + (found["type"] or "").replace(" ", "") + "}"
        placeholders.append(Verbatim(found.span(), key, style))
    return tuple(sorted(placeholders))
