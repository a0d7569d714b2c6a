"""Score translations without a reference: one JSON line for each, in input order."""

import argparse
import os
import sys

from fairseq_qe.cli import models, options
from fairseq_qe.cli.runs import Run
from fairseq_qe.cli.segments import SegmentFiles, add_segments
from fairseq_qe.errors import InputError
from fairseq_qe.formats.estimate import Estimate
from fairseq_qe.formats.estimate_writers import WRITERS
from fairseq_qe.formats.segment import Segment
from fairseq_qe.formats.wmt_output import WmtOutput
from fairseq_qe.io.output import check_outputs, open_outputs, write_row
from fairseq_qe.outputs import OUTPUTS, shown_names


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_segments(parser)
    models.add_model(parser)
    add(
        "--outputs",
        metavar="NAMES",
        help=f"some of {','.join(shown_names(OUTPUTS))} (default: all that the model has)",
    )
    add("--spread", action="store_true", help="add the standard deviation of several models' outputs")
    add("--format", choices=list(WRITERS), default="jsonl", help="tsv for a spreadsheet, or text to read")
    options.add_out(parser)
    add("--wmt", metavar="PREFIX", help="also write WMT's plain files: PREFIX.hter, PREFIX.tags and so on")
    add("--overwrite", action="store_true", help="let --wmt replace files that score did not write")


def run(args: argparse.Namespace) -> None:
    models.check_model_options(args)
    given = SegmentFiles(args)
    pipeline = models.load_pipeline(args, given.total, rules=False)
    outputs = pipeline.choose_outputs(args.outputs and args.outputs.replace(",", " ").split())
    if args.spread and all(len(pipeline.ensemble.weights[name]) == 1 for name in outputs):
        raise InputError("--spread needs several models that share an output")
    on_terminal = args.out == "-" and sys.stdout.isatty()
    args.quiet = args.quiet or (args.format == "text" and on_terminal)
    writer = WRITERS[args.format](args.spread, colour=on_terminal and not os.environ.get("NO_COLOR"))
    wmt = WmtOutput(args.wmt, outputs) if args.wmt else None

    def render(segment: Segment, estimate: Estimate) -> tuple[str, str, list[str]]:
        """The header that would come before this segment, its own text, and its lines in WMT's files."""
        return (
            writer.header(segment, estimate),
            writer.line(segment, estimate),
            wmt.cells(segment, estimate) if wmt else [],
        )

    scoring = Run(args, given, pipeline, outputs, False, render, [args.format, args.spread, bool(wmt)])
    paths = [args.out, *(wmt.paths if wmt else [])]
    if wmt:
        check_outputs([*paths, *wmt.stale_files()], scoring.inputs)
        if not args.overwrite:
            wmt.check_replaceable()
    needs_header = given.lines.start == 0
    with scoring.results(paths) as chunks, open_outputs(paths, scoring.inputs) as (out, *wmt_files):
        for chunk in chunks:
            for header, text, cells in chunk:
                out.write(header + text if needs_header else text)
                write_row(wmt_files, cells)
                needs_header = False
            out.flush()
    if wmt:
        wmt.finish()
