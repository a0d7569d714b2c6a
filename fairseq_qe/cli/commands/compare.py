"""Rank MT systems by their mean QE score on one source, or by BLEU and chrF, with a paired bootstrap."""

import argparse
import json
import logging
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from tqdm import tqdm

from fairseq_qe.checks.guards import Guards
from fairseq_qe.checks.rules import LANGUAGE
from fairseq_qe.cli import candidates, models, options
from fairseq_qe.errors import InputError
from fairseq_qe.evaluation.metrics import Array
from fairseq_qe.evaluation.systems import compare_systems
from fairseq_qe.evaluation.table import format_systems
from fairseq_qe.evaluation.translation import METRICS, Metric
from fairseq_qe.formats.candidates import Candidates
from fairseq_qe.io.output import open_outputs
from fairseq_qe.outputs import OUTPUTS
from fairseq_qe.text.languages import LanguagePair

if TYPE_CHECKING:
    from fairseq_qe.scoring.pipeline import Pipeline

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    files: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "FILE"}
    add(
        "--mt",
        required=True,
        **files,
        help="each system's translations; the others are tested against the first",
    )
    add("--src", metavar="FILE", help="their sources, to rank by a QE model")
    add("--ref", default=[], **files, help="references, to rank by BLEU and chrF")
    models.add_model(parser)
    models.add_by(parser)
    candidates.add_bleu_tokenizer(parser)
    add("--json", action="store_true", help="print JSON in place of tables")
    options.add_out(parser)
    options.add_encodings(parser, "src", "mt", "ref")


def run(args: argparse.Namespace) -> None:
    models.check_model_options(args)
    if not args.src and (args.model or not args.ref or not args.langs):
        raise InputError("give --src to rank by a QE model, or --ref and -l alone to rank by BLEU and chrF")
    given = candidates.read_systems(args.src, args.mt, args.ref, options.read_encodings(args))
    pipeline = models.load_pipeline(args, given.total, rules=True) if args.src else None
    pair = pipeline.pair if pipeline else LanguagePair.parse(args.langs)
    metrics = {METRICS[name]: Metric(name, pair.target, args.bleu_tokenizer) for name in METRICS if args.ref}
    with open_outputs([args.out], [*given.files, *(pipeline.ensemble.files if pipeline else [])]) as (out,):
        by = pipeline.ensemble.score_name(args.by) if pipeline else ""
        if pipeline:
            scored = _qe_scores(pipeline, given, by)
        else:
            guards = Guards(pair, given.names, enabled=args.guards, any_language=True)
            scored = ((group, []) for group in given.checked(guards))
        bar = tqdm(scored, total=given.total, unit=" lines", disable=args.quiet or None, leave=False)
        qe_table, tables = _statistics(bar, metrics, given.systems)
        results = {by: compare_systems(qe_table, _mean, not OUTPUTS[by].higher_is_better)} if pipeline else {}
        results |= {name: compare_systems(tables[name], metric.score) for name, metric in metrics.items()}
        if args.json:
            named = [
                {"mt": name} | {key.lower(): results[key][i] for key in results}
                for i, name in enumerate(given.systems)
            ]
            print(json.dumps(named, indent=2), file=out)
        else:
            signatures = (f"\n{name}: {metric.signature}" for name, metric in metrics.items())
            print(format_systems(given.systems, results), *signatures, sep="", file=out)


def _qe_scores(
    pipeline: "Pipeline", given: candidates.CandidateFiles, by: str
) -> Iterator[tuple[Candidates, list[float]]]:
    """Yield each source's translations and their scores.

    One in another language scores as an empty one does.
    """
    from fairseq_qe.scoring.rerank.reranker import estimate_candidates

    worst, in_other_language = pipeline.ensemble.worst_score(by), Counter[str]()
    groups = given.checked(pipeline.guards(given.names))
    for group, estimates in estimate_candidates(pipeline, groups, by, detokenize=False):
        scores = [estimate.scores[by] for estimate in estimates]
        for index, estimate in enumerate(estimates):
            if estimate.has_finding(LANGUAGE):
                scores[index] = min(scores[index], worst, key=OUTPUTS[by].goodness)
                in_other_language[given.systems[index]] += 1
        yield group, scores
    for name, lines in in_other_language.items():
        logger.info(f"{name}: lines in another language count as the worst, and it has {lines:,}")


def _statistics(
    scored: Iterable[tuple[Candidates, list[float]]], metrics: Mapping[str, Metric], systems: list[str]
) -> tuple[Array, dict[str, Array]]:
    """The (lines, systems, counts) table of the QE scores, and that of each metric."""
    qe_values, values, lines = array("f"), {name: array("f") for name in metrics}, 0
    for group, scores in scored:
        qe_values.extend(value for score in scores for value in (score, 1))
        for name, metric in metrics.items():
            values[name].extend(metric.statistics(group.texts, group.references).flat)
        lines += 1
    if not lines:
        raise InputError(f"{systems[0]}: is empty")
    shape = lines, len(systems), -1
    return np.array(qe_values, float).reshape(shape), {
        name: np.array(column, float).reshape(shape) for name, column in values.items()
    }


def _mean(sums: Array) -> float:
    """The mean score, from the sum of the scores and the number of lines."""
    return float(sums[0] / sums[1])
