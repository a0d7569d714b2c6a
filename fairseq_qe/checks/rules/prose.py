"""A line without its placeholders, tags and addresses, whose digits and words are no part of the sentence."""

import re
from functools import lru_cache

from fairseq_qe.checks.syntax.addresses import find_addresses
from fairseq_qe.checks.syntax.placeholders import NUMBERED, find_placeholders
from fairseq_qe.checks.syntax.tags import find_tags
from fairseq_qe.checks.syntax.tokens import blanked

_ENTITY = re.compile(r"& ?#? ?\w{1,8} ?;")


@lru_cache(maxsize=8)  # Several rules read each line.
def prose(text: str, keeps_percentages: bool = False) -> str:
    """The text with spaces in place of all that is not prose. Every character keeps its index.

    With ``keeps_percentages``, %5 is five percent, as in Turkish, and not a placeholder.
    """
    pieces = (*find_addresses(text), *find_placeholders(text), *find_tags(text))
    spans = [piece.span for piece in pieces if not (keeps_percentages and piece.style == NUMBERED)]
    if "&" in text:
        spans += [entity.span() for entity in _ENTITY.finditer(text)]
    return blanked(text, spans)
