"""Label, pre-train, train, score, evaluate and rerank on a small generated corpus, on the CPU."""

import argparse
import json
import logging
import os
import shlex
import tempfile
import textwrap
from itertools import islice

from fairseq_qe.cli.process import run_command
from fairseq_qe.demo.corpus import write_corpus
from fairseq_qe.demo.steps import steps
from fairseq_qe.text.lines import read_aligned, read_lines
from fairseq_qe.text.output import new_folder

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--out", metavar="FOLDER", help="keep the corpus and the models in a new folder"
    )


def run(args: argparse.Namespace) -> None:
    commands, printed = steps(), {}
    with new_folder(args.out) if args.out else tempfile.TemporaryDirectory() as folder:
        logger.info("The corpus is a generated English-German toy: its scores say nothing about real MT.")
        write_corpus(folder)
        for number, (title, command) in enumerate(commands.items(), 1):
            logger.info(f"[{number}/{len(commands)}] {title}")
            printed[title] = run_command(shlex.split(command), cwd=folder)
        files = [os.path.join(folder, name) for name in ("dev.jsonl", "qe/dev.hter", "qe/dev.pe")]
        shown = [_show(*row) for row in islice(read_aligned(files), 5)]
        reranked = _show_reranking(folder)
    print(f"\nOn the generated dev set:\n\n{textwrap.indent(printed['Evaluate'], '  ')}")
    print("Its first lines. [Brackets] mark BAD words, and [_] a gap where a word is missing:\n")
    print("\n".join([*shown, *reranked]))
    where = f"in {args.out}" if args.out else "in a temporary folder (--out FOLDER keeps it)"
    print(f"The commands that ran, {where}:\n")
    for command in commands.values():
        print(f"  {command}")


def _show_reranking(folder: str) -> list[str]:
    references = list(read_lines(os.path.join(folder, "parallel/valid.de")))
    rows = []
    for line in map(json.loads, read_lines(os.path.join(folder, "reranked.jsonl"))):
        first = min(line["candidates"], key=lambda candidate: candidate["rank"])
        rows.append((line["source"], first["text"], line["candidates"][0]["text"], references[line["id"]]))
    first_right, chosen_right = (sum(row[column] == row[3] for row in rows) for column in (1, 2))
    return [
        f"Reranking five samples of each of {len(rows)} sources. The chosen one is right {chosen_right} "
        f"times, and the translation model's own favourite {first_right} times:\n",
        *(
            f"  source       {source}\n  favourite    {first}\n  chosen       {chosen}\n"
            for source, first, chosen, _ in islice((row for row in rows if row[1] != row[2]), 3)
        ),
    ]


def _show(line: str, hter: str, post_edit: str) -> str:
    estimate = json.loads(line)
    src, mt = (
        [f"[{word}]" if tag == "BAD" else word for word, tag in zip(side["words"], side["tags"], strict=True)]
        for side in (estimate["src"], estimate["mt"])
    )
    gaps = ["[_] " * (tag == "BAD") for tag in estimate["gaps"]["tags"]]
    translation = " ".join(gap + word for gap, word in zip(gaps, [*mt, ""], strict=True)).strip()
    return (
        f"  source       {' '.join(src)}\n  translation  {translation}\n  post-edit    {post_edit}\n"
        f"  HTER         {estimate['hter']:.2f} predicted, {float(hter):.2f} true\n"
    )
