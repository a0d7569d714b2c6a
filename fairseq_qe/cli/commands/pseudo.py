"""Make QE data, with HTER and tags, by putting errors into post-edits, references or translations."""

import argparse
import logging

from fairseq_qe.cli import options
from fairseq_qe.errors import InputError
from fairseq_qe.pseudo.pipeline import PseudoOptions, write_pseudo
from fairseq_qe.pseudo.profile import profile_table
from fairseq_qe.pseudo.severe import SEVERE_ERRORS
from fairseq_qe.text.languages import LanguagePair

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-l", "--langs", required=True, metavar="SRC-TGT", help="language pair, such as en-zh")
    add("--src", required=True, metavar="FILE", help="the sources")
    add("--pe", "--ref", required=True, metavar="FILE", help="their post-edits, or any correct translations")
    add("--mt", metavar="FILE", help="machine translations to start from (default: start from --pe)")
    add("--like", metavar="PREFIX", help="the real set to imitate: PREFIX.mt and PREFIX.pe, tokenised")
    add("-o", "--out", required=True, metavar="PREFIX", help="of PREFIX.src, .mt, .pe, .hter and .tags")
    add(
        "--generator",
        default="FacebookAI/xlm-roberta-base",
        metavar="NAME",
        help="a masked language model: a Hugging Face name or folder, or a checkpoint of "
        "electra_pretraining (default: %(default)s)",
    )
    add(
        "--mode",
        choices=("imitate", "argmax"),
        default="imitate",
        help="match the errors of --like, or take the likeliest token everywhere (default: imitate)",
    )
    add("--temperature", type=options.positive_number, default=1.0, metavar="T", help="default: 1")
    add("--gross", type=options.share, default=0.0, metavar="SHARE", help="of lines with a gross error")
    add("--gross-kinds", nargs="+", choices=SEVERE_ERRORS, default=list(SEVERE_ERRORS), help="default: all")
    add("--copies", type=options.positive_int, default=1, metavar="N", help="lines to make of each line")
    add("--seed", type=options.whole_number, default=1, metavar="N", help="default: 1")
    options.add_jobs(parser)
    add("--tokenized", action="store_true", help="the whitespace-separated tokens are the words")
    options.add_segmenters(parser, "by language")
    options.add_shards(parser)
    options.add_device(parser)
    options.add_encodings(parser, "src", "pe", "mt")
    options.add_guards(parser)


def run(args: argparse.Namespace) -> None:
    if args.mode == "imitate" and not args.like:
        raise InputError("name the real set to imitate with --like PREFIX, or give --mode argmax")
    langs = LanguagePair.parse(args.langs)
    settings = PseudoOptions(
        langs=langs,
        files=[args.src, args.pe, *([args.mt] if args.mt else [])],
        segmenters=options.read_segmenters(args, langs),
        encodings=options.read_encodings(args),
        guards=args.guards,
        generator=args.generator,
        device=args.device,
        like=args.like,
        argmax=args.mode == "argmax",
        temperature=args.temperature,
        severe_share=args.gross,
        severe_kinds=args.gross_kinds,
        copies=args.copies,
        seed=args.seed,
        jobs=args.jobs,
        shard=options.read_shard(args),
    )
    print(profile_table(write_pseudo(settings, args.out)))
    logger.info(f"wrote {args.out}.src, .mt, .pe, .hter and .tags")
