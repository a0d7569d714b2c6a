"""What the rules on placeholders, tags and addresses share: reporting the pieces that differ."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest

from fairseq_qe.checks.rules.context import RuleContext, excerpt, finding
from fairseq_qe.checks.syntax.tokens import Verbatim, blanked
from fairseq_qe.formats.findings import Finding, Severity
from fairseq_qe.formats.segment import Segment

# Given the source's piece and the translation's, of which one may be None. A damaged piece is given as both.
SeverityOf = Callable[[Verbatim | None, Verbatim | None], Severity]

# Damaged forms are looked for of so many pieces, up to this length, which keeps the time linear.
_MOST_SEARCHED, _LONGEST_SEARCHED = 20, 200
_WIDE_OFFSET = ord("％") - ord("%")


def surplus(pieces: Sequence[Verbatim], others: Sequence[Verbatim]) -> list[Verbatim]:
    """The pieces for which the others have no piece with the same key left."""
    left = Counter(piece.key for piece in others)
    found = []
    for piece in pieces:
        left[piece.key] -= 1
        if left[piece.key] < 0:
            found.append(piece)
    return found


def report_differences(
    segment: Segment,
    context: RuleContext,
    kind: str,
    noun: str,
    lost: Sequence[Verbatim],
    added: Sequence[Verbatim],
    intact: Sequence[Verbatim],
    judge: SeverityOf,
) -> Iterator[Finding]:
    """Report each piece as damaged, changed, lost or added.

    Args:
        noun: What a message calls a piece.
        intact: The translation's pieces that are as they should be.
    """
    source, translation = segment.texts
    rest = blanked(translation, (piece.span for piece in intact))
    missing = list(lost[_MOST_SEARCHED:])
    if context.tokenized:
        searched = added[:_MOST_SEARCHED]
        added = [one for one in searched if not _damaged(translation, one, source)] + [
            *added[_MOST_SEARCHED:]
        ]
    for piece in reversed(lost[:_MOST_SEARCHED]):
        span = _damaged(source, piece, rest)
        if not span or (not context.tokenized and any(_is_within(span, other.span) for other in added)):
            missing.insert(0, piece)
            continue
        rest = blanked(rest, [span])
        added = [other for other in added if other.span[1] <= span[0] or other.span[0] >= span[1]]
        was, now = excerpt(source, piece.span), excerpt(translation, span)
        if not context.tokenized and was != now:
            yield finding("mt", span, judge(piece, piece), kind, f"the {noun} {was} is broken: {now}")
    for old, new in zip_longest(missing, added):
        was = excerpt(source, old.span) if old else ""
        now = excerpt(translation, new.span) if new else ""
        if old and new:
            if was == now:  # They are long, so show where they differ.
                both = zip(source[slice(*old.span)], translation[slice(*new.span)], strict=False)
                skipped = max(0, next((index for index, (a, b) in enumerate(both) if a != b), 0) - 20)
                was = "…" + excerpt(source, (old.span[0] + skipped, old.span[1]))
                now = "…" + excerpt(translation, (new.span[0] + skipped, new.span[1]))
            message = f"the source has the {noun} {was}, and the translation {now}"
            yield finding("mt", new.span, judge(old, new), kind, message)
        elif old:
            yield finding("src", old.span, judge(old, None), kind, f"the translation lacks the {noun} {was}")
        else:
            yield finding(
                "mt", new.span, judge(None, new), kind, f"the translation has an extra {noun}, {now}"
            )


def _is_within(inner: tuple[int, int], outer: tuple[int, int]) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def _damaged(text: str, piece: Verbatim, other_text: str) -> tuple[int, int] | None:
    """Where the other text has the piece with spaces in it, in other case, or with full-width signs."""
    signs = "".join(text[slice(*piece.span)].split())
    if len(signs) > _LONGEST_SEARCHED:
        return None
    forms = (
        f"[{re.escape(sign)}{chr(ord(sign) + _WIDE_OFFSET)}]" if "!" <= sign <= "~" else re.escape(sign)
        for sign in signs
    )
    found = re.search(r"\s{0,3}".join(forms) + "(?![a-z](?<=\\s..))", other_text, re.IGNORECASE)
    return found.span() if found else None
