"""Rank MT systems by their mean QE score on one source, or by BLEU and chrF, with a paired bootstrap."""

import argparse
import json
from array import array
from collections.abc import Iterable
from typing import Any

import numpy as np
from tqdm import tqdm

from fairseq_qe.cli import candidates, models, options
from fairseq_qe.errors import InputError
from fairseq_qe.evaluation.metrics import Array
from fairseq_qe.evaluation.systems import compare_systems
from fairseq_qe.evaluation.table import format_systems
from fairseq_qe.evaluation.translation import METRICS, Metric
from fairseq_qe.formats.candidates import Candidates, checked_head
from fairseq_qe.formats.wmt_layout import WORSE
from fairseq_qe.io.lines import count_aligned, display_name, read_aligned
from fairseq_qe.io.output import open_outputs
from fairseq_qe.text.languages import LanguagePair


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


def run(args: argparse.Namespace) -> None:
    models.check_model_options(args)
    if not args.src and (args.model or not args.ref or not args.langs):
        raise InputError("give --src to rank by a QE model, or --ref and -l alone to rank by BLEU and chrF")
    paths, names = [args.src] * bool(args.src) + args.mt + args.ref, list(map(display_name, args.mt))
    total = count_aligned(paths, args.encoding)
    rows = (row if args.src else ("", *row) for row in read_aligned(paths, args.encoding))
    groups: Iterable[Candidates] = (
        Candidates(source, rest[: len(names)], None, rest[len(names) :]) for source, *rest in rows
    )
    reranker = models.load_model(args).reranker(args.langs, args.tokenized, args.by) if args.src else None
    language = (reranker.reading.pair if reranker else LanguagePair.parse(args.langs)).target
    metrics = {METRICS[name]: Metric(name, language, args.bleu_tokenizer) for name in METRICS if args.ref}
    with open_outputs([args.out], [*paths, *(reranker.ensemble.files if reranker else [])]) as (out,):
        sides = [display_name(args.src or ""), ", ".join(names)]
        if reranker:
            judged = reranker.judge(reranker.checked(groups, sides))
        else:
            judged = ((group, []) for group in checked_head(groups, sides, len))
        columns, lines = {name: array("f") for name in ["qe", *metrics]}, 0
        for group, found in tqdm(judged, total=total, unit=" lines", disable=args.quiet or None, leave=False):
            columns["qe"].extend(value for score, _ in found for value in (score, 1))
            for name, metric in metrics.items():
                columns[name].extend(metric.statistics(group.texts, group.references).flat)
            lines += 1
        if not lines:
            raise InputError(f"{names[0]}: is empty")
        tables = {
            name: np.array(values, float).reshape(lines, len(names), -1) for name, values in columns.items()
        }
        results = {}
        if reranker:
            results[reranker.mix.by] = compare_systems(tables["qe"], _mean, WORSE[reranker.mix.by] > 0)
        results |= {name: compare_systems(tables[name], metric.score) for name, metric in metrics.items()}
        if args.json:
            named = [
                {"mt": name} | {key.lower(): results[key][i] for key in results}
                for i, name in enumerate(names)
            ]
            print(json.dumps(named, indent=2), file=out)
        else:
            signatures = (f"\n{name}: {metric.signature}" for name, metric in metrics.items())
            print(format_systems(names, results), *signatures, sep="", file=out)


def _mean(sums: Array) -> float:
    return float(sums[0] / sums[1])
