"""Turning raw parallel text into normalised, filtered and disjoint training, validation and test sets."""

import hashlib
import os
import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import regex
from tqdm import tqdm

from fairseq_qe.checks.guards import Guards
from fairseq_qe.corpus.filters import RULES, PairFilter
from fairseq_qe.corpus.prepared_folder import pair_files
from fairseq_qe.errors import InputError
from fairseq_qe.io.encodings import Encodings
from fairseq_qe.io.lines import MAX_LINE_CHARS, read_aligned, read_lines
from fairseq_qe.io.output import open_outputs, write_row

OUTCOMES = (*RULES, "duplicate", "overlap", "surplus")
Pair = tuple[str, ...]
Numbered = Iterator[tuple[int, Pair]]

_NOT_WORD = regex.compile(r"\W+")


@dataclass
class Cleaner:
    """Writes the cleaned sets, and counts what it drops.

    Attributes:
        normalisers: One for each side.
        guards: Refuse a whole file that is in another language.
        counts: The pairs ``read``, those dropped for each of ``OUTCOMES``, and those written to each set.
    """

    rules: PairFilter
    normalisers: Sequence[Callable[[str], str]]
    encodings: Encodings
    guards: bool = True
    counts: Counter[str] = field(default_factory=Counter)
    _judged: tuple[set[bytes], set[bytes]] = field(default_factory=lambda: (set(), set()))

    def write(
        self,
        folder: str,
        train: Sequence[str],
        given: Mapping[str, Sequence[str]],
        drawn: Mapping[str, int],
        seed: int,
    ) -> None:
        """Write ``SET.LANG``. The ``given`` sets keep every line. The ``drawn`` come from ``train``.

        If ``drawn`` has a size for ``train`` itself, at most that many pairs are kept.
        """
        for name, prefixes in given.items():
            self._write(folder, name, self._remember(self._read(prefixes)))
        pairs = self._without_overlap(self._good(self._read(train)))
        if judged := {name: size for name, size in drawn.items() if name != "train"}:
            pairs = self._draw(folder, pairs, judged, seed)
        if "train" in drawn:
            pairs = self._sample(folder, pairs, drawn["train"], seed)
        self._write(folder, "train", pairs)
        if not self.counts["train"]:
            dropped = ", ".join(f"{rule} {self.counts[rule]:,}" for rule in OUTCOMES if self.counts[rule])
            raise InputError(f"no training pair is left ({dropped or 'there were none'})")

    def _read(self, prefixes: Sequence[str]) -> Iterator[Pair]:
        for prefix in prefixes:
            paths = pair_files(prefix, self.rules.langs)
            guards = Guards(self.rules.langs, paths, enabled=self.guards and self.rules.check_language)
            rows = guards.checked(read_aligned(paths, self.encodings.of_sides()))
            for row in tqdm(rows, desc=os.path.basename(prefix), unit=" pairs", disable=None, leave=False):
                yield tuple(normalise(line) for normalise, line in zip(self.normalisers, row, strict=True))

    def _good(self, pairs: Iterable[Pair]) -> Iterator[Pair]:
        # Eight bytes of each pair's hash, filed under two more. A set would take ten times the memory.
        seen: dict[bytes, bytearray] = defaultdict(bytearray)
        for pair in pairs:
            self.counts["read"] += 1
            key = _hash("\n".join(pair))
            fault = "duplicate" if key[2:] in seen[key[:2]] else self.rules.fault(pair)
            if fault:
                self.counts[fault] += 1
            else:
                seen[key[:2]] += key[2:]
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

    def _draw(
        self, folder: str, pairs: Iterable[Pair], sizes: Mapping[str, int], seed: int
    ) -> Iterator[Pair]:
        """Write the drawn sets, and yield what remains."""
        with self._spool(folder, pairs) as (size, pool):
            if sum(sizes.values()) >= size:
                raise InputError(f"cannot draw {sum(sizes.values()):,} pairs from the {size:,} that are left")
            names = [name for name, count in sizes.items() for _ in range(count)]
            chosen = dict(zip(random.Random(seed).sample(range(size), len(names)), names, strict=True))
            for name in sizes:
                self._write(folder, name, self._remember(pair for i, pair in pool() if chosen.get(i) == name))
            yield from self._without_overlap(pair for i, pair in pool() if i not in chosen)

    def _sample(self, folder: str, pairs: Iterable[Pair], count: int, seed: int) -> Iterator[Pair]:
        with self._spool(folder, pairs) as (size, pool):
            chosen = set(random.Random(seed).sample(range(size), min(count, size)))
            self.counts["surplus"] = size - len(chosen)
            yield from (pair for i, pair in pool() if i in chosen)

    @contextmanager
    def _spool(self, folder: str, pairs: Iterable[Pair]) -> Iterator[tuple[int, Callable[[], Numbered]]]:
        """Keep the pairs on disk. Gives their count, and a function that reads them."""
        with tempfile.TemporaryDirectory(dir=folder) as spool:
            self._write(spool, "pool", pairs)

            def pool() -> Numbered:
                # Normalising can lengthen a line.
                sides = [read_lines(path, limit=4 * MAX_LINE_CHARS) for path in self._paths(spool, "pool")]
                return enumerate(zip(*sides, strict=True))

            yield self.counts.pop("pool", 0), pool

    def _paths(self, folder: str, name: str) -> list[str]:
        return [os.path.join(folder, f"{name}.{language}") for language in self.rules.langs]

    def _write(self, folder: str, name: str, pairs: Iterable[Pair]) -> None:
        count = 0
        with open_outputs(self._paths(folder, name)) as files:
            for pair in pairs:
                count += 1
                write_row(files, pair)
        self.counts[name] = count


def _hash(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=10).digest()


def _loose_hash(line: str) -> bytes:
    """A hash that is the same whatever the line's case, spaces and punctuation."""
    return _hash(_NOT_WORD.sub("", line).casefold())
