"""Make HTER and OK/BAD tags from tokenised translations and their post-edits, as WMT does."""

import argparse
import logging

from fairseq_qe.cli import options
from fairseq_qe.labels.post_edits import MAX_WORDS
from fairseq_qe.labels.writer import PostEditFiles, write_labels

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--mt", required=True, metavar="FILE", help=f"translations, of at most {MAX_WORDS} words a line"
    )
    parser.add_argument("--pe", required=True, metavar="FILE", help="their post-edits, line for line")
    parser.add_argument("-o", "--out", required=True, metavar="PREFIX", help="of PREFIX.hter and PREFIX.tags")
    options.add_jobs(parser)
    options.add_encodings(parser, "mt", "pe")
    options.add_guards(parser)


def run(args: argparse.Namespace) -> None:
    encodings = options.read_encodings(args)
    given = PostEditFiles([args.mt, args.pe], [encodings.of("mt"), encodings.of("pe")], args.guards)
    lines = write_labels(given, args.out, args.jobs)
    logger.info(f"wrote {lines:,} {'line' if lines == 1 else 'lines'} to {args.out}.hter and {args.out}.tags")
