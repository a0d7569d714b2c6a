"""Translate raw text, line for line, with a model that was trained on a folder from prepare."""

import argparse

from tqdm import tqdm

from fairseq_qe.cli import options
from fairseq_qe.formats.generate_logs import format_log
from fairseq_qe.imports import logging_left_alone, require_fairseq
from fairseq_qe.io.bursts import in_bursts
from fairseq_qe.io.lines import count_aligned, display_name, read_lines
from fairseq_qe.io.output import open_outputs
from fairseq_qe.text.normalisation import normaliser


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--src", default="-", metavar="FILE", help="default: standard input")
    add(
        "-m", "--model", required=True, nargs="+", action="extend", metavar="FILE", help="one, or an ensemble"
    )
    add("--data", required=True, metavar="FOLDER", help="from prepare")
    add("--beam", type=options.positive_int, default=5, metavar="N", help="default: %(default)s")
    add("--lenpen", type=options.number, default=1.0, metavar="P", help="above 1 favours length (default: 1)")
    add("--log", metavar="FILE", help="also write the whole beam, for the --log of rerank, tune and nbest")
    add("--as-is", action="store_true", help="do not spell the text as clean does")
    options.add_spelling(parser)
    add("--src-segmenter", metavar="NAME", help="default: the one that prepare used")
    options.add_device(parser)
    options.add_out(parser)
    options.add_encodings(parser)
    options.add_guards(parser)


def run(args: argparse.Namespace) -> None:
    require_fairseq()
    name, encoding = display_name(args.src), options.read_encodings(args).of()
    total = count_aligned([args.src], [encoding])
    paths = [args.out, args.log] if args.log else [args.out]
    with open_outputs(paths, [args.src, *args.model]) as (out, *logs):
        with logging_left_alone():
            from fairseq_qe.plugin.translation.translator import Translator

        translator = Translator(args.model, args.data, args.src_segmenter, args.device)
        lines = read_lines(args.src, encoding)
        if not args.as_is:
            lines = map(normaliser(translator.langs.source, args.lowercase, args.simplified), lines)
        done = 0
        with tqdm(total=total, unit=" lines", disable=None, leave=False) as bar:
            for burst in in_bursts(enumerate(lines, 1), from_pipe=total is None):
                numbered = translator.checked(burst, name, args.guards) if done == 0 else burst
                for beam in translator.translate(numbered, name, args.beam, args.lenpen):
                    out.write(beam.texts[0] + "\n")
                    for log in logs:
                        log.write(format_log(done, beam))
                    done += 1
                    bar.update()
                out.flush()
