"""From each character's probabilities to the error spans that a reader is shown."""

import numpy as np
from numpy.typing import NDArray

from fairseq_qe.formats.findings import SEVERITIES, Finding, Severity
from fairseq_qe.formats.span_labels import KINDS, OMISSION, SPAN_COLUMNS
from fairseq_qe.outputs import SideName
from fairseq_qe.text.whole_words import whole_words

# A span has the worst severity that is at least so likely somewhere in it.
_SEVERITY_THRESHOLDS: dict[Severity, float] = {"critical": 0.5, "major": 0.4}
_MESSAGES = {
    "meaning": "this may not mean what the source says",
    "negation": "one side may be negated where the other is not",
    "number": "this number, unit or date may differ from the source's",
    "name": "this name may differ from the source's",
    "addition": "the source may not say this",
    OMISSION: "the translation may leave this out",
    "untranslated": "this may be left untranslated",
    "grammar": "the grammar or the spelling may be wrong",
    "style": "the wording or the punctuation may be awkward",
}
_SOURCE_KINDS = (OMISSION, "negation")


def find_spans(
    side: SideName, text: str, probabilities: NDArray[np.floating], threshold: float
) -> list[Finding]:
    """Return the stretches in which an error is at least as likely as the threshold, as whole words.

    Args:
        probabilities: A row of ``SPAN_COLUMNS`` for each character.
    """
    is_marked = probabilities[:, 0] >= threshold
    edges = np.flatnonzero(np.diff(is_marked, prepend=False, append=False)).reshape(-1, 2).tolist()
    stretches: list[tuple[int, int]] = []
    for start, end in edges:
        start, end = whole_words(text, start, end)
        if stretches and not text[stretches[-1][1] : start].strip():
            start = stretches.pop()[0]
        stretches.append((start, end))
    return [_describe(side, start, end, probabilities[start:end]) for start, end in stretches]


def _describe(side: SideName, start: int, end: int, probabilities: NDArray[np.floating]) -> Finding:
    highest = dict(zip(SPAN_COLUMNS, probabilities.max(axis=0), strict=True))
    likely = [
        severity for severity, threshold in _SEVERITY_THRESHOLDS.items() if highest[severity] >= threshold
    ]
    # The characters that are likeliest to be wrong have the most say in the kind.
    votes = dict(zip(KINDS, probabilities[:, 0] ** 2 @ probabilities[:, len(SEVERITIES) :], strict=True))
    kinds = _SOURCE_KINDS if side == "src" else [kind for kind in KINDS if kind != OMISSION]
    kind = max(kinds, key=votes.__getitem__)
    return Finding(side, start, end, likely[0] if likely else "minor", kind, "model", _MESSAGES[kind])
