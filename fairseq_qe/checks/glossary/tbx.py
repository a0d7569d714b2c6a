"""Reading a glossary in TBX, the exchange format of term bases, in its versions 2 and 3."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from fairseq_qe.checks.glossary.entries import GlossaryEntry, GlossaryTerm, TermStatus
from fairseq_qe.errors import InputError

if TYPE_CHECKING:
    from lxml.etree import _Element

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_FORBIDDEN = re.compile(r"deprecated|superseded|not ?recommended|obsolete|forbidden|rejected")
_NO = ("no", "false")


def read_tbx(name: str) -> Iterator[GlossaryEntry]:
    """Yield the entries. No entity is expanded, and nothing is fetched."""
    from lxml import etree

    with open(name, "rb") as file:
        entries = etree.iterparse(
            file, tag=("{*}termEntry", "{*}conceptEntry"), resolve_entities=False, no_network=True
        )
        try:
            for _, entry in entries:
                yield list(_terms(entry, name))
                entry.clear()
        except etree.XMLSyntaxError as error:
            raise InputError(f"{name}: is not well-formed XML: {' '.join(error.msg.split())}") from None


def _terms(entry: "_Element", name: str) -> Iterator[GlossaryTerm]:
    for section in entry.iter("{*}langSet", "{*}langSec"):
        language = section.get(_LANGUAGE) or section.get("lang")
        if not language:
            raise InputError(f"{name}, line {section.sourceline}: the terms have no xml:lang")
        for term in section.iter("{*}term"):
            if text := " ".join("".join(term.itertext()).split()):
                yield GlossaryTerm(
                    language, text, _status([*term.getparent().iter("{*}*"), *entry.findall("{*}*")])
                )


def _status(notes: list["_Element"]) -> TermStatus:
    for note in notes:
        # Version 3 may name a note by its tag.
        kind, value = (note.get("type") or note.tag).lower(), (note.text or "").strip().lower()
        if ("status" in kind or kind == "normativeauthorization") and _FORBIDDEN.search(value):
            return "forbidden"
        if kind.endswith("translatable") and value in _NO:
            return "kept"
    return "approved"
