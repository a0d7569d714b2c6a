"""Score translations without a reference: one JSON line for each, in input order."""

import argparse
import sys
from typing import Any

from fairseq_qe.cli import models, options
from fairseq_qe.cli.runs import Run, load_pipelines
from fairseq_qe.cli.scoring_jobs import add_scoring_jobs
from fairseq_qe.cli.segments import SegmentFiles, add_segments
from fairseq_qe.errors import InputError
from fairseq_qe.formats.deliveries.delivery import is_named_as_xml_or_po
from fairseq_qe.formats.estimate import Estimate
from fairseq_qe.formats.estimate_writers import WRITERS
from fairseq_qe.formats.segment import Segment
from fairseq_qe.formats.tables.table import output_format
from fairseq_qe.formats.tables.writing import TABLE_ENDINGS
from fairseq_qe.formats.wmt_output import WmtOutput
from fairseq_qe.io.output import check_outputs, open_outputs, write_row
from fairseq_qe.outputs import OUTPUTS, chosen_outputs, shown_names


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_segments(parser)
    models.add_model(parser)
    models.add_rules(parser)
    add_scoring_jobs(parser)
    add(
        "--outputs",
        metavar="NAMES",
        help=f"some of {','.join(shown_names(OUTPUTS))} (default: all that the model has)",
    )
    add("--spread", action="store_true", help="add the standard deviation of several models' outputs")
    add("--format", choices=list(WRITERS), help="default: by the ending of --out, or else jsonl")
    options.add_out(parser)
    add("--wmt", metavar="PREFIX", help="also write WMT's plain files: PREFIX.hter, PREFIX.tags and so on")
    add("--overwrite", action="store_true", help="let --wmt replace files that score did not write")


def run(args: argparse.Namespace) -> None:
    models.check_model_options(args)
    on_terminal = args.out == "-" and sys.stdout.isatty()
    format = _choose_format(args, on_terminal)
    given = SegmentFiles(args)
    pipelines = load_pipelines(args, given, rules=False)
    weights = pipelines.ensemble.weights
    outputs = chosen_outputs(weights, args.outputs and args.outputs.replace(",", " ").split())
    if args.spread and all(len(weights[name]) == 1 for name in outputs):
        raise InputError("--spread needs several models that share an output")
    args.quiet = args.quiet or (format == "text" and on_terminal)
    writer = WRITERS[format](format, args.spread, options.wants_colour(args.out), given.survey.columns)
    wmt = WmtOutput(args.wmt, outputs) if args.wmt else None

    def render(segment: Segment, estimate: Estimate) -> tuple[Any, list[str]]:
        """What is written of this segment, and its lines in WMT's files."""
        return writer.render(segment, estimate), wmt.cells(segment, estimate) if wmt else []

    scoring = Run(args, given, pipelines, outputs, False, render, [repr(writer), bool(wmt)])
    paths = [args.out, *(wmt.paths if wmt else [])]
    if wmt:
        check_outputs([*paths, *wmt.stale_files()], scoring.inputs)
        if not args.overwrite:
            wmt.check_replaceable()
    with (
        scoring.results(paths) as chunks,
        open_outputs(paths, scoring.inputs) as (out, *wmt_files),
        writer.writing(out, args.out, has_header=given.lines.start == 0) as write,
    ):
        for chunk in chunks:
            for rendered, cells in chunk:
                write(rendered)
                write_row(wmt_files, cells)
            out.flush()
    if wmt:
        wmt.finish()


def _choose_format(args: argparse.Namespace, on_terminal: bool) -> str:
    if not args.format and is_named_as_xml_or_po(args.out):
        raise InputError(
            f"{args.out}: end its name in {TABLE_ENDINGS}; check --annotate writes a copy with notes"
        )
    if args.format == "xlsx" and on_terminal:
        raise InputError("name the workbook with --out, such as --out scores.xlsx")
    return str(args.format or output_format(args.out) or "jsonl")
