"""Score translations without a reference: one JSON line for each, in input order."""

import argparse

from tqdm import tqdm

import fairseq_qe
from fairseq_qe.cli import options
from fairseq_qe.inference.wmt_files import wmt_columns
from fairseq_qe.text.languages import LanguagePair
from fairseq_qe.text.lines import count_aligned, display_name, read_aligned
from fairseq_qe.text.output import open_outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "-m",
        "--model",
        nargs="+",
        action="extend",
        required=True,
        metavar="FILE",
        help="several are averaged",
    )
    add("-l", "--langs", metavar="SRC-TGT", help="language pair, such as en-zh (default: the model's)")
    add("--src", required=True, metavar="FILE", help="sources, one a line")
    add("--mt", required=True, metavar="FILE", help="their translations")
    add("--tokenized", action="store_true", help="the whitespace-separated tokens are the words")
    add("--outputs", metavar="NAMES", help="some of hter,da,mt,gaps,src (default: all that the model has)")
    options.add_out(parser)
    add("--wmt", metavar="PREFIX", help="also write WMT's plain files: PREFIX.hter, PREFIX.tags and so on")
    add("--precision", choices=["fp32", "bf16", "fp16"], default="fp32", help="default: %(default)s")
    options.add_device(parser)
    add("-q", "--quiet", action="store_true", help="show no progress bar")
    options.add_segmenters(parser, "the model's")
    options.add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    if args.langs is not None:
        LanguagePair.parse(args.langs)
    options.check_tokenized(args)
    paths = [args.src, args.mt]
    total = count_aligned(paths, args.encoding)
    scorer = fairseq_qe.load(
        args.model,
        device=args.device,
        precision=args.precision,
        src_segmenter=args.src_segmenter,
        mt_segmenter=args.mt_segmenter,
    )
    outputs = scorer.choose_outputs(args.outputs and args.outputs.replace(",", " ").split())
    columns = wmt_columns(outputs) if args.wmt else {}
    names = [args.out, *(f"{args.wmt}.{suffix}" for suffix in columns)]
    with open_outputs(names, inputs=[*paths, *args.model]) as (out, *files):
        rows = read_aligned(paths, args.encoding)
        estimates = scorer.score_rows(
            rows, args.langs, args.tokenized, outputs, list(map(display_name, paths))
        )
        for estimate in tqdm(estimates, total=total, unit=" lines", disable=args.quiet or None):
            out.write(estimate.to_json() + "\n")
            for file, column in zip(files, columns.values(), strict=True):
                file.write(column(estimate) + "\n")
