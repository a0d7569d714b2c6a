"""Write a pre-trained encoder as a Hugging Face folder, with its tokeniser."""

import argparse
import logging

from fairseq_qe.text.output import new_folder

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", required=True, metavar="FILE", help="a checkpoint of ELECTRA or ALBERT")
    parser.add_argument("--generator", action="store_true", help="ELECTRA's generator, not its discriminator")
    parser.add_argument("-o", "--out", required=True, metavar="FOLDER", help="a new or empty folder")


def run(args: argparse.Namespace) -> None:
    from fairseq_qe.models.hub_export import export

    with new_folder(args.out) as folder:
        export(args.model, args.generator, folder)
    logger.info(f"wrote {args.out}")
