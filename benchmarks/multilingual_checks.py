"""How a multilingual model does on MLQE-PE's dev sets, on gross errors, and on misaligned news."""

from __future__ import annotations

import argparse
import os
import random
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

import fairseq_qe
from fairseq_qe.evaluation.metrics import tag_metrics, tag_statistics
from fairseq_qe.formats.tables import Table
from fairseq_qe.formats.wmt_layout import read_labelled
from fairseq_qe.io.lines import read_lines
from fairseq_qe.outputs import tag_names
from fairseq_qe.scoring.selection import best_share

if TYPE_CHECKING:
    from fairseq_qe.scoring.scorer import Scorer

PAIRS = ("en-de", "en-zh", "ro-en", "et-en", "ne-en", "si-en", "ru-en")
Row = dict[str, float]


def dev(model: Scorer, pair: str, args: argparse.Namespace) -> Row:
    """Pearson and MCC. Raw text has other words than the labels, so it has no MCC."""
    gold = list(read_labelled(prefix := f"{args.qe}/{pair}/dev"))
    table = Table(f"{prefix}.da.tsv", ("original", "translation", "z_mean"), format="tsv", quoting="none")
    raw_src, raw_mt, assessments = zip(*(record.cells for record in table.records()), strict=True)
    for line, assessment in zip(gold, assessments, strict=True):
        line.scores["da"] = float(assessment)
    if args.raw:
        src, mt = raw_src, raw_mt
    else:
        src, mt = (tuple(read_lines(f"{prefix}.{side}")) for side in ("src", "mt"))
    every = slice(None, None, max(len(gold) // args.lines, 1))
    gold, src, mt = gold[every], src[every], mt[every]
    found = model.score(src, mt, pair, tokenized=not args.raw)
    if args.out:
        with open(os.path.join(args.out, f"{pair}.jsonl"), "w", encoding="utf-8") as file:
            file.writelines(f"{estimate.to_json()}\n" for estimate in found)
    row = {
        name: np.corrcoef([e.outputs[name] for e in found], [line.scores[name] for line in gold])[0, 1]
        for name in gold[0].scores
    }
    for name in () if args.raw else tag_names():
        tags = [tag == "BAD" for estimate in found for tag in getattr(estimate, name).tags]
        counts = tag_statistics(tags, [tag for line in gold for tag in line.tags[name]], [len(tags)])
        row[name] = tag_metrics(counts[0])["mcc"]
    if not args.raw:
        p_bad = [p for estimate in found for p in estimate.mt.p_bad]
        row["calibration"] = calibration_error(p_bad, [tag for line in gold for tag in line.tags["mt"]])
    return row


def calibration_error(p_bad: Sequence[float], is_bad: Sequence[bool]) -> float:
    """How far the words' mean ``p_bad`` is from their share of BAD, averaged over ten ranges of ``p_bad``."""
    ranges = np.minimum(np.multiply(p_bad, 10).astype(int), 9)
    return float(abs(np.bincount(ranges, np.subtract(p_bad, is_bad))).sum() / len(p_bad))


def gross(model: Scorer, pair: str, args: argparse.Namespace) -> Row:
    """The share of lines on which the post-edit has a lower hter than each kind of error."""
    src, right = (list(read_lines(f"{args.qe}/{pair}/dev.{side}")) for side in ("src", "pe"))
    words = [line.split() for line in right]
    wrong = {
        "copy": src,
        "unrelated": right[len(right) // 2 :] + right[: len(right) // 2],
        "half": [" ".join(line[: len(line) // 2]) for line in words],
        "loop": [" ".join(line + line[-3:] * 3) for line in words],
    }
    every = slice(None, None, max(len(src) // args.lines, 1))
    best = _hter(model, src[every], right[every], pair, True)
    return {
        kind: (best < _hter(model, src[every], mt[every], pair, True)).mean() for kind, mt in wrong.items()
    }


def misaligned(model: Scorer, args: argparse.Namespace) -> Row:
    """With a fifth of the lines misaligned, the share of those that keeping the best 80% removes."""
    src, mt = (list(read_lines(f"{args.news}.{language}")) for language in ("en", "zh"))
    chosen = random.Random(1).sample(range(len(src)), len(src) // 5)
    partners = {"any line": chosen[1:] + chosen[:1], "the next line": [(i + 1) % len(src) for i in chosen]}
    row: Row = {}
    scores = _hter(model, src, mt, "en-zh", False)
    for name, others in partners.items():
        scores[chosen] = _hter(model, [src[i] for i in chosen], [mt[i] for i in others], "en-zh", False)
        row[name] = 1 - best_share(-scores, 0.8)[chosen].mean()
    return row


def _hter(model: Scorer, src: Sequence[str], mt: Sequence[str], pair: str, tokenized: bool) -> np.ndarray:
    return np.array([e.hter for e in model.score(src, mt, pair, tokenized=tokenized, outputs=["hter"])])


def _show(name: str, row: Row) -> Row:
    print(name, *(f"{key} {value:.3f}" for key, value in row.items()), sep="  ", flush=True)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("checks", nargs="+", choices=["dev", "gross", "misaligned"])
    add("--model", default="builtin")
    add("--precision", default="fp32")
    add("--qe", default="runs/data/wmt21-qe", metavar="FOLDER", help="with a subfolder for each pair")
    add("--raw", action="store_true", help="dev reads the raw text of dev.da.tsv")
    add("--out", metavar="FOLDER", help="where dev keeps its predictions, for fairseq-qe evaluate")
    add("--lines", type=int, default=1000, metavar="N", help="of each dev set, evenly spaced")
    add("--news", default="runs/data/ntrex/news", metavar="PREFIX", help="of parallel .en and .zh files")
    args = parser.parse_args()
    if args.out:
        os.makedirs(args.out, exist_ok=True)
    model = fairseq_qe.load(args.model, precision=args.precision)
    by_pair: dict[str, Callable[[Scorer, str, argparse.Namespace], Row]] = {"dev": dev, "gross": gross}
    for check in args.checks:
        start = time.perf_counter()
        if check in by_pair:
            rows = [_show(pair, by_pair[check](model, pair, args)) for pair in PAIRS]
            _show("mean ", {key: float(np.mean([row[key] for row in rows])) for key in rows[0]})
        else:
            _show("removed", misaligned(model, args))
        print(f"{check} took {time.perf_counter() - start:.0f} s")


if __name__ == "__main__":
    main()
