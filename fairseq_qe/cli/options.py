"""Options that several subcommands share."""

import argparse
import os
import sys

from fairseq_qe.checks.guards import NO_GUARDS_HELP
from fairseq_qe.errors import InputError
from fairseq_qe.formats.numbers import parse_number
from fairseq_qe.io.encodings import Encodings
from fairseq_qe.io.shards import Shard
from fairseq_qe.io.workers import usable_cores
from fairseq_qe.text.languages import LanguagePair
from fairseq_qe.text.segmenters import SEGMENTER_NAMES, Segmenter, choose_segmenters

_ROLES = {
    "src": "sources",
    "mt": "translations",
    "pe": "post-edits",
    "ref": "references",
    "pred": "predictions",
}


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def positive_number(text: str) -> float:
    if number(text) <= 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0")
    return number(text)


def number(text: str) -> float:
    try:
        return parse_number(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def share(text: str) -> float:
    value = number(text[:-1]) / 100 if text.endswith("%") else number(text)
    if not 0 <= value <= 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a share from 0 to 1, such as 0.05 or 5%")
    return value


def add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device", default="auto", help="cpu, cuda or cuda:N (default: a GPU if there is one)"
    )


def add_jobs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--jobs", type=positive_int, default=usable_cores(), metavar="N", help="default: all cores"
    )


def add_shards(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--num-shards", type=positive_int, metavar="N", help="divide the input into this many stretches")
    add("--shard-id", type=whole_number, metavar="I", help="and work on this one, counted from 0")


def read_shard(args: argparse.Namespace) -> Shard:
    count, number = args.num_shards or 1, args.shard_id
    if number is None and count > 1:
        raise InputError(
            f"--num-shards {count}: name this run's shard with --shard-id, from 0 to {count - 1}"
        )
    if number and number >= count:
        known = f"shards are counted from 0 to {count - 1}" if args.num_shards else "give --num-shards too"
        raise InputError(f"--shard-id {number}: {known}")
    return Shard(number or 0, count)


def check_tokenized(args: argparse.Namespace) -> None:
    if args.tokenized and (args.src_segmenter or args.mt_segmenter):
        raise InputError("--tokenized text is not cut again: leave out the segmenter")


def read_segmenters(args: argparse.Namespace, langs: LanguagePair) -> list[Segmenter]:
    check_tokenized(args)
    return choose_segmenters(langs, (args.src_segmenter, args.mt_segmenter), args.tokenized)


def add_spelling(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--lowercase", action="store_true")
    parser.add_argument("--simplified", action="store_true", help="turn traditional Chinese into simplified")


def add_encodings(parser: argparse.ArgumentParser, *roles: str) -> None:
    """Add ``--encoding``, and ``--ROLE-encoding`` for each kind of input that may have another."""
    parser.add_argument("--encoding", default="utf-8", help="of the input files (default: utf-8)")
    for role in roles:
        parser.add_argument(
            f"--{role}-encoding", metavar="ENCODING", help=f"of the {_ROLES[role]}, if it differs"
        )


def read_encodings(args: argparse.Namespace) -> Encodings:
    given = {role: getattr(args, f"{role}_encoding") for role in _ROLES if hasattr(args, f"{role}_encoding")}
    return Encodings(args.encoding, given)


def add_guards(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-guards", dest="guards", action="store_false", help=NO_GUARDS_HELP)


def add_out(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--out", default="-", metavar="FILE", help="default: standard output")


def wants_colour(out: str) -> bool:
    return out == "-" and sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def add_segmenters(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument("--src-segmenter", metavar="NAME", help=f"{SEGMENTER_NAMES} (default: {default})")
    parser.add_argument("--mt-segmenter", metavar="NAME", help="the same for the target language")
