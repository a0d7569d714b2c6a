"""Finding the syntax of ICU messages, such as ``{n, plural, one {# file} other {# files}}``."""

import re
from dataclasses import dataclass, field

from fairseq_qe.checks.syntax.tokens import Verbatim

# A choice's head, a branch that every language needs, the # for the number, syntax that may differ between
# languages, and syntax that is wrong.
CHOICE, BRANCH, COUNT, FREE, BROKEN = "choice", "branch", "count", "free", "broken"

_HEAD = re.compile(r"\{\s*([\w.]+)\s*,\s*(plural|selectordinal|select)\s*,(?:\s*offset:\s*\d+)?")
_SELECTOR = re.compile(r"\s*(?:([^\s{}]+)\s*\{|\})")
_SIGN = re.compile(r"[{}#]")
_PLURAL_FORM = re.compile(r"zero|one|two|few|many|other|=\d+")


@dataclass
class _OpenChoice:
    """A choice whose end has not come yet.

    Attributes:
        depth: How many plain braces are open in the branch that is being read.
    """

    span: tuple[int, int]
    name: str
    is_plural: bool
    depth: int = 0
    selectors: set[str] = field(default_factory=set)


def find_message_syntax(text: str) -> list[Verbatim]:
    """All of the choices that is not their branches' text. The key of a broken piece says what is wrong."""
    pieces: list[Verbatim] = []
    index = 0
    while head := _HEAD.search(text, index):
        index = _read_choice(text, head, pieces)
    return pieces


def _read_choice(text: str, head: re.Match[str], pieces: list[Verbatim]) -> int:
    """Add the pieces of one choice and of those within it, and return its end."""
    choices = [_opened(head, pieces)]
    index, is_in_branch = head.end(), False
    while choices:
        choice = choices[-1]
        found = _SIGN.search(text, index) if is_in_branch else _SELECTOR.match(text, index)
        if not found:
            pieces.append(
                Verbatim(choice.span, f"the braces of the choice on {choice.name} do not match", BROKEN)
            )
            return index
        index = found.end()
        if not is_in_branch:
            is_in_branch = True
            if found[1]:
                choice.selectors.add(found[1])
                pieces.append(_branch(choice, found[1], (found.start(1), index)))
                continue
            pieces.append(Verbatim((index - 1, index), "}", FREE))
            if "other" not in choices.pop().selectors:
                pieces.append(Verbatim(choice.span, f'the choice on {choice.name} has no "other"', BROKEN))
        elif found[0] == "#":
            if choice.is_plural:
                pieces.append(Verbatim(found.span(), f"{{{choice.name}}}", COUNT))
        elif inner := _HEAD.match(text, found.start()):
            choices.append(_opened(inner, pieces))
            index, is_in_branch = inner.end(), False
        elif found[0] == "{" or choice.depth:
            choice.depth += 1 if found[0] == "{" else -1
        else:
            pieces.append(Verbatim(found.span(), "}", FREE))
            is_in_branch = False
    return index


def _opened(head: re.Match[str], pieces: list[Verbatim]) -> _OpenChoice:
    pieces.append(Verbatim(head.span(), f"{{{head[1]},{head[2]}}}", CHOICE))
    return _OpenChoice(head.span(), head[1], is_plural=head[2] != "select")


def _branch(choice: _OpenChoice, selector: str, span: tuple[int, int]) -> Verbatim:
    if not choice.is_plural:
        return Verbatim(span, f"{choice.name}:{selector}", BRANCH)
    if _PLURAL_FORM.fullmatch(selector):
        return Verbatim(span, selector, FREE)
    return Verbatim(span, f'"{selector[:30]}" is not a plural form, such as "one" or "other"', BROKEN)
