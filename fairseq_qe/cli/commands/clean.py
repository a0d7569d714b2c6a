"""Normalise and filter raw parallel text, and keep the validation and test sets out of the training set.

It writes FOLDER/train.LANG, valid.LANG and test.LANG, and prints how many pairs each rule dropped.
"""

import argparse
import os

from fairseq_qe.cli import options
from fairseq_qe.cli.deliveries import add_delivery_options, read_delivery_options
from fairseq_qe.corpus.cleaning import OUTCOMES, Cleaner
from fairseq_qe.corpus.corpus_files import CorpusReader
from fairseq_qe.corpus.filters import PairFilter
from fairseq_qe.errors import InputError
from fairseq_qe.formats.deliveries.delivery import Delivery
from fairseq_qe.io.output import new_folder
from fairseq_qe.text.languages import LanguagePair
from fairseq_qe.text.normalisation import normaliser

_SETS = ("valid", "test")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, count = parser.add_argument, options.positive_int
    add(
        "-l", "--langs", metavar="SRC-TGT", help="language pair, such as bo-zh (default: the files' only one)"
    )
    add(
        "--train",
        required=True,
        nargs="+",
        metavar="PREFIX",
        help="PREFIX.SRC and PREFIX.TGT, or a bilingual file",
    )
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
    add_delivery_options(parser)
    options.add_encodings(parser, "src", "mt")
    options.add_guards(parser)


def _choose_pair(args: argparse.Namespace) -> LanguagePair:
    """The pair that was given, or else the only one that the training files state."""
    if args.langs is not None:
        return LanguagePair.parse(args.langs)
    deliveries = [Delivery(path, read_delivery_options(args)) for path in args.train if os.path.isfile(path)]
    pairs = {segment.langs for delivery in deliveries for segment in delivery if segment.langs}
    if len(pairs) != 1:
        stated = (
            f": the files have {', '.join(sorted(map(str, pairs)))[:200]}" if pairs else ", such as -l bo-zh"
        )
        raise InputError(f"name the language pair with -l{stated}")
    return pairs.pop()


def run(args: argparse.Namespace) -> None:
    langs = _choose_pair(args)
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
        CorpusReader(langs, options.read_encodings(args), read_delivery_options(args)),
        args.guards,
    )
    given = {name: prefixes for name in _SETS if (prefixes := getattr(args, name))}
    drawn = {name: size for name in ("train", *_SETS) if (size := getattr(args, f"{name}_size"))}
    with new_folder(args.out) as folder:
        cleaner.write(folder, args.train, given, drawn, args.seed)
    if cleaner.reader.skipped:
        print(f"{'in other pairs':20}{cleaner.reader.skipped:12,}")
    titles = {"read": "read"} | {rule: f"dropped: {rule}" for rule in OUTCOMES}
    if not args.train_size:
        del titles["surplus"]
    titles |= {name: f"wrote: {name}" for name in ("train", *_SETS) if name in ("train", *given, *drawn)}
    for key, title in titles.items():
        print(f"{title:20}{cleaner.counts[key]:12,}")
