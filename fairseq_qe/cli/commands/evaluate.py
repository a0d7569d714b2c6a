"""Compare the output of score with gold labels, by WMT's metrics. Later files are compared with the first."""

import argparse
import json

from fairseq_qe.cli import options
from fairseq_qe.errors import InputError
from fairseq_qe.evaluation.gold import read_gold
from fairseq_qe.evaluation.predictions import read_predictions
from fairseq_qe.evaluation.results import evaluate
from fairseq_qe.evaluation.significance import RESAMPLES, SEED
from fairseq_qe.evaluation.table import format_results
from fairseq_qe.formats.wmt_layout import data_files
from fairseq_qe.io.lines import EncodingError
from fairseq_qe.io.output import open_outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--pred", required=True, nargs="+", action="extend", metavar="FILE", help="JSON lines, as from score"
    )
    parser.add_argument(
        "--gold", required=True, metavar="PREFIX", help="of any of PREFIX.hter, .da, .tags and .source_tags"
    )
    parser.add_argument("--json", action="store_true", help="print JSON in place of tables")
    parser.add_argument(
        "--resamples",
        type=options.positive_int,
        default=RESAMPLES,
        metavar="N",
        help="of the paired bootstrap (default: %(default)s)",
    )
    parser.add_argument(
        "--seed", type=options.whole_number, default=SEED, metavar="N", help="its seed (default: %(default)s)"
    )
    options.add_out(parser)
    options.add_encoding(parser)
    parser.add_argument("--pred-encoding", metavar="ENCODING", help="of the --pred files, if it differs")


def run(args: argparse.Namespace) -> None:
    if args.pred.count("-") > 1:
        raise InputError("only one input can be standard input")
    with open_outputs([args.out], inputs=[*args.pred, *data_files(args.gold).values()]) as (out,):
        try:
            systems = [read_predictions(path, args.pred_encoding or args.encoding) for path in args.pred]
        except EncodingError as error:
            raise InputError(f"{error}, or with --pred-encoding if the gold files differ") from None
        results = evaluate(systems, read_gold(args.gold, systems, args.encoding), args.resamples, args.seed)
        names = [system.name for system in systems]
        if not args.json:
            print(format_results(names, results), file=out)
            return
        named = [{"pred": name, **result} for name, result in zip(names, results, strict=True)]
        print(json.dumps(named if len(results) > 1 else results[0], indent=2), file=out)
