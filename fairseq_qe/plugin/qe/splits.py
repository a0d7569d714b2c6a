"""Finding and reading the splits of a QE data folder."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

from fairseq_qe.checks.guards import Guards
from fairseq_qe.errors import InputError
from fairseq_qe.formats.wmt_layout import LabelledLine, data_files, read_labelled, text_files
from fairseq_qe.io.compression import without_compression
from fairseq_qe.io.encodings import Encodings
from fairseq_qe.io.lines import read_aligned, read_lines
from fairseq_qe.outputs import OUTPUTS, Scale
from fairseq_qe.plugin.forked import map_forked
from fairseq_qe.plugin.qe.dataset import EncodedLines
from fairseq_qe.text.languages import LanguagePair
from fairseq_qe.text.normalisation import composed
from fairseq_qe.tokens.codec import Codec

logger = logging.getLogger(__name__)

_HELD_OUT_SOURCE_FILE = re.compile(r"(dev|test).*\.src")


class DataSet(NamedTuple):
    """The files of one split of one pair."""

    pair: LanguagePair
    prefix: str


def split_prefixes(folders: Sequence[str], split: str) -> list[str]:
    """Return the prefixes that a split's files may have. fairseq's ``valid`` also finds WMT's ``dev``."""
    names = [split, "dev"] if split == "valid" else [split]
    return [os.path.join(folder, name) for folder in folders for name in names]


@dataclass
class QEFolder:
    """A folder of QE data: ``FOLDER/SPLIT.*`` for one pair, or ``FOLDER/PAIR/SPLIT.*`` for any number.

    A split may also be a path from there, or several with commas, which are read as one.
    Up to ``jobs`` processes read the files.
    """

    folder: str
    pairs: Sequence[LanguagePair]
    encodings: Encodings
    guards: bool
    jobs: int = 1

    def prefix(self, pair: LanguagePair, split: str) -> str:
        """Return the first of a split's possible prefixes that has files, or the usual one if none has."""
        folders = [os.path.join(self.folder, str(pair))]
        if len(self.pairs) == 1:
            folders.insert(0, self.folder)
        prefixes = split_prefixes(folders, split)
        for prefix in prefixes:
            if data_files(prefix):
                return prefix
        return prefixes[0]

    def encoded(
        self, splits: str, codecs: Sequence[Codec], outputs: Sequence[str], validation: str | None = None
    ) -> EncodedLines:
        """Return the lines of these splits for every pair. The text is checked against the codecs.

        Args:
            validation: Given for training. A line is then left out if its source is in another pair's
                validation or test set. This matters because MLQE-PE's pairs share sources.
        """
        held_out = {}
        if validation is not None and len(self.pairs) > 1:
            held_out = {pair: self._held_out_sources(pair, validation) for pair in self.pairs}

        def encode(data_set: DataSet) -> EncodedLines:
            excluded = set().union(*(sources for pair, sources in held_out.items() if pair != data_set.pair))
            lines = _without_sources(self._read(data_set, codecs), excluded, data_set.pair)
            return EncodedLines(lines, codecs, outputs)

        first, *others = map_forked(encode, self._data_sets(splits), self.jobs)
        while others:
            first.extend(others.pop(0))
        return first

    def scan_labels(self, splits: str) -> tuple[list[str], dict[str, list[float]]]:
        """Return the outputs that the splits have labels for, and each z-score's lowest and highest label."""
        found: set[str] = set()
        ranges: dict[str, list[float]] = {}
        for outputs, z_scores in map_forked(self._scan, self._data_sets(splits), self.jobs):
            found |= outputs
            for name, scores in z_scores.items():
                scores.extend(ranges.get(name, []))
                ranges[name] = [min(scores), max(scores)]
        return [name for name in OUTPUTS if name in found], ranges

    def _scan(self, data_set: DataSet) -> tuple[set[str], dict[str, list[float]]]:
        """Return the outputs that a data set has labels for, and its labels of each z-score."""
        outputs: set[str] = set()
        z_scores = defaultdict(list)
        for line in self._read(data_set, ()):
            outputs.update(line.outputs)
            for name, score in line.scores.items():
                if OUTPUTS[name].scale is Scale.Z_SCORE:
                    z_scores[name].append(score)
        return outputs, z_scores

    def _data_sets(self, splits: str) -> list[DataSet]:
        found = []
        for pair, split in product(self.pairs, splits.split(",")):
            if os.path.isabs(split) and len(self.pairs) > 1:
                raise InputError(f"{split}: with several pairs, a split is a name in each pair's folder")
            prefix = self.prefix(pair, split)
            if data_files(prefix) or not self._may_lack(pair, split, splits):
                found.append(DataSet(pair, prefix))
        return found

    def _read(self, data_set: DataSet, codecs: Sequence[Codec]) -> Iterator[LabelledLine]:
        self._check_text(*data_set, codecs)
        pair_index = self.pairs.index(data_set.pair)
        for line in read_labelled(data_set.prefix, self.encodings):
            yield replace(line, pair=pair_index)

    def _may_lack(self, pair: LanguagePair, split: str, splits: str) -> bool:
        """Whether a pair may lack this split: it has another of them, and some other pair has this one."""
        has_another = any(data_files(self.prefix(pair, other)) for other in splits.split(","))
        return has_another and any(data_files(self.prefix(other, split)) for other in self.pairs)

    def _check_text(self, pair: LanguagePair, prefix: str, codecs: Sequence[Codec]) -> None:
        """Refuse a data set that is empty, or whose first lines fail the guards."""
        files = text_files(prefix)
        remedy = "cut it with fairseq-qe segment before labelling it"
        vocabularies = [[codec.knows for codec in codecs]] if codecs else []
        guards = Guards(pair, files, True, vocabularies, remedy, self.guards)
        rows = guards.checked(read_aligned(files, self.encodings.of_sides()))
        if next(rows, None) is None:
            raise InputError(f"{files[0]}: is empty")

    def _held_out_sources(self, pair: LanguagePair, validation: str) -> set[str]:
        """Return the keys of the sources in the validation sets and in sets named ``dev*`` or ``test*``."""
        folder = os.path.join(self.folder, str(pair))
        paths = set()
        if os.path.isdir(folder):
            for name in os.listdir(folder):
                if _HELD_OUT_SOURCE_FILE.fullmatch(without_compression(name)):
                    paths.add(os.path.join(folder, name))
        for split in validation.split(","):
            files = data_files(self.prefix(pair, split))
            if "src" in files:
                paths.add(files["src"])
        keys = set()
        for path in paths:
            for line in read_lines(path, self.encodings.of("src")):
                keys.add(_sentence_key(line.split()))
        keys.discard("")
        return keys


def _without_sources(
    lines: Iterator[LabelledLine], excluded: set[str], pair: LanguagePair
) -> Iterator[LabelledLine]:
    dropped = 0
    for line in lines:
        if excluded and _sentence_key(line.src or []) in excluded:
            dropped += 1
        else:
            yield line
    if dropped:
        logger.info(f"{pair}: left out {dropped:,} lines whose source is in another pair's dev or test set")


def _sentence_key(words: Sequence[str]) -> str:
    """Return a key that is the same for a sentence however it was tokenised or truecased."""
    return composed("".join(words)).lower()
