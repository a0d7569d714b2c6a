"""The options that name a QE model, and loading it."""

import argparse
from typing import TYPE_CHECKING

import fairseq_qe
from fairseq_qe import builtin
from fairseq_qe.checks.guards import ENOUGH_LINES
from fairseq_qe.checks.language import start_loading_identifier
from fairseq_qe.cli import options
from fairseq_qe.formats.numbers import parse_weights
from fairseq_qe.imports import spare_libraries_collection
from fairseq_qe.outputs import score_names
from fairseq_qe.text.languages import LanguagePair, languages_in

if TYPE_CHECKING:
    from fairseq_qe.scoring.pipeline import Pipeline
    from fairseq_qe.scoring.scorer import Scorer


def add_model(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "-m",
        "--model",
        nargs="+",
        action="extend",
        metavar="FILE",
        help="checkpoints, slim files or ensembles from tune; several are averaged (default: builtin)",
    )
    add("--weights", nargs="+", metavar="W", help="each model's weight in the average (default: equal)")
    add(
        "-l",
        "--langs",
        metavar="SRC-TGT",
        help="language pair, such as en-zh (default: the model's only one)",
    )
    add("--tokenized", action="store_true", help="the whitespace-separated tokens are the words")
    add(
        "--precision",
        choices=["auto", "fp32", "bf16", "fp16", "int8"],
        help="default: auto, which is 16 bits where the hardware has them",
    )
    options.add_device(parser)
    add("-q", "--quiet", action="store_true", help="show no progress bar")
    options.add_segmenters(parser, "the model's")
    options.add_guards(parser)
    add("--any-language", action="store_true", help="do not check which language the text is in")
    parser.set_defaults(glossary=None, config=None)


def add_rules(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--glossary", metavar="FILE", help="terms that must be used, or must not: CSV, TSV, XLSX or TBX")
    add("--config", metavar="FILE", help="TOML that turns rules off, changes severities or silences findings")


def rule_files(args: argparse.Namespace) -> list[str]:
    """The glossary and the config file, as far as they were given."""
    return list(filter(None, [args.glossary, args.config]))


def add_by(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--by",
        choices=score_names(),
        help="the score to go by (default: the first of these that the model has)",
    )


def add_cascade(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cascade", metavar="MODEL", help="this small model decides the clear cases, and --model the rest"
    )


def cascade_options(args: argparse.Namespace) -> argparse.Namespace:
    """The same options, for the small model of ``--cascade``."""
    return argparse.Namespace(**vars(args) | {"model": [args.cascade], "weights": None})


def check_model_options(args: argparse.Namespace) -> None:
    """Refuse now what need not wait for the seconds that loading takes."""
    if args.langs is not None and not (
        args.model and args.langs.count("-") == 1
    ):  # A model may have its own codes.
        LanguagePair.parse(args.langs)
    options.check_tokenized(args)


def load_pipeline(args: argparse.Namespace, lines: int | None, rules: bool) -> "Pipeline":
    """The pipeline for the pair that ``-l`` names, on the models of :func:`load_scorer`."""
    return load_scorer(args, lines, rules).pipeline(args.langs, args.tokenized)


def load_scorer(args: argparse.Namespace, lines: int | None, rules: bool) -> "Scorer":
    """Load the models for an input of so many lines. ``rules`` says that the command will run them."""
    may_identify = rules or (args.guards and (lines is None or lines >= ENOUGH_LINES))
    if may_identify and not args.any_language:
        start_loading_identifier()
    names = args.model or [builtin.NAME]
    # A bilingual file or a request may state other languages. Otherwise only one model need be loaded.
    has_one_pair = args.command not in ("check", "serve") and not getattr(args, "input", None)
    is_all_tibetan = has_one_pair and builtin.leaves_to_tibetan(names, languages_in(args.langs))
    scorer = fairseq_qe.load(
        [builtin.TIBETAN] if is_all_tibetan else names,
        weights=args.weights and parse_weights(" ".join(args.weights)),
        device=args.device,
        precision=args.precision,
        src_segmenter=args.src_segmenter,
        mt_segmenter=args.mt_segmenter,
        guards=args.guards,
        any_language=args.any_language,
        glossary=args.glossary,
        config=args.config,
    )
    spare_libraries_collection()
    return scorer
