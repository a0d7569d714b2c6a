"""A whole file's labels, gold or predicted, held by output."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from fairseq_qe.formats.wmt_layout import OUTPUTS, LabelledLine


@dataclass
class Columns:
    """Each output's value for every line. A line's tags are bytes, 1 for BAD, to keep a large file small.

    Attributes:
        name: What to call these labels in a result or an error.
        had_eos: For ``mt`` and ``src``, the indices of lines that a final ``<EOS>`` was taken off.
    """

    name: str
    lines: int = 0
    scores: dict[str, list[float]] = field(default_factory=dict)
    tags: dict[str, list[bytes]] = field(default_factory=dict)
    had_eos: dict[str, set[int]] = field(default_factory=dict)

    @classmethod
    def collect(cls, name: str, lines: Iterable[LabelledLine]) -> "Columns":
        """Gather lines that all have the same outputs."""
        columns = cls(name)
        for line in lines:
            for output, score in line.scores.items():
                columns.scores.setdefault(output, []).append(score)
            for output, tags in line.tags.items():
                columns.tags.setdefault(output, []).append(bytes(tags))
            for side in line.had_eos:
                columns.had_eos.setdefault(side, set()).add(columns.lines)
            columns.lines += 1
        return columns

    @property
    def outputs(self) -> list[str]:
        return [output for output in OUTPUTS if output in self.scores or output in self.tags]
