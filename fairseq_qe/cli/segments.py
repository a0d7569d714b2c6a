"""The options that name sources and their translations, and reading them."""

import argparse
from collections.abc import Iterator

from fairseq_qe.cli import options
from fairseq_qe.cli.deliveries import Survey, add_delivery_options, read_delivery_options
from fairseq_qe.errors import InputError
from fairseq_qe.formats.deliveries.delivery import Delivery
from fairseq_qe.formats.segment import Segment
from fairseq_qe.io.lines import can_reread, display_name, read_aligned


def add_segments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--src", metavar="FILE", help="sources, one a line")
    add("--mt", metavar="FILE", help="their translations")
    add("-i", "--input", metavar="FILE", help="or both, in XLIFF, TMX, PO, CSV, TSV, XLSX or JSON Lines")
    add_delivery_options(parser)
    options.add_shards(parser)
    options.add_encodings(parser, "src", "mt")


class SegmentFiles:
    """The segments that the options name. Files are read through once at the start, to find faults early.

    Attributes:
        delivery: The one file that has both sides, if there is one.
        names: What an error calls the two sides.
        survey: What that first reading showed, which for a pipe is nothing.
        lines: The indices of the segments that are this shard's.
        total: How many those are; ``None`` from a pipe.
    """

    def __init__(self, args: argparse.Namespace) -> None:
        has_texts, has_any_text = args.src and args.mt, args.src or args.mt
        if (args.input and has_any_text) or not (args.input or has_texts):
            raise InputError("give either --src and --mt, or --input")
        self._encodings, self.delivery, shard = options.read_encodings(args), None, options.read_shard(args)
        self.files = [args.input] if args.input else [args.src, args.mt]
        self.names = list(map(display_name, self.files))
        self.name = self.names[0]
        if args.input:
            if args.src_encoding or args.mt_encoding:
                raise InputError("--input is one file, so it has one encoding: name it with --encoding")
            self.delivery = Delivery(args.input, read_delivery_options(args, as_rows=True))
            self.names = self.delivery.side_names
        is_file = can_reread(self.files)
        self.survey = Survey.of(self) if is_file else Survey()
        self.lines = shard.lines(self.survey.total if is_file else None)
        self.total = len(self.lines) if is_file else None

    def __iter__(self) -> Iterator[Segment]:
        if self.delivery:
            yield from self.delivery
        else:
            rows = read_aligned(self.files, self._encodings.of_sides())
            yield from (
                Segment(source, translation, number) for number, (source, translation) in enumerate(rows, 1)
            )
