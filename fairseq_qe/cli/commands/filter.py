"""Keep the best share of a parallel corpus, or its lines past a threshold, in their order.

--src and --mt give PREFIX.SRC and PREFIX.TGT. --input gives one file, with all of its columns.
"""

import argparse
import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING

from fairseq_qe.checks.rules import LANGUAGE
from fairseq_qe.cli import models, options
from fairseq_qe.cli.runs import Run
from fairseq_qe.cli.segments import SegmentFiles, add_segments
from fairseq_qe.errors import InputError
from fairseq_qe.formats.estimate import Estimate
from fairseq_qe.formats.segment import Segment
from fairseq_qe.io.chunks import peek
from fairseq_qe.io.output import open_outputs, prefixed, write_row
from fairseq_qe.outputs import DA, HTER, OUTPUTS, QUALITY, SIDES, Scale
from fairseq_qe.scoring.selection import best_share, merit, reaches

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
    models.add_by(parser)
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
    if given.table and given.table.format == "xlsx":
        raise InputError(f"{given.table.name}: filter copies rows of text; save the sheet as CSV")
    pipeline = models.load_pipeline(args, given.total, rules=True)
    by = _score_to_go_by(args, pipeline.ensemble)
    sides = SIDES if pipeline.pair.source == pipeline.pair.target else pipeline.pair
    names = [args.out, args.rejected] if args.rejected else [args.out]
    paths = names if given.table else [path for name in names for path in prefixed(name, sides)]

    def judge(segment: Segment, estimate: Estimate) -> tuple[float, bool, Sequence[str]]:
        """The line's merit, whether it is in another language, and what to write of it."""
        cells = segment.texts if segment.row is None else [segment.row]
        return (
            merit(estimate, by, blank_is_worst=args.keep is not None),
            estimate.has_finding(LANGUAGE),
            cells,
        )

    scoring = Run(args, given, pipeline, [by], True, judge, [args.keep is None])
    kept = total = in_other_language = 0
    with (
        scoring.results(paths, twice=args.keep is not None) as chunks,
        open_outputs(paths, scoring.inputs) as files,
    ):
        if args.keep is not None:
            is_among_best = best_share((line[0] for chunk in chunks for line in chunk), args.keep)
        _, chunks = peek(chunks, 1)  # A table from a pipe has its header only now.
        if given.table and given.table.header and not args.shard_id:
            write_row(files, [given.table.header] * len(files))
        for chunk in chunks:
            for line_merit, is_other_language, cells in chunk:
                keep = (
                    reaches(line_merit, by, args.threshold)
                    if args.keep is None
                    else bool(is_among_best[total])
                )
                if keep:
                    write_row(files[: len(cells)], cells)
                elif args.rejected:
                    write_row(files[len(cells) :], cells)
                kept, total, in_other_language = kept + keep, total + 1, in_other_language + is_other_language
            for file in files:
                file.flush()
    others = f"; {in_other_language:,} in another language" if in_other_language else ""
    logger.info(f"kept {kept:,} of {total:,} lines by {by}{others}")
