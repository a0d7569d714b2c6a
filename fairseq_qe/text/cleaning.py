"""Raw parallel text to normalised, filtered and disjoint training, validation and test sets."""

import hashlib
import os
import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import regex
from tqdm import tqdm

from fairseq_qe.errors import InputError
from fairseq_qe.text.corpus import pair_files
from fairseq_qe.text.filters import RULES, PairFilter
from fairseq_qe.text.lines import MAX_LINE_CHARS, read_aligned, read_lines
from fairseq_qe.text.output import open_outputs
from fairseq_qe.text.scripts import ScriptCheck

OUTCOMES = (*RULES, "duplicate", "overlap")
Pair = tuple[str, ...]

_NOT_WORD = regex.compile(r"\W+")


@dataclass
class Cleaner:
    """
    Attributes:
        normalisers: One for each side.
        counts: The pairs ``read``, those dropped for each of ``OUTCOMES``, and those written to each set.
    """

    rules: PairFilter
    normalisers: Sequence[Callable[[str], str]]
    encoding: str
    counts: Counter[str] = field(default_factory=Counter)
    _judged: tuple[set[int], set[int]] = field(default_factory=lambda: (set(), set()))

    def write(
        self,
        folder: str,
        train: Sequence[str],
        given: Mapping[str, Sequence[str]],
        drawn: Mapping[str, int],
        seed: int,
    ) -> None:
        """Write ``SET.LANG``. The ``given`` sets keep every line. The ``drawn`` come from ``train``."""
        for name, prefixes in given.items():
            self._write(folder, name, self._remember(self._read(prefixes)))
        pairs = self._without_overlap(self._good(self._read(train)))
        if drawn:
            self._write(folder, "pool", pairs)
            pairs = self._draw(folder, drawn, seed)
        self._write(folder, "train", pairs)
        if not self.counts["train"]:
            dropped = ", ".join(f"{rule} {self.counts[rule]:,}" for rule in OUTCOMES if self.counts[rule])
            raise InputError(f"no training pair is left ({dropped or 'there were none'})")

    def _read(self, prefixes: Sequence[str]) -> Iterator[Pair]:
        for prefix in prefixes:
            paths = pair_files(prefix, self.rules.langs)
            rows = read_aligned(paths, self.encoding)
            if self.rules.check_language:
                rows = ScriptCheck(self.rules.langs, paths).checked(rows)
            for row in tqdm(rows, desc=os.path.basename(prefix), unit=" pairs", disable=None, leave=False):
                yield tuple(normalise(line) for normalise, line in zip(self.normalisers, row, strict=True))

    def _good(self, pairs: Iterable[Pair]) -> Iterator[Pair]:
        seen: set[int] = set()
        for pair in pairs:
            self.counts["read"] += 1
            key = _hash("\n".join(pair))
            if fault := "duplicate" if key in seen else self.rules.fault(pair):
                self.counts[fault] += 1
            else:
                seen.add(key)
                yield pair

    def _remember(self, pairs: Iterable[Pair]) -> Iterator[Pair]:
        for pair in pairs:
            for judged, line in zip(self._judged, pair, strict=True):
                judged.add(_loose_hash(line))
            yield pair

    def _without_overlap(self, pairs: Iterable[Pair]) -> Iterator[Pair]:
        for pair in pairs:
            if any(
                judged and _loose_hash(line) in judged
                for judged, line in zip(self._judged, pair, strict=True)
            ):
                self.counts["overlap"] += 1
            else:
                yield pair

    def _draw(self, folder: str, drawn: Mapping[str, int], seed: int) -> Iterator[Pair]:
        """Write the drawn sets now. Then yield what remains of the pool, and remove that."""
        paths, size = self._paths(folder, "pool"), self.counts.pop("pool", 0)
        if sum(drawn.values()) >= size:
            raise InputError(f"cannot draw {sum(drawn.values()):,} pairs from the {size:,} that are left")

        def pool() -> Iterator[tuple[int, Pair]]:
            # Normalising can lengthen a line.
            return enumerate(
                zip(*(read_lines(path, limit=4 * MAX_LINE_CHARS) for path in paths), strict=True)
            )

        names = [name for name, count in drawn.items() for _ in range(count)]
        chosen = dict(zip(random.Random(seed).sample(range(size), len(names)), names, strict=True))
        for name in drawn:
            self._write(folder, name, self._remember(pair for i, pair in pool() if chosen.get(i) == name))

        def rest() -> Iterator[Pair]:
            yield from self._without_overlap(pair for i, pair in pool() if i not in chosen)
            for path in paths:
                os.remove(path)

        return rest()

    def _paths(self, folder: str, name: str) -> list[str]:
        return [os.path.join(folder, f"{name}.{language}") for language in self.rules.langs]

    def _write(self, folder: str, name: str, pairs: Iterable[Pair]) -> None:
        with open_outputs(self._paths(folder, name)) as files:
            for pair in pairs:
                self.counts[name] += 1
                for file, line in zip(files, pair, strict=True):
                    file.write(line + "\n")


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "little")


def _loose_hash(line: str) -> int:
    """The same whatever the line's case, spaces and punctuation."""
    return _hash(_NOT_WORD.sub("", line).casefold())
