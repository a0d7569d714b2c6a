"""Normalise and filter raw parallel text, and keep the validation and test sets out of the training set.

It writes FOLDER/train.LANG, valid.LANG and test.LANG, and prints how many pairs each rule dropped.
"""

import argparse

from fairseq_qe.cli import options
from fairseq_qe.corpus.cleaning import OUTCOMES, Cleaner
from fairseq_qe.corpus.filters import PairFilter
from fairseq_qe.errors import InputError
from fairseq_qe.io.output import new_folder
from fairseq_qe.text.languages import LanguagePair
from fairseq_qe.text.normalisation import normaliser

_SETS = ("valid", "test")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, count = parser.add_argument, options.positive_int
    add("-l", "--langs", required=True, metavar="SRC-TGT", help="language pair, such as bo-zh")
    add("--train", required=True, nargs="+", metavar="PREFIX", help="reads PREFIX.SRC and PREFIX.TGT")
    add("--train-size", type=count, metavar="N", help="keep a random sample of the good training pairs")
    for name in _SETS:
        either = parser.add_mutually_exclusive_group()
        either.add_argument(f"--{name}", nargs="+", metavar="PREFIX", help="normalised, and never filtered")
        either.add_argument(
            f"--{name}-size", type=count, metavar="N", help="or draw it from the training pairs"
        )
    add("-o", "--out", required=True, metavar="FOLDER", help="a new folder")
    options.add_spelling(parser)
    add(
        "--max-length",
        type=count,
        default=256,
        metavar="N",
        help="in words, characters or syllables (default: 256)",
    )
    add(
        "--max-ratio",
        type=options.positive_number,
        default=3.0,
        metavar="R",
        help="of the two lengths (default: 3)",
    )
    add("--any-language", action="store_true", help="keep lines in another script or language")
    add("--seed", type=options.whole_number, default=1, metavar="N", help="of the draw (default: 1)")
    options.add_encodings(parser, "src", "mt")
    options.add_guards(parser)


def run(args: argparse.Namespace) -> None:
    langs = LanguagePair.parse(args.langs)
    if langs.source == langs.target:
        raise InputError(f"-l {langs}: the two sides need different codes, as they name the files")
    if args.max_ratio < 1:
        raise InputError(
            f"--max-ratio {args.max_ratio:g}: it is the longer side over the shorter, so at least 1"
        )
    if args.simplified and "zh" not in langs.base():
        raise InputError(f"--simplified is for Chinese, and the pair is {langs}")
    cleaner = Cleaner(
        PairFilter(langs, args.max_length, args.max_ratio, not args.any_language),
        [normaliser(language, args.lowercase, args.simplified) for language in langs],
        options.read_encodings(args),
        args.guards,
    )
    given = {name: prefixes for name in _SETS if (prefixes := getattr(args, name))}
    drawn = {name: size for name in ("train", *_SETS) if (size := getattr(args, f"{name}_size"))}
    with new_folder(args.out) as folder:
        cleaner.write(folder, args.train, given, drawn, args.seed)
    titles = {"read": "read"} | {rule: f"dropped: {rule}" for rule in OUTCOMES}
    if not args.train_size:
        del titles["surplus"]
    titles |= {name: f"wrote: {name}" for name in ("train", *_SETS) if name in ("train", *given, *drawn)}
    for key, title in titles.items():
        print(f"{title:20}{cleaner.counts[key]:12,}")
