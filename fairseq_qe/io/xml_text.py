"""Where elements lie in the text of well-formed XML, so that a copy can change some and keep all the rest.

A parser cannot do that: it forgets quotes, line ends, character references and the spaces in a tag.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

# A comment or the like may hold what looks like a tag. One that is cut off runs to the end of the text.
_NO_TAG = r"!--.*?(?:-->|\Z)|!\[CDATA\[.*?(?:\]\]>|\Z)|\?.*?(?:\?>|\Z)"
_ATTRIBUTES = r"""(?=[\s/>])[^'">]*(?:(?:"[^"]*"|'[^']*')[^'">]*)*>"""


class ElementSpan(NamedTuple):
    """An element in a text. Its content lies between its two tags.

    Attributes:
        name: Without its prefix.
    """

    name: str
    start: int
    content_start: int
    content_end: int
    end: int


def _tags_named(pattern: str) -> re.Pattern[str]:
    return re.compile(f"<(?:{_NO_TAG}|(?P<closing>/)?(?P<name>{pattern}){_ATTRIBUTES})", re.DOTALL)


_ANY_TAG = _tags_named(r"[^\s/>]+")


def split_at_elements(blocks: Iterable[str], name: str) -> Iterator[tuple[str, str]]:
    """Yield the text before each element of this name, and the element. Last come the rest and ``""``."""
    tags, text, unfinished = _tags_named(re.escape(name)), "", 0
    for block in chain(blocks, [None]):
        text += block or ""
        if block is not None and len(text) < 2 * unfinished:
            continue  # Searching a long stretch again for each block would take quadratic time.
        start = done = 0
        for tag in tags.finditer(text):
            if tag["name"] and not tag["closing"]:
                start = tag.start()
            if tag["closing"] or (tag["name"] and tag[0].endswith("/>")):
                yield text[done:start], text[start : tag.end()]
                done = tag.end()
        text = text[done:]
        unfinished = len(text)
    yield text, ""


def child_spans(element: str) -> list[ElementSpan]:
    """The children of the one element that the text is."""
    children, open_tags = [], []
    for tag in _ANY_TAG.finditer(element):
        if not tag["name"]:
            continue
        if not tag["closing"]:
            open_tags.append(tag)
        if tag["closing"] or tag[0].endswith("/>"):
            first = open_tags.pop()
            if len(open_tags) == 1:
                name, content_end = tag["name"].rpartition(":")[2], max(tag.start(), first.end())
                children.append(ElementSpan(name, first.start(), first.end(), content_end, tag.end()))
    return children


def prefix_of(element: str) -> str:
    """``x:`` for ``<x:unit>``, and nothing for ``<unit>``."""
    prefix = re.match(r"<([^\s/>:]+:)", element)
    return prefix[1] if prefix else ""
