"""Fit an ensemble's weights and thresholds to gold labels, or its reranking mix to references.

The file that results is a --model.
"""

import argparse
import logging
from dataclasses import replace
from typing import TYPE_CHECKING

from tqdm import tqdm

from fairseq_qe.cli import candidates, models
from fairseq_qe.errors import InputError
from fairseq_qe.evaluation.translation import METRICS, Metric
from fairseq_qe.formats.wmt_layout import labelled_files, read_labelled, text_files
from fairseq_qe.io.lines import count_aligned, read_aligned
from fairseq_qe.io.output import open_outputs
from fairseq_qe.scoring.rerank.features import FEATURES

if TYPE_CHECKING:
    from fairseq_qe.scoring.ensemble import Ensemble
    from fairseq_qe.scoring.scorer import Scorer

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    models.add_model(parser)
    add("-o", "--out", required=True, metavar="FILE", help="the ensemble, as JSON")
    add("--gold", metavar="PREFIX", help="a data set in WMT's layout: fit the weights and thresholds")
    candidates.add_candidates(parser, "their references: fit the reranking mix")
    add("--metric", choices=list(METRICS), default="bleu", help="what the mix is fitted to (default: bleu)")
    add("--features", nargs="+", choices=FEATURES, default=FEATURES, help="what it may use (default: all)")
    models.add_by(parser)
    candidates.add_bleu_tokenizer(parser)


def run(args: argparse.Namespace) -> None:
    models.check_model_options(args)
    if not (args.gold or args.ref) or bool(args.ref) != bool(args.candidates or args.log or args.src):
        raise InputError(
            "give --gold to fit weights and thresholds, or candidates with --ref to fit a reranking mix"
        )
    if args.out == "-" or args.out.endswith(".gz"):
        raise InputError(f"--out {args.out}: name a plain file, such as ensemble.json")
    labels = list(labelled_files(args.gold).values()) if args.gold else []
    total = count_aligned(text_files(args.gold), args.encoding) if args.gold else None
    given = candidates.read_candidates(args) if args.ref else None
    scorer = models.load_model(args)
    with open_outputs(
        [args.out], inputs=[*labels, *(given.files if given else []), *scorer.ensemble.files]
    ) as (out,):
        scorer.ensemble = _weights(args, scorer, total) if args.gold else replace(scorer.ensemble, mix=None)
        if given:
            scorer.ensemble = _mix(args, scorer, given)
        out.write(scorer.ensemble.to_file(scorer.reading(args.langs, True).pair).to_json(args.out))


def _weights(args: argparse.Namespace, scorer: "Scorer", total: int | None) -> "Ensemble":
    from fairseq_qe.scoring.tune_weights import tune_weights

    texts = text_files(args.gold)
    reading = scorer.reading(args.langs, True)
    reading.checked(read_aligned(texts, args.encoding), texts, "cut it with fairseq-qe segment")
    lines = tqdm(
        read_labelled(args.gold, args.encoding), total=total, unit=" lines", disable=args.quiet or None
    )
    return tune_weights(scorer.ensemble, reading.pair, lines, args.gold)


def _mix(args: argparse.Namespace, scorer: "Scorer", given: candidates.Input) -> "Ensemble":
    from fairseq_qe.scoring.rerank.tune_mix import tune_mix

    reranker = scorer.reranker(args.langs, args.tokenized, args.by)
    metric = Metric(args.metric, reranker.reading.pair.target, args.bleu_tokenizer)
    rankings = reranker.rank(reranker.checked(given.groups, given.names))
    shown = tqdm(rankings, total=given.total, unit=" lines", disable=args.quiet or None)
    mix = tune_mix(shown, reranker.mix.by, metric, args.features)
    logger.info(", ".join(f"{name} {getattr(mix, name):.4g}" for name in FEATURES))
    return replace(scorer.ensemble, mix=mix)
