"""The options that name sources and their translations, and reading them."""

import argparse
from collections.abc import Iterator

from fairseq_qe.cli import options
from fairseq_qe.errors import InputError
from fairseq_qe.formats.tables import FORMATS, QUOTINGS, Table
from fairseq_qe.io.lines import can_reread, display_name, read_aligned


def add_pairs(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--src", metavar="FILE", help="sources, one a line")
    add("--mt", metavar="FILE", help="their translations")
    add("-i", "--input", metavar="FILE", help="or both, as named columns of a TSV or JSON Lines file")
    add("--src-column", default="src", metavar="NAME", help="default: %(default)s")
    add("--mt-column", default="mt", metavar="NAME", help="default: %(default)s")
    add("--input-format", choices=FORMATS, help="default: by the file's name")
    add("--quoting", choices=QUOTINGS, help="of a TSV, where its quotes do not tell")
    options.add_shards(parser)


class Pairs:
    """Yields each source, its translation and a table's whole row. Files are read now, to find faults early.

    Attributes:
        names: What an error calls the two sides.
        lines: Which of the pairs are this shard's.
        total: How many those are; ``None`` from a pipe.
    """

    def __init__(self, args: argparse.Namespace) -> None:
        if (args.src or args.mt) if args.input else not (args.src and args.mt):
            raise InputError("give either --src and --mt, or --input")
        self._encoding, self.table, shard = args.encoding, None, options.read_shard(args)
        self.files = [args.input] if args.input else [args.src, args.mt]
        self.names = list(map(display_name, self.files))
        if args.input:
            columns = args.src_column, args.mt_column
            self.table = Table(args.input, columns, args.encoding, args.input_format, args.quoting)
            self.names = [f"{self.table.name}, column {column}" for column in columns]
        total = sum(1 for _ in self) if can_reread(self.files) else None
        self.lines = shard.lines(total)
        self.total = total and len(self.lines)

    def __iter__(self) -> Iterator[tuple[str, ...]]:
        if self.table:
            return ((*record.cells, record.raw) for record in self.table.records())
        return read_aligned(self.files, self._encoding)
