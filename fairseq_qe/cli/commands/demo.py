"""Label, pre-train, train, score, evaluate and rerank on a small generated corpus, on the CPU.

Then score a few real sentences with the built-in model, and write their report.
"""

import argparse
import json
import logging
import os
import shlex
import tempfile
import textwrap
from itertools import islice
from statistics import fmean
from typing import Any

from fairseq_qe.cli.main import parse
from fairseq_qe.cli.process import run_command
from fairseq_qe.demo.corpus import write_corpus
from fairseq_qe.demo.steps import SENTENCES, steps
from fairseq_qe.errors import MissingBackboneError
from fairseq_qe.formats.marked_text import bracketed, pieces
from fairseq_qe.imports import require_fairseq
from fairseq_qe.io.lines import read_aligned, read_lines
from fairseq_qe.io.output import new_folder

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--out", metavar="FOLDER", help="keep the corpus and the models in a new folder"
    )
    parser.add_argument(
        "--report", metavar="FILE", help="default: report.html in that folder, or else in a temporary one"
    )


def run(args: argparse.Namespace) -> None:
    require_fairseq()
    commands, printed = steps(), {}
    with new_folder(args.out) if args.out else tempfile.TemporaryDirectory() as folder:
        logger.info("The corpus is a generated English-German toy: its scores say nothing about real MT.")
        write_corpus(folder)
        for number, (title, command) in enumerate(commands.items(), 1):
            logger.info(f"[{number}/{len(commands)}] {title}")
            printed[title] = run_command(shlex.split(command), cwd=folder)
        names = ["dev.jsonl", *(f"qe/dev.{end}" for end in ("src", "mt", "hter", "pe"))]
        files = [os.path.join(folder, name) for name in names]
        shown = [_show(*row) for row in islice(read_aligned(files), 5)]
        reranked = _show_reranking(folder)
    print(f"\nOn the generated dev set:\n\n{textwrap.indent(printed['Evaluate'], '  ')}")
    print("Its first lines. [Brackets] mark BAD words, and [_] a gap where a word is missing:\n")
    print("\n".join([*shown, *reranked]))
    where = f"in {args.out}" if args.out else "in a temporary folder (--out FOLDER keeps it)"
    print(f"The commands that ran, {where}:\n")
    for command in commands.values():
        print(f"  {command}")
    show_builtin(args.report, args.out)


def show_builtin(report: str | None, out: str | None) -> None:
    """In this process, so that a download shows its progress."""
    print("\nReal English-Chinese sentences, some with errors, through the built-in model:\n", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        scores = os.path.join(folder, "sentences.jsonl")
        try:
            _call("score", "-l", "en-zh", "--input", SENTENCES, "--device", "cpu", "--out", scores)
        except MissingBackboneError as error:
            print(f"  Skipped, since its encoder needs a network on first use. {error}")
            return
        for row, line in zip(islice(read_lines(SENTENCES), 1, None), read_lines(scores), strict=True):
            estimate, (source, mt) = json.loads(line), row.split("\t")
            print(f"{_show_words(estimate, source, mt)}  HTER         {estimate['hter']:.2f}\n")
        report = report or os.path.join(out or tempfile.mkdtemp(prefix="fairseq-qe-"), "report.html")
        _call("report", "--pred", scores, "--title", "The built-in model", f"--out={report}")
    print(f"Their report is {report}. For your own text:\n\n  fairseq-qe score -l en-zh --src FILE --mt FILE")


def _call(*command: str) -> None:
    args = parse(command)
    args.run(args)


def _show_reranking(folder: str) -> list[str]:
    references = list(read_lines(os.path.join(folder, "parallel/valid.de")))
    rows = list(map(json.loads, read_lines(os.path.join(folder, "reranked.jsonl"))))
    right = [[one["text"] == references[row["id"]] for one in row["candidates"]] for row in rows]
    likeliest = [max(row["candidates"], key=lambda one: one["model_score"])["text"] for row in rows]
    own_choices = [text == references[row["id"]] for row, text in zip(rows, likeliest, strict=True)]
    shown = [
        f"Reranking five samples of each of {len(rows)} sources. {fmean(map(fmean, right)):.0%} of all "
        f"samples are exactly right, and {fmean(own[0] for own in right):.0%} of the chosen ones,\n"
        f"against {fmean(own_choices):.0%} of the translation model's own choices.\n"
        "Some of them, with their predicted HTER, best first:\n"
    ]
    for row in islice((row for row, own in zip(rows, right, strict=True) if len(set(own)) > 1), 2):
        scores = {one["text"]: one["hter"] for one in row["candidates"]}
        shown.append(f"  source  {row['source']}")
        shown += [*(f"  {hter:.2f}    {text}" for text, hter in scores.items()), ""]
    return shown


def _show(line: str, source: str, mt: str, hter: str, post_edit: str) -> str:
    estimate = json.loads(line)
    return (
        f"{_show_words(estimate, source, mt)}"
        f"  post-edit    {post_edit}\n"
        f"  HTER         {estimate['hter']:.2f} predicted, {float(hter):.2f} true\n"
    )


def _show_words(estimate: dict[str, Any], source: str, mt: str) -> str:
    return (
        f"  source       {bracketed(pieces(source, estimate['src']))}\n"
        f"  translation  {bracketed(pieces(mt, estimate['mt'], estimate['gaps']))}\n"
    )
