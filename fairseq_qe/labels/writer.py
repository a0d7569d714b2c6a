"""Writing a data set's labels from files of translations and post-edits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from tqdm import tqdm

from fairseq_qe.checks.guards import checked_words
from fairseq_qe.errors import InputError
from fairseq_qe.formats.wmt_layout import all_data_files
from fairseq_qe.io.chunks import in_chunks
from fairseq_qe.io.encodings import Encoding
from fairseq_qe.io.lines import FilePath, can_reread, display_name, read_aligned
from fairseq_qe.io.output import open_outputs, prefixed, write_row
from fairseq_qe.io.workers import Workers
from fairseq_qe.labels.post_edits import DATA_SET_SUFFIXES, LABEL_SUFFIXES, check_words, hter, label_cells

_CHUNK_LINES = 100


@dataclass
class PostEditFiles:
    """A file of tokenised translations and one of their post-edits.

    Iterating gives each line's two lists of words.

    Attributes:
        guards: Refuse files that are not cut into words.
    """

    paths: Sequence[FilePath]
    encodings: Sequence[Encoding] = ()
    guards: bool = True

    def __iter__(self) -> Iterator[list[list[str]]]:
        names = [display_name(path) for path in self.paths]
        rows = read_aligned(self.paths, self.encodings)
        for number, row in enumerate(
            checked_words(rows, names, "cut it with fairseq-qe segment first", self.guards), 1
        ):
            pair = [line.split() for line in row]
            for name, words in zip(names, pair, strict=True):
                check_words(words, name, number)
            yield pair


def write_labels(given: PostEditFiles, prefix: str, jobs: int = 1) -> int:
    """Write ``PREFIX.hter`` and ``PREFIX.tags``, and return their number of lines."""
    done = 0
    with open_outputs(prefixed(prefix, LABEL_SUFFIXES), given.paths) as files, Workers(jobs) as workers:
        # Reading costs next to nothing beside TER, so a fault on the last line shows at once.
        total = sum(1 for _ in given) if can_reread(given.paths) else None
        chunks = workers.map(_label, in_chunks(given, _CHUNK_LINES), alone=5)
        for cells in tqdm(chain.from_iterable(chunks), total=total, unit=" lines", disable=None, leave=False):
            write_row(files, cells)
            done += 1
    return done


def new_data_set(prefix: str, suffixes: Sequence[str] = DATA_SET_SUFFIXES) -> list[str]:
    """The files of a new data set. Any other file that would join it is an error."""
    paths = prefixed(prefix, suffixes)
    for path in all_data_files(prefix):
        if path not in paths:
            raise InputError(f"{path}: would be taken for a part of the new set; remove it or change --out")
    return paths


def _label(pairs: Sequence[Sequence[list[str]]]) -> list[list[str]]:
    return [label_cells(mt, post_edit, hter(mt, post_edit)) for mt, post_edit in pairs]
