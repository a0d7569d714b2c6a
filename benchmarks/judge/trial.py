"""A set of lines to score, with the way to measure the result."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.judge.figures import Figure
from benchmarks.judge.predictions import Line, Prediction
from fairseq_qe.io.lines import read_aligned


@dataclass(frozen=True)
class Trial:
    """``peers`` has other metrics' figures on the same lines."""

    name: str
    lines: Sequence[Line]
    measure: Callable[[Sequence[Prediction]], dict[str, Figure]]
    peers: Mapping[str, dict[str, Figure]] = field(default_factory=dict)


@dataclass(frozen=True)
class Options:
    """``sources`` is how many to take of each language pair, or ``None`` for all."""

    data: Path
    bo_zh: Path
    split: str
    sources: int | None
    languages: Sequence[str]
    all_kinds: bool

    def sample(self, sources: Iterable[str]) -> set[str]:
        """The same sources in every run. A smaller sample is part of a larger one."""
        return set(sorted(set(sources), key=stable_hash)[: self.sources])

    def read_sample(self, folder: Path, suffixes: Sequence[str]) -> list[dict[str, str]]:
        """The split's rows for the sampled sources, with a cell for ``src`` and for each suffix."""
        names = ["src", *suffixes]
        paths = [folder / f"{self.split}.{name}" for name in names]
        rows = [dict(zip(names, cells, strict=True)) for cells in read_aligned(paths)]
        chosen = self.sample(row["src"] for row in rows)
        return [row for row in rows if row["src"] in chosen]


def stable_hash(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "big")
