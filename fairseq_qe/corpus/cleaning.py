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
from fairseq_qe.corpus.corpus_files import CorpusReader
from fairseq_qe.corpus.filters import RULES, PairFilter
from fairseq_qe.errors import InputError
from fairseq_qe.io.lines import MAX_LINE_CHARS, read_lines
from fairseq_qe.io.output import open_outputs, write_row

# Every reason for which a pair is dropped.
OUTCOMES = (*RULES, "duplicate", "overlap", "surplus")
# A source line and its target line.
LinePair = tuple[str, ...]
NumberedPairs = Iterator[tuple[int, LinePair]]

_NOT_WORD = regex.compile(r"\W+")


@dataclass
class Cleaner:
    """Writes the cleaned sets, and counts what it drops.

    Attributes:
        normalisers: The function that normalises each side's lines.
        guards: Refuse a whole file that is in another language.
        counts: The pairs ``read``, those dropped for each of ``OUTCOMES``, and those written to each set.
    """

    rules: PairFilter
    normalisers: Sequence[Callable[[str], str]]
    reader: CorpusReader
    guards: bool = True
    counts: Counter[str] = field(default_factory=Counter)
    # For each side, the hashes of the lines in the validation and test sets.
    _held_out: tuple[set[bytes], set[bytes]] = field(default_factory=lambda: (set(), set()))

    def write(
        self,
        folder: str,
        train: Sequence[str],
        given: Mapping[str, Sequence[str]],
        drawn: Mapping[str, int],
        seed: int,
    ) -> None:
        """Write each set as ``SET.LANG``.

        Args:
            train: The prefixes of the training text. A bilingual file may stand for any prefix.
            given: The prefixes of each set that is given as files. These sets keep every line.
            drawn: The size of each set to draw from the training text. A size for ``train`` itself is the
                most pairs to keep.
        """
        for name, prefixes in given.items():
            self._write(folder, name, self._hold_out(self._read(prefixes)))
        pairs = self._without_overlap(self._without_faults(self._read(train)))
        held_out_sizes = {name: size for name, size in drawn.items() if name != "train"}
        if held_out_sizes:
            pairs = self._draw_sets(folder, pairs, held_out_sizes, seed)
        if "train" in drawn:
            pairs = self._sample(folder, pairs, drawn["train"], seed)
        self._write(folder, "train", pairs)
        if not self.counts["train"]:
            dropped = ", ".join(f"{rule} {self.counts[rule]:,}" for rule in OUTCOMES if self.counts[rule])
            raise InputError(f"no training pair is left ({dropped or 'there were none'})")

    def _read(self, prefixes: Sequence[str]) -> Iterator[LinePair]:
        """Yield the normalised pairs of the files with these prefixes."""
        for prefix in prefixes:
            names, rows = self.reader.read(prefix)
            guards = Guards(self.rules.langs, names, enabled=self.guards and self.rules.check_language)
            rows = guards.checked(rows)
            for row in tqdm(rows, desc=os.path.basename(prefix), unit=" pairs", disable=None, leave=False):
                yield tuple(normalise(line) for normalise, line in zip(self.normalisers, row, strict=True))

    def _without_faults(self, pairs: Iterable[LinePair]) -> Iterator[LinePair]:
        """Yield the pairs that break no rule and repeat no earlier pair."""
        # Two bytes of a pair's hash choose a bucket, and the other eight are appended to it. A set would
        # take ten times the memory.
        seen: dict[bytes, bytearray] = defaultdict(bytearray)
        for pair in pairs:
            self.counts["read"] += 1
            digest = _hash("\n".join(pair))
            bucket = seen[digest[:2]]
            fingerprint = digest[2:]
            fault = "duplicate" if fingerprint in bucket else self.rules.fault(pair)
            if fault:
                self.counts[fault] += 1
            else:
                bucket.extend(fingerprint)
                yield pair

    def _hold_out(self, pairs: Iterable[LinePair]) -> Iterator[LinePair]:
        """Yield the pairs, and note their lines so that they are kept out of the training set."""
        for pair in pairs:
            for hashes, line in zip(self._held_out, pair, strict=True):
                hashes.add(_loose_hash(line))
            yield pair

    def _without_overlap(self, pairs: Iterable[LinePair]) -> Iterator[LinePair]:
        """Yield the pairs that have neither of their lines in a held-out set."""
        for pair in pairs:
            sides = zip(self._held_out, pair, strict=True)
            if any(hashes and _loose_hash(line) in hashes for hashes, line in sides):
                self.counts["overlap"] += 1
            else:
                yield pair

    def _draw_sets(
        self, folder: str, pairs: Iterable[LinePair], sizes: Mapping[str, int], seed: int
    ) -> Iterator[LinePair]:
        """Write random sets of these sizes, and yield the pairs that remain."""
        with self._spool(folder, pairs) as (size, read_pool):
            if sum(sizes.values()) >= size:
                raise InputError(f"cannot draw {sum(sizes.values()):,} pairs from the {size:,} that are left")
            names = [name for name, count in sizes.items() for _ in range(count)]
            indices = random.Random(seed).sample(range(size), len(names))
            set_by_index = dict(zip(indices, names, strict=True))
            for name in sizes:
                drawn = (pair for index, pair in read_pool() if set_by_index.get(index) == name)
                self._write(folder, name, self._hold_out(drawn))
            yield from self._without_overlap(pair for index, pair in read_pool() if index not in set_by_index)

    def _sample(self, folder: str, pairs: Iterable[LinePair], count: int, seed: int) -> Iterator[LinePair]:
        """Yield at most ``count`` random pairs, in their original order."""
        with self._spool(folder, pairs) as (size, read_pool):
            chosen = set(random.Random(seed).sample(range(size), min(count, size)))
            self.counts["surplus"] = size - len(chosen)
            yield from (pair for index, pair in read_pool() if index in chosen)

    @contextmanager
    def _spool(
        self, folder: str, pairs: Iterable[LinePair]
    ) -> Iterator[tuple[int, Callable[[], NumberedPairs]]]:
        """Keep the pairs in temporary files. Yield their count, and a function that reads them."""
        with tempfile.TemporaryDirectory(dir=folder) as spool:
            self._write(spool, "pool", pairs)

            def read_pool() -> NumberedPairs:
                # Normalising can lengthen a line.
                sides = [read_lines(path, limit=4 * MAX_LINE_CHARS) for path in self._paths(spool, "pool")]
                return enumerate(zip(*sides, strict=True))

            yield self.counts.pop("pool", 0), read_pool

    def _paths(self, folder: str, name: str) -> list[str]:
        return [os.path.join(folder, f"{name}.{language}") for language in self.rules.langs]

    def _write(self, folder: str, name: str, pairs: Iterable[LinePair]) -> None:
        count = 0
        with open_outputs(self._paths(folder, name)) as files:
            for pair in pairs:
                count += 1
                write_row(files, pair)
        self.counts[name] = count


def _hash(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=10).digest()


def _loose_hash(line: str) -> bytes:
    """Return a hash that is the same whatever the line's case, spaces and punctuation."""
    return _hash(_NOT_WORD.sub("", line).casefold())
