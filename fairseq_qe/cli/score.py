"""Score translations without a reference: one JSON line for each, in input order."""

import argparse

from tqdm import tqdm

from fairseq_qe.cli import models, options
from fairseq_qe.errors import InputError
from fairseq_qe.inference.wmt_files import wmt_columns
from fairseq_qe.text.lines import count_aligned, display_name, read_aligned
from fairseq_qe.text.output import open_outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--src", required=True, metavar="FILE", help="sources, one a line")
    add("--mt", required=True, metavar="FILE", help="their translations")
    models.add_model(parser)
    add("--outputs", metavar="NAMES", help="some of hter,da,mt,gaps,src (default: all that the model has)")
    add("--spread", action="store_true", help="add the standard deviation of several models' outputs")
    options.add_out(parser)
    add("--wmt", metavar="PREFIX", help="also write WMT's plain files: PREFIX.hter, PREFIX.tags and so on")


def run(args: argparse.Namespace) -> None:
    models.check_model_options(args)
    paths = [args.src, args.mt]
    total = count_aligned(paths, args.encoding)
    scorer = models.load_model(args)
    outputs = scorer.choose_outputs(args.outputs and args.outputs.replace(",", " ").split())
    if args.spread and all(len(scorer.ensemble.weights[name]) == 1 for name in outputs):
        raise InputError("--spread needs several models that share an output")
    columns = wmt_columns(outputs) if args.wmt else {}
    names = [args.out, *(f"{args.wmt}.{suffix}" for suffix in columns)]
    with open_outputs(names, inputs=[*paths, *scorer.ensemble.files]) as (out, *files):
        rows = read_aligned(paths, args.encoding)
        estimates = scorer.score_rows(
            rows, args.langs, args.tokenized, outputs, list(map(display_name, paths))
        )
        for estimate in tqdm(estimates, total=total, unit=" lines", disable=args.quiet or None):
            out.write(estimate.to_json(args.spread) + "\n")
            for file, column in zip(files, columns.values(), strict=True):
                file.write(column(estimate) + "\n")
