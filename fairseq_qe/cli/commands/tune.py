"""Fit an ensemble's weights and thresholds to gold labels, or its reranking mix to references.

The file that results is a --model.
"""

import argparse
from dataclasses import replace
from typing import TYPE_CHECKING

from tqdm import tqdm

from fairseq_qe.checkpoints.mix import FORWARD, REVERSE
from fairseq_qe.cli import candidates, models, options
from fairseq_qe.errors import InputError
from fairseq_qe.evaluation.translation import METRICS, Metric
from fairseq_qe.formats.wmt_layout import labelled_files, read_labelled, text_files
from fairseq_qe.io.compression import is_compressed
from fairseq_qe.io.lines import count_aligned, read_aligned
from fairseq_qe.io.output import open_outputs
from fairseq_qe.scoring.rerank.features import FEATURES, LOG_PROBS

if TYPE_CHECKING:
    from fairseq_qe.scoring.ensemble import Ensemble
    from fairseq_qe.scoring.pipeline import Pipeline


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    models.add_model(parser)
    add("-o", "--out", required=True, metavar="FILE", help="the ensemble, as JSON")
    add("--gold", metavar="PREFIX", help="a data set in WMT's layout: fit the weights and thresholds")
    candidates.add_candidates(parser, "their references: fit the reranking mix")
    add("--metric", choices=list(METRICS), default="bleu", help="what the mix is fitted to (default: bleu)")
    add("--features", nargs="+", choices=list(FEATURES), help="what it may use (default: all that it has)")
    add("--predictor", metavar="FILE", help="a checkpoint of qe_predictor, for the features l2r and r2l")
    add("--reverse-predictor", metavar="FILE", help="one that translates back, for the feature reverse")
    models.add_by(parser)
    candidates.add_bleu_tokenizer(parser)


def run(args: argparse.Namespace) -> None:
    models.check_model_options(args)
    if not (args.gold or args.ref) or bool(args.ref) != bool(args.candidates or args.log or args.src):
        raise InputError(
            "give --gold to fit weights and thresholds, or candidates with --ref to fit a reranking mix"
        )
    roles = {FORWARD: args.predictor, REVERSE: args.reverse_predictor}
    predictors = {role: path for role, path in roles.items() if path}
    if predictors and not args.ref:
        raise InputError("a predictor serves the reranking mix, so give candidates with --ref")
    if args.out == "-" or is_compressed(args.out):
        raise InputError(f"--out {args.out}: name a plain file, such as ensemble.json")
    labels = list(labelled_files(args.gold).values()) if args.gold else []
    encodings = options.read_encodings(args)
    total = count_aligned(text_files(args.gold), encodings.of_sides()) if args.gold else None
    given = candidates.read_candidates(args) if args.ref else None
    pipeline = models.load_pipeline(args, total, rules=bool(given))
    pipeline.ensemble = pipeline.ensemble.with_predictors(predictors)
    inputs = [*labels, *(given.files if given else []), *pipeline.ensemble.files]
    with open_outputs([args.out], inputs) as (out,):
        if args.gold:
            pipeline.ensemble = _with_tuned_weights(args, pipeline, total)
        if given:
            pipeline.ensemble = _with_tuned_mix(args, pipeline, given)
        out.write(pipeline.ensemble.to_file(pipeline.pair).to_json(args.out))


def _with_tuned_weights(args: argparse.Namespace, pipeline: "Pipeline", total: int | None) -> "Ensemble":
    from fairseq_qe.scoring.tuning.weights import tune_weights

    texts, encodings = text_files(args.gold), options.read_encodings(args)
    guards = replace(pipeline.guards(texts), tokenized=True, remedy="cut it with fairseq-qe segment")
    guards.checked(read_aligned(texts, encodings.of_sides()))
    lines = tqdm(read_labelled(args.gold, encodings), total=total, unit=" lines", disable=args.quiet or None)
    return tune_weights(pipeline.ensemble, pipeline.pair, lines, args.gold)


def _with_tuned_mix(
    args: argparse.Namespace, pipeline: "Pipeline", given: candidates.CandidateFiles
) -> "Ensemble":
    from fairseq_qe.scoring.rerank.predictors import PredictorFeatures, log_probs_of
    from fairseq_qe.scoring.rerank.reranker import Reranker
    from fairseq_qe.scoring.tuning.mix import tune_mix

    pipeline.ensemble = replace(pipeline.ensemble, mix=None)
    reranker = Reranker(pipeline, args.by)
    metric = Metric(args.metric, pipeline.pair.target, args.bleu_tokenizer)
    features = args.features or [
        *(name for name in FEATURES if name not in LOG_PROBS),
        *log_probs_of(pipeline),
    ]
    groups = PredictorFeatures(pipeline, features).add_to(given.checked(pipeline.guards(given.names)))
    rankings = reranker.rank(groups)
    shown = tqdm(rankings, total=given.total, unit=" lines", disable=args.quiet or None)
    return replace(pipeline.ensemble, mix=tune_mix(shown, reranker.mix.by, metric, features))
