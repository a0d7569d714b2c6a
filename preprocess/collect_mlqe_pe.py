#!/usr/bin/env python3
"""Gather one split of MLQE-PE from its unpacked archives into the WMT layout."""

import argparse
from pathlib import Path

from da_from_tsv import read_scores
from script import run, write_rows

from fairseq_qe.errors import InputError
from fairseq_qe.io.lines import read_lines, zip_aligned

SUFFIXES = ("src", "mt", "pe", "hter", "tags", "source_tags")


def find_one(folder: Path, pattern: str) -> Path:
    """Find a file at any depth, since the archives do not name their folders alike."""
    found = list(folder.rglob(pattern))
    if len(found) != 1:
        raise InputError(f"{folder}: expected one file named {pattern}, found {len(found)}")
    return found[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", choices=["train", "dev", "test"])
    parser.add_argument("post_editing", type=Path, help="folder of the unpacked post-editing archive")
    parser.add_argument("out", help="prefix of the output files")
    parser.add_argument("--da", type=Path, metavar="FOLDER", help="the unpacked direct-assessment archive")
    args = parser.parse_args()

    paths = {suffix: find_one(args.post_editing, f"{args.split}*.{suffix}") for suffix in SUFFIXES}
    columns = [list(read_lines(path)) for path in paths.values()]
    if args.da:
        paths["da"] = find_one(args.da, f"{args.split}*.df.short.tsv")
        columns.append([str(score) for score in read_scores(paths["da"])])
    rows = zip_aligned([str(path) for path in paths.values()], columns)
    write_rows(rows, [f"{args.out}.{suffix}" for suffix in paths], paths.values())
    if args.da:  # The only copy of the untokenised text.
        write_rows(([line] for line in read_lines(paths["da"])), [f"{args.out}.da.tsv"], paths.values())


if __name__ == "__main__":
    run(main)
