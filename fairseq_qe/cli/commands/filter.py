"""Keep the best share of a parallel corpus, or its lines past a threshold, in their order.

--src and --mt give PREFIX.SRC and PREFIX.TGT. --input gives one file, with all of its columns.
An output whose name ends in .csv, .tsv, .xlsx or .jsonl is a table of that format.
"""

import argparse
import logging
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from fairseq_qe.checks.rules import LANGUAGE
from fairseq_qe.cli import models, options
from fairseq_qe.cli.corpus_output import choose_form
from fairseq_qe.cli.runs import Run, load_pipelines
from fairseq_qe.cli.scoring_jobs import add_scoring_jobs
from fairseq_qe.cli.segments import SegmentFiles, add_segments
from fairseq_qe.errors import InputError
from fairseq_qe.formats.estimate import Estimate
from fairseq_qe.formats.segment import Segment
from fairseq_qe.io.chunks import peek
from fairseq_qe.io.output import check_outputs, open_outputs
from fairseq_qe.outputs import DA, HTER, OUTPUTS, QUALITY, Scale
from fairseq_qe.scoring.mixed_pairs import Pipelines
from fairseq_qe.scoring.selection import JudgedLine, decide_by_share, decide_by_threshold, merit

if TYPE_CHECKING:
    from fairseq_qe.scoring.ensemble import Ensemble

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_segments(parser)
    rule = parser.add_mutually_exclusive_group(required=True)
    rule.add_argument("--keep", type=options.share, metavar="SHARE", help="such as 0.8 or 80%%")
    rule.add_argument(
        "--threshold",
        type=options.number,
        metavar="X",
        help="the highest hter, or with --by the lowest quality or da",
    )
    models.add_model(parser)
    models.add_rules(parser)
    add_scoring_jobs(parser)
    models.add_by(parser)
    models.add_cascade(parser)
    parser.add_argument("-o", "--out", required=True, metavar="PREFIX", help="of the kept lines")
    parser.add_argument("--rejected", metavar="PREFIX", help="save the other lines too")


def _score_to_go_by(args: argparse.Namespace, ensemble: "Ensemble") -> str:
    """A threshold means nothing without its score, so it is for hter, or else da, unless ``--by`` says."""
    if args.threshold is None:
        return ensemble.score_name(args.by)
    usual = [output.name for output in (HTER, DA) if output.name in ensemble.weights]
    by = ensemble.score_name(args.by or next(iter(usual), None))
    if OUTPUTS[by].scale is Scale.SHARE and not 0 <= args.threshold <= OUTPUTS[by].top:
        hint = "; for quality, add --by quality" if not args.by and QUALITY.name in ensemble.weights else ""
        raise InputError(f"--threshold {args.threshold:g}: {by} runs from 0 to {OUTPUTS[by].top:g}{hint}")
    return by


def run(args: argparse.Namespace) -> None:
    models.check_model_options(args)
    if args.keep is not None and (args.num_shards or 1) > 1:
        raise InputError("--keep needs every line's score, and a shard has only its own; give a --threshold")
    given = SegmentFiles(args)
    pipelines = load_pipelines(args, given, rules=True)
    by = _score_to_go_by(args, pipelines.ensemble)
    names = [args.out, args.rejected] if args.rejected else [args.out]
    form, *other_forms = (choose_form(given, name, lambda: pipelines.for_pair(None).pair) for name in names)
    if other_forms not in ([], [form]):
        raise InputError(f"{args.rejected}: give it the ending of {args.out}, since the two have one format")
    paths = [path for name in names for path in form.paths(name)]

    first_args, first_pipelines, second = args, pipelines, None
    if args.cascade:
        first_args = models.cascade_options(args)
        first_pipelines = load_pipelines(first_args, given, rules=True)
        first_pipelines.ensemble.score_name(by)
        second = partial(_merits, pipelines, given.name, by, args.keep is not None)

    def judge(segment: Segment, estimate: Estimate) -> JudgedLine:
        pair = segment.langs and segment.langs.name
        return JudgedLine(
            merit(estimate, by, blank_is_worst=args.keep is not None),
            estimate.has_finding(LANGUAGE),
            form.content(segment),
            (*segment.texts, pair) if args.cascade else None,
        )

    settings = [args.keep is None, repr(form), bool(args.cascade)]
    scoring = Run(first_args, given, first_pipelines, [by], True, judge, settings)
    inputs = [*scoring.inputs, *pipelines.ensemble.files]
    check_outputs(paths, inputs)
    kept = total = in_other_language = 0
    with scoring.results(paths, twice=args.keep is not None) as chunks, open_outputs(paths, inputs) as files:
        if args.keep is None:
            decided = decide_by_threshold(chunks, by, args.threshold, second)
        else:
            decided = decide_by_share(chunks, args.keep, second)
        _, decided = peek(decided, 1)  # A table from a pipe has its header only now.
        with form.sorting(files, names, has_header=not args.shard_id) as sort:
            for chunk in decided:
                for line, keep in chunk:
                    sort(line.content, keep)
                    kept, total = kept + keep, total + 1
                    in_other_language += line.is_other_language
                for file in files:
                    file.flush()
    others = f"; {in_other_language:,} in another language" if in_other_language else ""
    logger.info(f"kept {kept:,} of {total:,} lines by {by}{others}")


def _merits(
    pipelines: Pipelines, file: str, by: str, blank_is_worst: bool, segments: Sequence[Segment]
) -> list[float]:
    estimates = pipelines.estimate(segments, file, [by], rules=True)
    return [merit(estimate, by, blank_is_worst) for estimate in estimates]
