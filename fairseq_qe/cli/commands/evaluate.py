"""Compare the output of score with gold labels, by WMT's metrics. Later files are compared with the first."""

import argparse
import json

from fairseq_qe.cli import options
from fairseq_qe.evaluation.gold import read_gold
from fairseq_qe.evaluation.predictions import read_predictions
from fairseq_qe.evaluation.results import evaluate
from fairseq_qe.evaluation.significance import RESAMPLES, SEED
from fairseq_qe.evaluation.table import format_results
from fairseq_qe.formats.wmt_layout import data_files
from fairseq_qe.io.lines import check_standard_input
from fairseq_qe.io.output import open_outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--pred", required=True, nargs="+", action="extend", metavar="FILE", help="JSON lines, as from score"
    )
    parser.add_argument(
        "--gold", required=True, metavar="PREFIX", help="of PREFIX.hter, .tags, .mqm, .errors or other labels"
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
    options.add_encodings(parser, "pred", "src", "mt")


def run(args: argparse.Namespace) -> None:
    check_standard_input(args.pred)
    encodings = options.read_encodings(args)
    with open_outputs([args.out], inputs=[*args.pred, *data_files(args.gold).values()]) as (out,):
        systems = list(map(read_predictions, args.pred, encodings.of_each("pred", len(args.pred))))
        results = evaluate(systems, read_gold(args.gold, systems, encodings), args.resamples, args.seed)
        names = [system.name for system in systems]
        if not args.json:
            print(format_results(names, results), file=out)
            return
        named = [{"pred": name, **result} for name, result in zip(names, results, strict=True)]
        print(json.dumps(named if len(results) > 1 else results[0], indent=2), file=out)
