"""The options that name candidate translations, and reading them."""

import argparse
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from sacrebleu.metrics import BLEU

from fairseq_qe.errors import InputError
from fairseq_qe.formats.candidates import Candidates, read_candidate_files, read_logs
from fairseq_qe.io.lines import count_aligned, display_name


class Input(NamedTuple):
    """``names`` are what an error calls the sources and the candidates. A pipe has no ``total``."""

    groups: Iterable[Candidates]
    total: int | None
    names: list[str]
    files: list[str]


def add_candidates(parser: argparse.ArgumentParser, references: str) -> None:
    add = partial(parser.add_argument, nargs="+", action="extend", default=[], metavar="FILE")
    parser.add_argument("--src", metavar="FILE", help="sources, one a line (default: a log's S- lines)")
    add("--candidates", help="their translations: a file for each system or checkpoint")
    add("--log", help="or the output of fairseq-generate or fairseq-interactive; several are pooled")
    add("--ref", help=references)
    parser.add_argument(
        "--post-process",
        choices=["subword_nmt", "sentencepiece"],
        help="undoes subwords in the candidates or the log",
    )


def add_bleu_tokenizer(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--bleu-tokenizer",
        choices=list(BLEU.TOKENIZERS),
        metavar="NAME",
        help="sacreBLEU's (default: its choice for the language)",
    )


def read_candidates(args: argparse.Namespace) -> Input:
    if bool(args.candidates) == bool(args.log):
        raise InputError("give either --candidates or --log")
    if args.candidates and not args.src:
        raise InputError("--candidates needs their sources, as --src")
    files = [*[args.src] * bool(args.src), *args.candidates, *args.log, *args.ref]
    groups: Iterable[Candidates]
    if args.log:
        groups = read_logs(args.log, args.src, args.ref, args.encoding)
        total: int | None = len(groups)
    else:
        total = count_aligned(files, args.encoding)
        groups = read_candidate_files(args.src, args.candidates, args.ref, args.encoding)
    if args.post_process:
        groups = map(partial(_without_subwords, args), groups)
    name = ", ".join(map(display_name, args.candidates or args.log))
    return Input(
        groups, total, [display_name(args.src) if args.src else f"the sources in {name}", name], files
    )


def _without_subwords(args: argparse.Namespace, group: Candidates) -> Candidates:
    from fairseq.data.data_utils import post_process

    def undo(text: str) -> str:
        # Text without sentencepiece's marker is no pieces, and would lose its spaces.
        return (
            post_process(text, args.post_process)
            if args.post_process == "subword_nmt" or "▁" in text
            else text
        )

    return group._replace(
        source=group.source if args.src else undo(group.source), texts=list(map(undo, group.texts))
    )
