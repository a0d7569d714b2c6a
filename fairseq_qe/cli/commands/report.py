"""Turn the output of score into one self-contained HTML page, with the worst lines first."""

import argparse
import os

from fairseq_qe.cli import options
from fairseq_qe.errors import InputError
from fairseq_qe.formats.wmt_layout import data_files
from fairseq_qe.io.lines import check_standard_input
from fairseq_qe.io.output import open_outputs
from fairseq_qe.outputs import SIDES
from fairseq_qe.report.content import report_content
from fairseq_qe.report.page import report_page


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--pred", default="-", metavar="FILE", help="JSON lines from score (default: standard input)")
    add("--gold", metavar="PREFIX", help="labels, as for evaluate: adds the metrics and a scatter plot")
    add("--src", metavar="FILE", help="the sources, if the model does not tag them")
    add("--mt", metavar="FILE", help="the same for the translations")
    add("--title", metavar="TEXT", help="default: the file's name")
    options.add_out(parser)
    options.add_encodings(parser, "pred", "src", "mt")


def run(args: argparse.Namespace) -> None:
    texts: dict[str, str] = {side: path for side in SIDES if (path := getattr(args, side))}
    check_standard_input([args.pred, *texts.values()])
    gold = data_files(args.gold) if args.gold else {}
    title = args.title or ("Translation quality" if args.pred == "-" else os.path.basename(args.pred))
    with open_outputs([args.out], inputs=[args.pred, *texts.values(), *gold.values()]) as (out,):
        if out.isatty():
            raise InputError("name the page with --out, such as --out report.html")
        content = report_content(args.pred, texts, args.gold, options.read_encodings(args))
        out.write(report_page(title, content))
