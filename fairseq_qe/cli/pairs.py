"""The options that name sources and their translations, and reading them."""

import argparse
from collections.abc import Iterator

from fairseq_qe.errors import InputError
from fairseq_qe.text.lines import can_reread, display_name, read_aligned
from fairseq_qe.text.tables import FORMATS, QUOTINGS, Table


def add_pairs(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--src", metavar="FILE", help="sources, one a line")
    add("--mt", metavar="FILE", help="their translations")
    add("-i", "--input", metavar="FILE", help="or both, as named columns of a TSV or JSON Lines file")
    add("--src-column", default="src", metavar="NAME", help="default: %(default)s")
    add("--mt-column", default="mt", metavar="NAME", help="default: %(default)s")
    add("--input-format", choices=FORMATS, help="default: by the file's name")
    add("--quoting", choices=QUOTINGS, help="of a TSV, where its quotes do not tell")


class Pairs:
    """Yields each pair with what it was in each file. Files are read once now, so a fault shows early.

    Attributes:
        names: What an error calls the two sides.
        total: The pairs; ``None`` from a pipe.
    """

    def __init__(self, args: argparse.Namespace) -> None:
        if (args.src or args.mt) if args.input else not (args.src and args.mt):
            raise InputError("give either --src and --mt, or --input")
        self._encoding, self.table = args.encoding, None
        self.files = [args.input] if args.input else [args.src, args.mt]
        self.names = list(map(display_name, self.files))
        if args.input:
            columns = args.src_column, args.mt_column
            self.table = Table(args.input, columns, args.encoding, args.input_format, args.quoting)
            self.names = [f"{self.table.name}, column {column}" for column in columns]
        self.total = sum(1 for _ in self) if can_reread(self.files) else None

    def __iter__(self) -> Iterator[tuple[tuple[str, ...], tuple[str, ...]]]:
        if self.table:
            return ((record.cells, (record.raw,)) for record in self.table.records())
        return ((row, row) for row in read_aligned(self.files, self._encoding))
