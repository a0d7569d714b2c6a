"""The options that name sources and their translations, and reading them."""

import argparse
from collections.abc import Iterator

from fairseq_qe.cli import options
from fairseq_qe.errors import InputError
from fairseq_qe.formats.segment import Segment
from fairseq_qe.formats.tables import FORMATS, QUOTINGS, Table
from fairseq_qe.io.lines import can_reread, display_name, read_aligned


def add_segments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--src", metavar="FILE", help="sources, one a line")
    add("--mt", metavar="FILE", help="their translations")
    add(
        "-i",
        "--input",
        metavar="FILE",
        help="or both, as named columns of a CSV, TSV, XLSX or JSON Lines file",
    )
    add("--src-column", default="src", metavar="NAME", help="default: %(default)s")
    add("--mt-column", default="mt", metavar="NAME", help="default: %(default)s")
    add("--input-format", choices=FORMATS, help="default: by the file's name")
    add("--quoting", choices=QUOTINGS, help="of a TSV, where its quotes do not tell")
    options.add_shards(parser)
    options.add_encodings(parser, "src", "mt")


class SegmentFiles:
    """The segments that the options name. Files are read through once at the start, to find faults early.

    Attributes:
        names: What an error calls the two sides.
        lines: The indices of the segments that are this shard's.
        total: How many those are; ``None`` from a pipe.
    """

    def __init__(self, args: argparse.Namespace) -> None:
        has_texts, has_any_text = args.src and args.mt, args.src or args.mt
        if (args.input and has_any_text) or not (args.input or has_texts):
            raise InputError("give either --src and --mt, or --input")
        self._encodings, self.table, shard = options.read_encodings(args), None, options.read_shard(args)
        self.files = [args.input] if args.input else [args.src, args.mt]
        self.names = list(map(display_name, self.files))
        if args.input:
            if args.src_encoding or args.mt_encoding:
                raise InputError("a table is one file, so it has one encoding: name it with --encoding")
            columns = args.src_column, args.mt_column
            self.table = Table(args.input, columns, self._encodings.of(), args.input_format, args.quoting)
            self.names = [f"{self.table.name}, column {column}" for column in columns]
        total = sum(1 for _ in self) if can_reread(self.files) else None
        self.lines = shard.lines(total)
        self.total = None if total is None else len(self.lines)

    def __iter__(self) -> Iterator[Segment]:
        if self.table:
            for record in self.table.records():
                yield Segment(record.cells[0], record.cells[1], record.number, record.raw)
        else:
            rows = read_aligned(self.files, self._encodings.of_sides())
            yield from (
                Segment(source, translation, number) for number, (source, translation) in enumerate(rows, 1)
            )
