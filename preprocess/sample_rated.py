#!/usr/bin/env python3
"""Draw lines that people rated, from MQM's corpora and from MLQE-PE, as OUT/PAIR/{mqm,mlqe}NAME.*."""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from random import Random
from statistics import linear_regression, pstdev

from contrasts.right_pairs import held_out_sources, sentence_key
from script import run, write_rows

from fairseq_qe.errors import InputError
from fairseq_qe.formats.span_labels import quality_of_penalty
from fairseq_qe.formats.wmt_layout import format_tags
from fairseq_qe.io.lines import read_aligned, read_lines

_MQM_SUFFIXES = ("src", "mt", "errors", "mqm")
_MLQE_SUFFIXES = ("src", "mt", "hter", "da", "tags", "source_tags", "quality")
_GROUP_LINES = 4
_LONGEST_SOURCE_BYTES = 800
# So many of MLQE-PE's lines are followed by their post-edit, which is taken to have this raw assessment.
_POST_EDIT_SHARE, _POST_EDIT_QUALITY = 0.2, 92.0

Row = Sequence[str]
# A language pair, and some translations of one source.
Group = tuple[str, list[Row]]


def mqm_groups(folder: Path, split: str, count: int, random: Random) -> list[Group]:
    """Draw groups of up to four translations. One whose ratings differ more is likelier to be drawn."""
    groups = []
    for path in sorted(folder.glob(f"*/{split}.mqm")):
        rows = read_aligned([path.with_suffix(f".{suffix}") for suffix in _MQM_SUFFIXES])
        for source, translations in groupby(rows, key=lambda row: row[0]):
            lines: list[Row] = list(translations)
            random.shuffle(lines)
            if len(source.encode()) <= _LONGEST_SOURCE_BYTES:
                starts = range(0, len(lines), _GROUP_LINES)
                groups += [(path.parent.name, lines[start : start + _GROUP_LINES]) for start in starts]

    def waiting_time(group: Group) -> float:
        return random.expovariate(4 + pstdev(quality_of_penalty(float(row[-1])) for row in group[1]))

    return sorted(groups, key=waiting_time)[:count]


def mlqe_groups(folder: Path, split: str, random: Random) -> Iterator[Group]:
    """Yield each line, with its mean raw assessment as its quality. Some come with their post-edit."""
    held_out = held_out_sources(folder) if split == "train" else set()
    for path in sorted(folder.glob(f"*/{split}.da.tsv")):
        header, *assessed = [line.split("\t") for line in read_lines(path)]
        means, z_means = [[float(row[header.index(name)]) for row in assessed] for name in ("mean", "z_mean")]
        slope, intercept = linear_regression(means, z_means)
        files = [
            path.parent / f"{split}.{suffix}" for suffix in ("src", "mt", "hter", "tags", "source_tags", "pe")
        ]
        for row, mean, z_mean in zip(read_aligned(files), means, z_means, strict=True):
            src, mt, hter, tags, source_tags, post_edit = row
            if sentence_key(src) in held_out:
                continue
            lines: list[Row] = [(src, mt, hter, f"{z_mean:.4f}", tags, source_tags, f"{mean:.2f}")]
            if split == "train" and float(hter) > 0 and mean < 80 and random.random() < _POST_EDIT_SHARE:
                words = len(post_edit.split())
                all_ok = [
                    format_tags([False] * words, [False] * (words + 1)),
                    format_tags([False] * len(src.split())),
                ]
                da = f"{slope * _POST_EDIT_QUALITY + intercept:.4f}"
                lines.append((src, post_edit, "0", da, *all_ok, str(_POST_EDIT_QUALITY)))
            yield path.parent.name, lines


def write_groups(groups: Sequence[Group], out: Path, name: str, suffixes: Sequence[str]) -> None:
    rows: dict[str, list[Row]] = defaultdict(list)
    for number, (pair, lines) in enumerate(groups):
        rows[pair] += [[*line, str(number)] for line in lines]
    for pair, own in rows.items():
        (out / pair).mkdir(parents=True, exist_ok=True)
        write_rows(own, [out / pair / f"{name}.{suffix}" for suffix in (*suffixes, "groups")])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("data", type=Path, help="has mqm and wmt21-qe")
    add("out", type=Path)
    add("--split", default="train", choices=["train", "dev"], help="the corpora's split to draw from (train)")
    add("--google", type=int, default=10000, help="how many groups to draw from Google's MQM (10000)")
    add("--bio", type=int, default=3500, help="the same for Bio-MQM (3500)")
    add("--mlqe", type=int, default=15000, help="how many sources to draw from MLQE-PE (15000)")
    add("--passes", type=int, default=1, help="how many times to draw all that, in new groups (1)")
    add("--seed", type=int, default=1)
    args = parser.parse_args()

    random = Random(args.seed)
    ending = "" if args.split == "train" else f"-{args.split}"
    mqm, mlqe = [], []
    for _ in range(args.passes):
        mqm += mqm_groups(args.data / "mqm", f"google{ending}", args.google, random)
        mqm += mqm_groups(args.data / "mqm", f"bio{ending}", args.bio, random)
        assessed = list(mlqe_groups(args.data / "wmt21-qe", args.split, random))
        mlqe += random.sample(assessed, min(args.mlqe, len(assessed)))
    if not (mqm and mlqe):
        raise InputError(f"{args.data}: lacks {'wmt21-qe' if mqm else 'mqm'}")
    write_groups(mqm, args.out, f"mqm{ending}", _MQM_SUFFIXES)
    write_groups(mlqe, args.out, f"mlqe{ending}", _MLQE_SUFFIXES)


if __name__ == "__main__":
    run(main)
