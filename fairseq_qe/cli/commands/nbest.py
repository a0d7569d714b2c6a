"""Label a translation model's n-best lists against their references, as data to train its reranker on.

Decode text that the translation model was not trained on. Train with --group-by-source.
"""

import argparse
import logging

from tqdm import tqdm

from fairseq_qe.checks.guards import Guards
from fairseq_qe.cli import candidates, options
from fairseq_qe.errors import InputError
from fairseq_qe.io.output import open_outputs, write_row
from fairseq_qe.io.workers import Workers
from fairseq_qe.labels.nbest import ERRORS, Labeller
from fairseq_qe.labels.post_edits import MAX_WORDS
from fairseq_qe.labels.writer import new_data_set
from fairseq_qe.text.languages import LanguagePair

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-l", "--langs", required=True, metavar="SRC-TGT", help="language pair, such as en-zh")
    candidates.add_candidates(parser, "their references; a candidate is labelled against the nearest")
    add("-o", "--out", required=True, metavar="PREFIX", help="of PREFIX.src, .mt, .pe, .hter and .tags")
    add(
        "--copies",
        type=options.share,
        default=0.05,
        metavar="SHARE",
        help="of sources that get themselves as a candidate (default: %(default)s)",
    )
    add("--error", choices=list(ERRORS), default="ter", help="PREFIX.hter holds TER (default), or 1 - chrF")
    add("--tokenized", action="store_true", help="the whitespace-separated tokens are the words")
    options.add_segmenters(parser, "by language")
    options.add_jobs(parser)
    options.add_guards(parser)


def run(args: argparse.Namespace) -> None:
    langs = LanguagePair.parse(args.langs)
    if not args.ref:
        raise InputError("give the references to label against, as --ref")
    labeller = Labeller(options.read_segmenters(args, langs), args.error)
    given = candidates.read_candidates(args)
    groups = given.checked(Guards(langs, given.names, args.tokenized, enabled=args.guards))
    lines = sources = skipped = 0
    with open_outputs(new_data_set(args.out), inputs=given.files) as files, Workers(args.jobs) as workers:
        labelled = labeller.label(groups, args.copies, workers)
        for rows in tqdm(labelled, total=given.total, unit=" lines", disable=None, leave=False):
            for row in rows:
                write_row(files, row)
            lines += len(rows)
            if rows:
                sources += 1
            else:
                skipped += 1
    left_out = f"; left out {skipped:,} that are empty or over {MAX_WORDS} words" if skipped else ""
    logger.info(f"wrote {lines:,} candidates of {sources:,} sources to {args.out}.*{left_out}")
