"""Adapt a model to your own post-edits, and write it as a slim file.

A fifth of the lines is held out. Unless they show a gain, the file keeps the model's weights as they were.
"""

import argparse
import logging
import math
import os
import tempfile
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from fairseq_qe import builtin
from fairseq_qe.cli import models, options
from fairseq_qe.cli.process import run_command
from fairseq_qe.demo.steps import user_dir
from fairseq_qe.errors import InputError
from fairseq_qe.evaluation.table import format_results
from fairseq_qe.formats.estimate import Estimate
from fairseq_qe.formats.segment import Segment
from fairseq_qe.formats.soft_labels import SOFT
from fairseq_qe.imports import require_fairseq
from fairseq_qe.io.lines import display_name, read_aligned
from fairseq_qe.io.output import open_outputs, prefixed, write_row
from fairseq_qe.outputs import HTER, SIDES

if TYPE_CHECKING:
    from fairseq_qe.adapting.lessons import PostEdit
    from fairseq_qe.scoring.pipeline import Pipeline

logger = logging.getLogger(__name__)

_FEWEST_SOURCES = 5
_BATCH_LINES = 16
# The peak learning rates of adapters, and of whole layers.
_ADAPTER_RATE, _LAYER_RATE = 6e-4, 2e-5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--src", required=True, metavar="FILE", help="sources, one a line")
    add("--mt", required=True, metavar="FILE", help="their machine translations")
    add("--pe", required=True, metavar="FILE", help="those after a person has corrected them")
    add("-o", "--out", required=True, metavar="FILE", help="the new model, as NAME.safetensors")
    add(
        "--epochs",
        type=options.positive_int,
        default=3,
        metavar="N",
        help="passes over the lines (default: 3)",
    )
    models.add_model(parser)
    options.add_encodings(parser, "src", "mt", "pe")


def run(args: argparse.Namespace) -> None:
    require_fairseq()
    models.check_model_options(args)
    if not args.out.endswith(".safetensors"):
        raise InputError(f"--out {args.out}: a slim file's name ends in .safetensors")
    files, encodings = [args.src, args.mt, args.pe], options.read_encodings(args)
    rows = list(read_aligned(files, [encodings.of(kind) for kind in ("src", "mt", "pe")]))
    pipeline = models.load_pipeline(args, len(rows), rules=False)
    # These need torch, which is loaded by now.
    from fairseq_qe.adapting import outcome
    from fairseq_qe.checkpoints.slim_files import slim_file

    start = _check_model(pipeline)
    training, held_out = _split(pipeline, rows, list(map(display_name, files)))
    with open_outputs([args.out], [*files, start]) as outputs, tempfile.TemporaryDirectory() as folder:
        logger.info(f"training on {len(training):,} lines, and holding out {len(held_out):,}")
        before = _estimates(pipeline, held_out)
        checkpoint = _train(args, pipeline, training, folder)
        adapted = argparse.Namespace(**vars(args) | {"model": [checkpoint], "langs": str(pipeline.pair)})
        after = _estimates(models.load_pipeline(adapted, 0, rules=False), held_out)
        results = outcome.compare(held_out, before, after)
        is_better = outcome.is_better(results[1], len(held_out))
        limits = outcome.verdict_limits(held_out, after if is_better else before)
        out: Any = outputs[0]
        out.buffer.write(slim_file(checkpoint if is_better else start, None, verdict_limits=limits))
    print(f"On the {len(held_out):,} held-out lines:\n\n{format_results(['before', 'after'], results)}\n")
    if is_better:
        print(f"The adapted model is better. It is in {args.out}.")
    else:
        cause = "too few lines to show a gain" if len(held_out) < outcome.ENOUGH_LINES else "no clear gain"
        print(f"The adapted model is no better: {cause}. {args.out} keeps the weights as they were.")
    if limits:
        print(
            "Its verdict is review below a quality of {review}, and reject below {reject}.".format(**limits)
        )


def _check_model(pipeline: "Pipeline") -> str:
    """Return the file of the one model, if it can be adapted."""
    from fairseq_qe.checkpoints.slim_files import SLIM_MODELS

    member, *others = pipeline.ensemble.members
    if others or member.spec.model not in SLIM_MODELS or HTER.name not in member.spec.outputs:
        raise InputError(
            f"adapt takes one {' or '.join(SLIM_MODELS)} that predicts hter, such as {builtin.NAME}"
        )
    return os.fspath(builtin.model_file(member.path))


def _split(
    pipeline: "Pipeline", rows: Sequence[Sequence[str]], names: Sequence[str]
) -> tuple[list["PostEdit"], list["PostEdit"]]:
    from fairseq_qe.adapting.lessons import hold_out, label_post_edits

    segments = [Segment(source, mt, number) for number, (source, mt, _) in enumerate(rows, 1)]
    pipeline.guards(names[:2]).checked(segments)
    pipeline.guards([names[0], names[2]]).checked((source, corrected) for source, _, corrected in rows)
    post_edits = label_post_edits(pipeline, segments, [row[2] for row in rows], names[1:])
    if len({line.segment.source for line in post_edits}) < _FEWEST_SOURCES:
        raise InputError(
            f"{names[0]}: needs {_FEWEST_SOURCES} or more sources with a translation and a post-edit"
        )
    if not any(line.hter for line in post_edits):
        raise InputError(f"{names[2]}: is the same as {names[1]}, so there is nothing to learn")
    return hold_out(post_edits)


def _estimates(pipeline: "Pipeline", post_edits: Sequence["PostEdit"]) -> list[Estimate]:
    outputs, chunks = pipeline.choose_outputs(None), pipeline.chunks(line.segment for line in post_edits)
    return [estimate for chunk in chunks for estimate in pipeline.estimate(chunk, outputs)]


def _train(
    args: argparse.Namespace, pipeline: "Pipeline", training: Sequence["PostEdit"], folder: str
) -> str:
    """Write the training set into the folder, run fairseq-train on it, and return the checkpoint."""
    from fairseq_qe.adapting.lessons import lessons

    member, lines = pipeline.ensemble.members[0], 0
    with open_outputs(prefixed(os.path.join(folder, "train"), (*SIDES, SOFT))) as files:
        for segment, labels in lessons(pipeline, training):
            write_row(files, [*segment.texts, labels.to_json()])
            lines += 1
    updates = args.epochs * math.ceil(lines / _BATCH_LINES)
    rate = _ADAPTER_RATE if member.spec.network.get("adapter_rank") else _LAYER_RATE
    settings = (
        f"--task quality_estimation --arch {member.spec.model} --langs {pipeline.pair} --no-guards "
        f"--outputs {','.join(member.spec.outputs)} --batch-size {_BATCH_LINES} --lr {rate} --clip-norm 1 "
        f"--lr-scheduler polynomial_decay --warmup-updates {updates // 10} --total-num-update {updates} "
        f"--max-update {updates} --disable-validation --save-interval {args.epochs} --no-epoch-checkpoints "
        "--cpu-bf16 --no-save-optimizer-state --num-workers 0 --distributed-world-size 1 "
        "--log-format simple --log-interval 1"
    ).split()
    paths = ["--user-dir", user_dir(), "--start-from", os.fspath(member.path), "--save-dir", folder]
    if member.arithmetic.startswith("cpu"):
        settings.append("--cpu")
    with tqdm(total=updates, unit=" updates", disable=args.quiet or None, leave=False) as bar:

        def count_update(line: str) -> None:
            bar.update("train_inner" in line)

        run_command(["fairseq-train", folder, *paths, *settings], on_line=count_update)
    return os.path.join(folder, "checkpoint_last.pt")
