"""Write a model's predictions as soft labels: a data set from which fairseq-train can teach another model."""

import argparse

from tqdm import tqdm

from fairseq_qe.cli import models, options
from fairseq_qe.formats.segment import Segment
from fairseq_qe.formats.soft_labels import SOFT
from fairseq_qe.io.lines import count_aligned, display_name, read_aligned
from fairseq_qe.io.output import open_outputs, write_row
from fairseq_qe.labels.writer import new_data_set
from fairseq_qe.outputs import SIDES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--src", required=True, metavar="FILE", help="sources, one a line")
    add("--mt", required=True, metavar="FILE", help="their translations")
    models.add_model(parser)
    add("-o", "--out", required=True, metavar="PREFIX", help="of PREFIX.src, PREFIX.mt and PREFIX.soft")
    options.add_encodings(parser, "src", "mt")


def run(args: argparse.Namespace) -> None:
    models.check_model_options(args)
    files, encodings = [args.src, args.mt], options.read_encodings(args).of_sides()
    paths = new_data_set(args.out, (*SIDES, SOFT))
    total = count_aligned(files, encodings)
    pipeline = models.load_pipeline(args, total, rules=False)
    from fairseq_qe.scoring.teaching import predict_soft_labels  # It needs torch, which is loaded by now.

    segments = pipeline.guards(list(map(display_name, files))).checked(
        Segment(src, mt) for src, mt in read_aligned(files, encodings)
    )
    with (
        open_outputs(paths, [*files, *pipeline.ensemble.files]) as outputs,
        tqdm(total=total, unit=" lines", disable=args.quiet or None) as bar,
    ):
        for chunk in pipeline.chunks(segments):
            for segment, labels in zip(chunk, predict_soft_labels(pipeline, chunk), strict=True):
                write_row(outputs, [*segment.texts, labels.to_json()])
            bar.update(len(chunk))
