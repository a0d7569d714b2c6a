"""Train the Tibetan word segmenter on text with spaces between its words.

Name the model as the segmenter tibetan:FILE.
"""

import argparse
import json
import logging

from fairseq_qe.checks.guards import checked_words
from fairseq_qe.cli import options
from fairseq_qe.errors import InputError
from fairseq_qe.io.lines import display_name, read_aligned
from fairseq_qe.io.output import open_outputs
from fairseq_qe.text.tibetan.crf import WordSegmenter
from fairseq_qe.text.tibetan.syllables import analyse_unit
from fairseq_qe.text.tibetan.training import train, word_scores

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument("-o", "--out", required=True, metavar="FILE", help="the model, such as words.json.gz")
    parser.add_argument("--test", metavar="FILE", help="other such text, to print the model's word F1 on")
    options.add_encodings(parser)
    options.add_guards(parser)


def run(args: argparse.Namespace) -> None:
    tests = [args.test] if args.test else []
    lines = [words for path in args.files for words in _read(path, args)]
    held_out = _read(args.test, args) if args.test else []
    with open_outputs([args.out], inputs=[*args.files, *tests]) as (out,):
        logger.info(f"training on {sum(map(len, lines)):,} words")
        model = train(lines)
        json.dump(model, out, ensure_ascii=False, separators=(",", ":"))
    if held_out:
        logger.info(
            "word precision {:.4f}, recall {:.4f}, F1 {:.4f}".format(
                *word_scores(WordSegmenter(model), held_out)
            )
        )


def _read(path: str, args: argparse.Namespace) -> list[list[str]]:
    rows = read_aligned([path], [options.read_encodings(args).of()])
    rows = checked_words(rows, [display_name(path)], "put spaces between its words", args.guards)
    lines = [line.split() for (line,) in rows]
    if not any(analyse_unit(word).is_syllable for words in lines for word in words):
        raise InputError(f"{display_name(path)}: has no Tibetan words")
    return lines
