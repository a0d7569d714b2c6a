"""A data set's error profile: the spread of its HTER, and the share of each kind of edit."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping
from itertools import accumulate

from fairseq_qe.labels.ter import Edits

_QUANTILES = (0.1, 0.5, 0.9)


class Profile:
    """Counts lines by their edits and their post-edit's length, so that its size is bounded."""

    def __init__(self) -> None:
        self.lines: Counter[tuple[Edits, int]] = Counter()

    def add(self, edits: Edits, words: int) -> None:
        self.lines[edits, words] += 1

    def mean_hter(self) -> float:
        return sum(edits.hter(words) * n for (edits, words), n in self.lines.items()) / self.lines.total()

    def shares(self) -> list[float]:
        """Of all edits, in the order of :class:`Edits`."""
        totals = [sum(edits[kind] * n for (edits, _), n in self.lines.items()) for kind in range(4)]
        return [total / max(sum(totals), 1) for total in totals]

    def at_quantiles(self, quantiles: list[float]) -> list[tuple[Edits, int]]:
        """The lines at these rising places in [0, 1), by HTER."""
        ranked = sorted(self.lines, key=lambda line: (line[0].hter(line[1]), hash(line)))
        ends, total = list(accumulate(self.lines[line] for line in ranked)), self.lines.total()
        return [ranked[bisect_right(ends, quantile * total)] for quantile in quantiles]


def profile_table(profiles: Mapping[str, Profile]) -> str:
    rows = [["", "lines", "mean HTER", *(f"p{100 * q:.0f}" for q in _QUANTILES), *Edits._fields]]
    for name, profile in profiles.items():
        if profile.lines:
            spread = [edits.hter(words) for edits, words in profile.at_quantiles(list(_QUANTILES))]
            cells = [f"{value:.3f}" for value in (profile.mean_hter(), *spread)]
            rows.append([name, f"{profile.lines.total():,}", *cells, *(f"{x:.1%}" for x in profile.shares())])
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows)
