"""Cut raw text into space-separated words, line for line."""

import argparse
from functools import partial

from fairseq_qe.cli import options
from fairseq_qe.io.lines import read_lines
from fairseq_qe.io.output import open_outputs
from fairseq_qe.io.workers import Workers, in_chunks
from fairseq_qe.text.languages import check_language
from fairseq_qe.text.normalisation import normaliser
from fairseq_qe.text.segmenters import SEGMENTER_NAMES, default_segmenter, load_segmenter

_CHUNK_LINES, _CHUNKS_ALONE = 200, 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default="-", help="default: standard input")
    parser.add_argument("--lang", required=True, help="language code, such as en or zh")
    parser.add_argument("--segmenter", help=f"{SEGMENTER_NAMES} (default: by language)")
    parser.add_argument("--normalise", action="store_true", help="first spell the text as clean does")
    options.add_jobs(parser)
    options.add_out(parser)
    options.add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    language = check_language(args.lang)
    name = args.segmenter or default_segmenter(language)
    load_segmenter(name, language)
    cut = partial(_cut, name, language, args.normalise)
    chunks = in_chunks(read_lines(args.file, args.encoding), _CHUNK_LINES)
    with open_outputs([args.out], inputs=[args.file]) as (out,), Workers(args.jobs) as workers:
        out.writelines(workers.map(cut, chunks, _CHUNKS_ALONE))


def _cut(name: str, language: str, normalise: bool, lines: list[str]) -> str:
    segment = load_segmenter(name, language)
    spelled = map(normaliser(language), lines) if normalise else lines
    return "".join(" ".join(segment(line)) + "\n" for line in spelled)
