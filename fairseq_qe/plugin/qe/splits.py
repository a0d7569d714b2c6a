"""Finding and reading the splits of a QE data folder."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from fairseq_qe.checks.guards import Guards
from fairseq_qe.errors import InputError
from fairseq_qe.formats.wmt_layout import LabelledLine, data_files, read_labelled, text_files
from fairseq_qe.io.compression import without_compression
from fairseq_qe.io.encodings import Encodings
from fairseq_qe.io.lines import read_aligned, read_lines
from fairseq_qe.outputs import OUTPUTS, Scale
from fairseq_qe.text.languages import LanguagePair
from fairseq_qe.text.normalisation import composed
from fairseq_qe.tokens.codec import Codec

logger = logging.getLogger(__name__)

_JUDGED = re.compile(r"(dev|test).*\.src")


def split_prefixes(folders: Sequence[str], split: str) -> list[str]:
    """Where a split may be. fairseq's ``valid`` also finds WMT's ``dev``."""
    names = [split, "dev"] if split == "valid" else [split]
    return [os.path.join(folder, name) for folder in folders for name in names]


@dataclass
class QEFolder:
    """``FOLDER/SPLIT.*`` for one language pair, or ``FOLDER/PAIR/SPLIT.*`` for any number.

    A split may also be a path from there, or several with commas, which are read as one.
    """

    folder: str
    pairs: Sequence[LanguagePair]
    encodings: Encodings
    guards: bool

    def prefix(self, pair: LanguagePair, split: str) -> str:
        folders = [os.path.join(self.folder, str(pair))]
        if len(self.pairs) == 1:
            folders.insert(0, self.folder)
        prefixes = split_prefixes(folders, split)
        return next((prefix for prefix in prefixes if data_files(prefix)), prefixes[0])

    def lines(self, splits: str, codecs: Sequence[Codec] = ()) -> Iterator[LabelledLine]:
        for pair in self.pairs:
            yield from self._pair_lines(pair, splits, codecs)

    def training_lines(self, splits: str, validation: str, codecs: Sequence[Codec]) -> Iterator[LabelledLine]:
        """Yield the lines, but for those whose source another pair is judged on.

        MLQE-PE's pairs share sources.
        """
        judged = {pair: self._judged_sources(pair, validation) for pair in self.pairs if len(self.pairs) > 1}
        for pair in self.pairs:
            others = set().union(*(sources for other, sources in judged.items() if other != pair))
            dropped = 0
            for line in self._pair_lines(pair, splits, codecs):
                if others and _key(line.src or []) in others:
                    dropped += 1
                else:
                    yield line
            if dropped:
                logger.info(
                    f"{pair}: left out {dropped:,} lines whose source is in another pair's dev or test set"
                )

    def survey(self, split: str) -> tuple[list[str], dict[str, list[float]]]:
        """The outputs that a split has labels for, and the lowest and highest label of each z-score."""
        found: set[str] = set()
        ranges: dict[str, list[float]] = {}
        for line in self.lines(split):
            found.update(line.scores, line.tags)
            for name, score in line.scores.items():
                if OUTPUTS[name].scale is Scale.Z_SCORE:
                    low, high = ranges.get(name, (score, score))
                    ranges[name] = [min(low, score), max(high, score)]
        return [name for name in OUTPUTS if name in found], ranges

    def _pair_lines(self, pair: LanguagePair, splits: str, codecs: Sequence[Codec]) -> Iterator[LabelledLine]:
        for split in splits.split(","):
            if os.path.isabs(split) and len(self.pairs) > 1:
                raise InputError(f"{split}: with several pairs, a split is a name in each pair's folder")
            prefix = self.prefix(pair, split)
            files, remedy = text_files(prefix), "cut it with fairseq-qe segment before labelling it"
            vocabularies = [[codec.knows for codec in codecs]] if codecs else []
            guards = Guards(pair, files, True, vocabularies, remedy, self.guards)
            if next(guards.checked(read_aligned(files, self.encodings.of_sides())), None) is None:
                raise InputError(f"{files[0]}: is empty")
            index = self.pairs.index(pair)
            yield from (replace(line, pair=index) for line in read_labelled(prefix, self.encodings))

    def _judged_sources(self, pair: LanguagePair, validation: str) -> set[str]:
        """The sources of the validation sets, and of any set whose name starts with ``dev`` or ``test``."""
        folder = os.path.join(self.folder, str(pair))
        names = os.listdir(folder) if os.path.isdir(folder) else []
        paths = [os.path.join(folder, name) for name in names if _JUDGED.fullmatch(without_compression(name))]
        paths += [data_files(self.prefix(pair, split)).get("src", "") for split in validation.split(",")]
        return {
            _key(line.split())
            for path in set(paths) - {""}
            for line in read_lines(path, self.encodings.of("src"))
        } - {""}


def _key(words: Sequence[str]) -> str:
    """A key that is the same for a sentence however it was tokenised or truecased."""
    return composed("".join(words)).lower()
