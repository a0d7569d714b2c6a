"""A data set's error profile: the spread of its HTER, and the share of each kind of edit."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping
from itertools import accumulate

from fairseq_qe.labels.ter import Edits

_QUANTILES = (0.1, 0.5, 0.9)


class Profile:
    """An error profile. To stay small, it only counts lines by their edits and their post-edit's length."""

    def __init__(self) -> None:
        self.lines: Counter[tuple[Edits, int]] = Counter()

    def add(self, edits: Edits, pe_length: int) -> None:
        self.lines[edits, pe_length] += 1

    def mean_hter(self) -> float:
        total = sum(edits.hter(pe_length) * count for (edits, pe_length), count in self.lines.items())
        return total / self.lines.total()

    def shares(self) -> list[float]:
        """Return each kind's share of all edits, in the order of :class:`Edits`."""
        totals = [0] * len(Edits._fields)
        for (edits, _), line_count in self.lines.items():
            for kind, edit_count in enumerate(edits):
                totals[kind] += edit_count * line_count
        return [total / max(sum(totals), 1) for total in totals]

    def at_quantiles(self, quantiles: list[float]) -> list[tuple[Edits, int]]:
        """Return the edits and the length of the line at each of these quantiles of HTER, from [0, 1)."""

        def sort_key(line: tuple[Edits, int]) -> tuple[float, int]:
            edits, pe_length = line
            return edits.hter(pe_length), hash(line)

        ranked = sorted(self.lines, key=sort_key)
        cumulative_counts = list(accumulate(self.lines[line] for line in ranked))
        total = self.lines.total()
        return [ranked[bisect_right(cumulative_counts, quantile * total)] for quantile in quantiles]


def profile_table(profiles: Mapping[str, Profile]) -> str:
    """Return a table with a row for each profile that has lines."""
    percentile_names = [f"p{100 * quantile:.0f}" for quantile in _QUANTILES]
    rows = [["", "lines", "mean HTER", *percentile_names, *Edits._fields]]
    for name, profile in profiles.items():
        if profile.lines:
            percentiles = [edits.hter(length) for edits, length in profile.at_quantiles(list(_QUANTILES))]
            hter_cells = [f"{value:.3f}" for value in (profile.mean_hter(), *percentiles)]
            share_cells = [f"{share:.1%}" for share in profile.shares()]
            rows.append([name, f"{profile.lines.total():,}", *hter_cells, *share_cells])
    name_width, *widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for name, *cells in rows:
        aligned = [cell.rjust(width) for cell, width in zip(cells, widths, strict=True)]
        lines.append("  ".join([name.ljust(name_width), *aligned]))
    return "\n".join(lines)
