"""Print the best of each source's candidate translations, in input order."""

import argparse
import json
import sys

from tqdm import tqdm

from fairseq_qe.cli import candidates, models, options
from fairseq_qe.errors import InputError
from fairseq_qe.evaluation.table import format_choices
from fairseq_qe.evaluation.translation import METRICS, Comparison, Metric
from fairseq_qe.io.bursts import in_bursts
from fairseq_qe.io.output import open_outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    candidates.add_candidates(
        parser, "references: report BLEU and chrF of the first, the chosen and the best"
    )
    models.add_model(parser)
    models.add_rules(parser)
    models.add_by(parser)
    parser.add_argument("--consensus", action="store_true", help="also favour a candidate like the others")
    models.add_cascade(parser)
    options.add_out(parser)
    parser.add_argument("--qe-out", metavar="FILE", help="write every candidate's scores, as JSON lines")
    parser.add_argument("--report", metavar="FILE", help="write the report of --ref as JSON too")
    candidates.add_bleu_tokenizer(parser)


def run(args: argparse.Namespace) -> None:
    models.check_model_options(args)
    if args.report and not args.ref:
        raise InputError("--report needs references, as --ref")
    given = candidates.read_candidates(args)
    pipeline = models.load_pipeline(args, given.total, rules=True)
    from fairseq_qe.scoring.rerank.reranker import (
        Reranker,  # It loads torch, so the options are checked first.
    )

    small = models.load_pipeline(models.cascade_options(args), given.total, True) if args.cascade else None
    reranker, guards = Reranker(pipeline, args.by, args.consensus, small), pipeline.guards(given.names)
    metrics = [Metric(name, pipeline.pair.target, args.bleu_tokenizer) for name in METRICS if args.ref]
    comparisons = {metric.name: Comparison(metric) for metric in metrics}
    paths = {name: path for name in ("out", "qe_out", "report") if (path := getattr(args, name)) is not None}
    inputs = [
        *given.files,
        *models.rule_files(args),
        *pipeline.ensemble.files,
        *(small.ensemble.files if small else []),
    ]
    with (
        open_outputs(list(paths.values()), inputs) as opened,
        tqdm(total=given.total, unit=" lines", disable=args.quiet or None) as bar,
    ):
        files, lines = dict(zip(paths, opened, strict=True)), 0
        for burst in in_bursts(given.groups, from_pipe=given.total is None):
            groups = guards.checked_candidates(burst, given.systems) if lines == 0 else burst
            for ranking in reranker.rank(groups):
                files["out"].write(ranking.best + "\n")
                if "qe_out" in files:
                    files["qe_out"].write(ranking.to_json(lines) + "\n")
                for comparison in comparisons.values():
                    comparison.add(ranking.candidates.texts, ranking.candidates.references, ranking.order[0])
                lines += 1
                bar.update()
            files["out"].flush()
        results = {name: comparison.result() for name, comparison in comparisons.items() if lines}
        if "report" in files:
            files["report"].write(json.dumps(results, indent=2) + "\n")
    if results:
        print(format_choices({METRICS[name]: result for name, result in results.items()}), file=sys.stderr)
