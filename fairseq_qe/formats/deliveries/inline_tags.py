"""The text of an XLIFF or TMX segment, with its inline tags as short XML."""

import re

from lxml import etree

from fairseq_qe.errors import InputError
from fairseq_qe.io.xml_reading import XmlElement, local_name

# Each stands for a piece of the original document's code. Its content is that code, and is left out.
_CODES = frozenset(["x", "bx", "ex", "ph", "bpt", "ept", "it", "ut", "sc", "ec"])
# These only attach comments, terms and the like to the text. A translation need not repeat them.
_MARKERS = frozenset(["mrk", "sm", "em"])
_SHORT_ID = re.compile(r"[A-Za-z0-9_.-]{1,8}")
_MAX_DEPTH = 100


class InlineText:
    """Writes out a source and its translation, so that one tag has one id in both.

    Args:
        name: What an error calls the file.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self._short_ids: dict[str, str] = {}
        self._ids_of_pairs: dict[str | None, str] = {}

    def of_pair(self, source: XmlElement | None, target: XmlElement | None) -> tuple[str, str]:
        """The two texts. A side that is missing or blank is empty."""
        self._short_ids.clear()
        return self._side(source), self._side(target)

    def _side(self, element: XmlElement | None) -> str:
        self._ids_of_pairs.clear()
        text = "" if element is None else self._content(element, 0)
        return "" if text.isspace() else text

    def _content(self, element: XmlElement, depth: int) -> str:
        if depth > _MAX_DEPTH:
            raise self._error(element, f"tags are nested deeper than the limit of {_MAX_DEPTH}")
        parts = [element.text or ""]
        for child in element:
            parts += self._inline(child, depth + 1), child.tail or ""
        return "".join(parts)

    def _inline(self, element: XmlElement, depth: int) -> str:
        if element.tag is etree.Entity:
            problem = f"has the entity {element.text}, and entities are never expanded; write its text"
            raise self._error(element.getparent(), problem)
        name = local_name(element)
        if not name or _is_deleted(element):
            return ""
        if name in _MARKERS:
            return self._content(element, depth)
        if name == "cp":
            return self._character(element)
        tag_id = self._id(element, name)
        opening = f'{name} id="{tag_id}"' if tag_id else name
        if name in _CODES:
            return f"<{opening}/>"
        content = self._content(element, depth)
        return f"<{opening}>{content}</{name}>" if content or name in ("g", "pc") else f"<{opening}/>"

    def _id(self, element: XmlElement, name: str) -> str:
        """The file's id if it is short, or else ``t1``, ``t2`` and so on."""
        get = element.get
        # In TMX, x matches a tag across languages, and i matches an end with its start.
        stated = get("startRef") or get("id") or get("x") or self._ids_of_pairs.get(get("i")) or get("i")
        if name == "bpt" and get("i"):
            self._ids_of_pairs[get("i")] = stated
        if stated and stated.startswith("locked") and get("xid"):
            return "locked"  # Trados numbers each copy of a locked stretch anew.
        if stated and _SHORT_ID.fullmatch(stated):
            return str(stated)
        key = stated or (element.text if name in _CODES else None)
        return self._short_ids.setdefault(key, f"t{len(self._short_ids) + 1}") if key else ""

    def _character(self, element: XmlElement) -> str:
        try:
            return chr(int(element.get("hex", ""), 16))
        except (ValueError, OverflowError):
            raise self._error(element, f"<cp hex={element.get('hex')!r}> is not a character") from None

    def _error(self, element: XmlElement, problem: str) -> InputError:
        return InputError(f"{self._name}, line {element.sourceline}: {problem}")


def _is_deleted(element: XmlElement) -> bool:
    """Whether it is a tracked deletion of Trados or memoQ."""
    return element.get("mtype") == "x-sdl-deleted" or element.get("{MQXliff}tctype") == "del"
