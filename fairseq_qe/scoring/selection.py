"""Which lines of a corpus to keep. Each function passes every line on, in order, with its verdict."""

import json
import tempfile
from array import array
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from fairseq_qe.formats.wmt_layout import WORSE

Scored = Iterable[tuple[float, Sequence[str]]]
Judged = Iterator[tuple[bool, Sequence[str]]]


def past_threshold(lines: Scored, by: str, threshold: float) -> Judged:
    """Scores are rounded as ``score`` prints them, so a threshold that was read there holds exactly."""
    return ((WORSE[by] * round(score, 6) <= WORSE[by] * threshold, line) for score, line in lines)


def best_share(lines: Scored, by: str, share: float) -> Judged:
    """Of equal lines, the earlier are kept. The text waits in a temporary file for the last score."""
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n") as spool:
        faults = array("f")
        for score, line in lines:
            faults.append(WORSE[by] * score)
            spool.write(json.dumps(line, ensure_ascii=False) + "\n")
        keep = np.zeros(len(faults), bool)
        keep[np.argsort(faults, kind="stable")[: int(share * len(faults) + 0.5)]] = True
        spool.seek(0)
        yield from zip(map(bool, keep), map(json.loads, spool), strict=True)
