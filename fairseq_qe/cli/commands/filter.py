"""Keep the best share of a parallel corpus, or its lines past a threshold, in their order.

--src and --mt give PREFIX.SRC and PREFIX.TGT. --input gives one file, with all of its columns.
"""

import argparse
import logging

from tqdm import tqdm

from fairseq_qe.cli import models, options
from fairseq_qe.cli.pairs import Pairs, add_pairs
from fairseq_qe.errors import InputError
from fairseq_qe.io.output import open_outputs
from fairseq_qe.labels.writer import prefixed
from fairseq_qe.scoring.selection import best_share, past_threshold

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_pairs(parser)
    rule = parser.add_mutually_exclusive_group(required=True)
    rule.add_argument("--keep", type=options.share, metavar="SHARE", help="such as 0.8 or 80%%")
    rule.add_argument("--threshold", type=options.number, metavar="X", help="the highest hter, or lowest da")
    models.add_model(parser)
    models.add_by(parser)
    parser.add_argument("-o", "--out", required=True, metavar="PREFIX", help="of the kept lines")
    parser.add_argument("--rejected", metavar="PREFIX", help="save the other lines too")


def run(args: argparse.Namespace) -> None:
    models.check_model_options(args)
    if args.keep is not None and (args.num_shards or 1) > 1:
        raise InputError("--keep needs every line's score, and a shard has only its own; give a --threshold")
    pairs = Pairs(args)
    scorer = models.load_model(args)
    by, langs = scorer.ensemble.score_name(args.by), scorer.reading(args.langs, args.tokenized).pair
    if by == "hter" and not 0 <= (args.threshold or 0) <= 1:
        raise InputError(f"--threshold {args.threshold:g}: hter runs from 0 to 1")
    sides = langs if langs.source != langs.target else ("src", "mt")
    targets = [args.out, *[args.rejected] * bool(args.rejected)]
    paths = [path for name in targets for path in ([name] if pairs.table else prefixed(name, sides))]
    with open_outputs(paths, inputs=[*pairs.files, *scorer.ensemble.files]) as files:
        estimates = scorer.score_rows(pairs, args.langs, args.tokenized, [by], pairs.names, pairs.lines)
        bar = tqdm(estimates, total=pairs.total, unit=" lines", disable=args.quiet or None)
        scored = ((getattr(estimate, by), row[2:] or row) for row, estimate in bar)
        if pairs.table and pairs.table.header and not args.shard_id:
            for file in files:
                file.write(pairs.table.header + "\n")
        judged = (
            past_threshold(scored, by, args.threshold)
            if args.keep is None
            else best_share(scored, by, args.keep)
        )
        kept = total = 0
        for keep, raw in judged:
            kept, total = kept + keep, total + 1
            for file, text in zip(files if keep else files[len(raw) :], raw, strict=False):
                file.write(text + "\n")
    logger.info(f"kept {kept:,} of {total:,} lines by {by}")
