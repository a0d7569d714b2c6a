"""Files of translations and post-edits to a data set's label files."""

import os
from collections.abc import Iterator, Sequence
from itertools import chain

from tqdm import tqdm

from fairseq_qe.checks.guards import checked_words
from fairseq_qe.errors import InputError
from fairseq_qe.formats.wmt_layout import format_tags
from fairseq_qe.io.lines import Path, can_reread, display_name, read_aligned
from fairseq_qe.io.output import open_outputs
from fairseq_qe.io.workers import Workers, in_chunks
from fairseq_qe.labels.post_edits import check_words, edit_tags, hter

_CHUNK_LINES = 100


def prefixed(prefix: str, suffixes: Sequence[str]) -> list[str]:
    if os.path.basename(prefix) in ("", "-", ".", ".."):
        raise InputError(f"{prefix!r} is not the start of a file name; give a prefix such as data/dev")
    return [f"{prefix}.{suffix}" for suffix in suffixes]


def write_labels(mt: Path, post_edits: Path, prefix: str, encoding: str = "utf-8", jobs: int = 1) -> int:
    """Write ``PREFIX.hter`` and ``PREFIX.tags`` from tokenised text, and return their number of lines."""
    paths, done = [mt, post_edits], 0
    with open_outputs(prefixed(prefix, ["hter", "tags"]), inputs=paths) as files, Workers(jobs) as workers:
        # Reading costs next to nothing beside TER, so a fault on the last line shows at once.
        total = sum(1 for _ in read_words(paths, encoding)) if can_reread(paths) else None
        chunks = workers.map(_label, in_chunks(read_words(paths, encoding), _CHUNK_LINES), alone=2)
        for row in tqdm(chain.from_iterable(chunks), total=total, unit=" lines", disable=None, leave=False):
            for file, cell in zip(files, row, strict=True):
                file.write(cell + "\n")
            done += 1
    return done


def _label(pairs: Sequence[Sequence[list[str]]]) -> list[tuple[str, str]]:
    return [(f"{hter(*pair):.6f}", format_tags(*edit_tags(*pair))) for pair in pairs]


def read_words(paths: Sequence[Path], encoding: str) -> Iterator[list[list[str]]]:
    """Aligned files of tokenised text that TER can take."""
    names = [display_name(path) for path in paths]
    rows = checked_words(read_aligned(paths, encoding), names, "cut it with fairseq-qe segment first")
    for number, row in enumerate(rows, 1):
        pair = [line.split() for line in row]
        for name, words in zip(names, pair, strict=True):
            check_words(words, name, number)
        yield pair
