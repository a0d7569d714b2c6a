#!/usr/bin/env python3
"""Write the z_mean column of MLQE-PE's direct-assessment TSV as a .da file, one score a line."""

import argparse

from script import run, write_rows

from fairseq_qe.errors import InputError
from fairseq_qe.formats.numbers import parse_number
from fairseq_qe.io.encodings import Encoding
from fairseq_qe.io.lines import FilePath, display_name, read_lines

COLUMN = "z_mean"


def read_scores(path: FilePath, encoding: str = "utf-8") -> list[float]:
    """The score of every row. Blank lines are not rows."""
    name = display_name(path)
    # The sentences hold unbalanced quotes, so a quote never joins cells or lines as it does in CSV.
    rows = (
        (number, [cell.strip().strip('"') for cell in line.split("\t")])
        for number, line in enumerate(read_lines(path, Encoding(encoding, "--encoding")), 1)
        if line.strip()
    )
    number, header = next(rows, (1, []))
    header = [cell.lower() for cell in header]
    if header.count(COLUMN) != 1:
        raise InputError(
            f"{name}, line {number}: expected a tab-separated header with one {COLUMN} column, "
            f"found {header.count(COLUMN) or 'none'}"
        )
    column, scores = header.index(COLUMN), []
    for number, cells in rows:
        if len(cells) != len(header):
            raise InputError(
                f"{name}, line {number}: the header has {len(header)} tab-separated columns, "
                f"but this line has {len(cells)}"
            )
        try:
            scores.append(parse_number(cells[column]))
        except ValueError as error:
            raise InputError(f"{name}, line {number}: {COLUMN}: {error}") from None
    if not scores:
        raise InputError(f"{name}, line {number}: no rows follow the header")
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tsv", metavar="TSV", help="such as train.enzh.df.short.tsv; - for standard input")
    parser.add_argument("out", metavar="OUT", help="such as train.da; - for standard output")
    parser.add_argument("--encoding", default="utf-8", help="of the TSV (default: %(default)s)")
    args = parser.parse_args()
    write_rows(([str(score)] for score in read_scores(args.tsv, args.encoding)), [args.out], [args.tsv])


if __name__ == "__main__":
    run(main)
