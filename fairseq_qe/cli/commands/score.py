"""Score translations without a reference: one JSON line for each, in input order."""

import argparse

from tqdm import tqdm

from fairseq_qe.cli import models, options
from fairseq_qe.cli.pairs import Pairs, add_pairs
from fairseq_qe.errors import InputError
from fairseq_qe.formats.estimate_writers import WRITERS
from fairseq_qe.formats.wmt_output import wmt_columns
from fairseq_qe.io.output import open_outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_pairs(parser)
    models.add_model(parser)
    add("--outputs", metavar="NAMES", help="some of hter,da,mt,gaps,src (default: all that the model has)")
    add("--spread", action="store_true", help="add the standard deviation of several models' outputs")
    add("--format", choices=list(WRITERS), default="jsonl", help="tsv for a spreadsheet, or text to read")
    options.add_out(parser)
    add("--wmt", metavar="PREFIX", help="also write WMT's plain files: PREFIX.hter, PREFIX.tags and so on")


def run(args: argparse.Namespace) -> None:
    models.check_model_options(args)
    pairs = Pairs(args)
    scorer = models.load_model(args)
    outputs = scorer.choose_outputs(args.outputs and args.outputs.replace(",", " ").split())
    if args.spread and all(len(scorer.ensemble.weights[name]) == 1 for name in outputs):
        raise InputError("--spread needs several models that share an output")
    columns = wmt_columns(outputs) if args.wmt else {}
    names = [args.out, *(f"{args.wmt}.{suffix}" for suffix in columns)]
    with open_outputs(names, inputs=[*pairs.files, *scorer.ensemble.files]) as (out, *files):
        scored = scorer.score_rows(pairs, args.langs, args.tokenized, outputs, pairs.names, pairs.lines)
        write = WRITERS[args.format](out, args.spread).write
        quiet = args.quiet or (args.format == "text" and out.isatty())
        bar = tqdm(scored, total=pairs.total, unit=" lines", disable=quiet or None)
        for number, (row, estimate) in enumerate(bar, pairs.lines.start + 1):
            write(number, row, estimate)
            for file, column in zip(files, columns.values(), strict=True):
                file.write(column(estimate) + "\n")
