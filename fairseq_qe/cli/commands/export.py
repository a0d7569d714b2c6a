"""Write a pre-trained encoder as a Hugging Face folder, or a QE model on one as a slim .safetensors file."""

import argparse
import logging
import os
from typing import Any

from fairseq_qe.cli import options
from fairseq_qe.errors import InputError
from fairseq_qe.imports import logging_left_alone
from fairseq_qe.io.output import new_folder, open_outputs

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--model",
        required=True,
        metavar="FILE",
        help="a checkpoint of ELECTRA, ALBERT, qe_cross_encoder or qe_judge",
    )
    add("--generator", action="store_true", help="ELECTRA's generator, not its discriminator")
    add("--backbone", metavar="NAME", help="where a slim file finds its encoder (default: as in training)")
    add(
        "--threshold",
        nargs="+",
        action="extend",
        default=[],
        type=_threshold,
        metavar="OUTPUT=P",
        help="a slim file tags or marks from this probability on, such as gaps=0.5 (default: as in training)",
    )
    add("-o", "--out", required=True, metavar="PATH", help="a new or empty folder, or NAME.safetensors")


def _threshold(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    if not value or not 0 < (probability := options.number(value)) < 1:
        raise argparse.ArgumentTypeError(
            f"expected an output and a probability, such as gaps=0.5; found {text!r}"
        )
    return name, probability


def run(args: argparse.Namespace) -> None:
    with logging_left_alone():
        from fairseq_qe.checkpoints.hub_export import export
        from fairseq_qe.checkpoints.slim_files import is_slim, slim_file

    if (args.generator and is_slim(args.out)) or (
        (args.backbone or args.threshold) and not is_slim(args.out)
    ):
        raise InputError(
            "--generator goes with a folder, and --backbone and --threshold with --out NAME.safetensors"
        )
    if is_slim(args.out):
        with open_outputs([args.out], inputs=[args.model]) as files:
            out: Any = files[0]
            out.buffer.write(slim_file(args.model, args.backbone, dict(args.threshold)))
        logger.info(f"wrote {args.out}: {os.path.getsize(args.out) / 1e6:.1f} MB")
        return
    with new_folder(args.out) as folder:
        export(args.model, args.generator, folder)
    logger.info(f"wrote {args.out}")
