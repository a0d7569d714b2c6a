"""Cut raw text into space-separated words, line for line."""

import argparse
from functools import partial

from fairseq_qe.cli import options
from fairseq_qe.io.bursts import in_bursts
from fairseq_qe.io.chunks import in_chunks
from fairseq_qe.io.lines import can_reread, read_lines
from fairseq_qe.io.output import open_outputs
from fairseq_qe.io.workers import Workers
from fairseq_qe.text.languages import check_language
from fairseq_qe.text.normalisation import normaliser
from fairseq_qe.text.segmenters import SEGMENTER_NAMES, Segmenter, default_segmenter

_CHUNK_LINES, _CHUNKS_ALONE = 200, 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default="-", help="default: standard input")
    parser.add_argument("--lang", required=True, help="language code, such as en or zh")
    parser.add_argument("--segmenter", help=f"{SEGMENTER_NAMES} (default: by language)")
    parser.add_argument("--normalise", action="store_true", help="first spell the text as clean does")
    options.add_jobs(parser)
    options.add_out(parser)
    options.add_encodings(parser)


def run(args: argparse.Namespace) -> None:
    language = check_language(args.lang)
    cut = partial(_cut, Segmenter(args.segmenter or default_segmenter(language), language), args.normalise)
    lines = read_lines(args.file, options.read_encodings(args).of())
    with open_outputs([args.out], inputs=[args.file]) as (out,), Workers(args.jobs) as workers:
        for burst in in_bursts(lines, from_pipe=not can_reread([args.file])):
            out.writelines(workers.map(cut, in_chunks(burst, _CHUNK_LINES), _CHUNKS_ALONE))
            out.flush()


def _cut(segmenter: Segmenter, normalise: bool, lines: list[str]) -> str:
    if normalise:
        lines = list(map(normaliser(segmenter.language), lines))
    return "".join(" ".join(segmenter(line)) + "\n" for line in lines)
