#!/usr/bin/env python3
"""Turn WMT23's and WMT24's judgements and DEMETR into dev and test halves, for measuring only."""

import argparse
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from corpus_files import expecting, find_files, read_json, write_set
from document_splits import halve
from script import run
from wmt_judgements import WMT24_PAIRS, Row, read_wmt23, read_wmt24

from fairseq_qe.io.lines import read_lines
from fairseq_qe.io.output import new_folder

DEMETR_PAIRS = {"chinese_simple": "zh-en", "german": "de-en", "spanish": "es-en"}


def bare(text: str) -> str:
    """The text without spaces or case, since some training data is tokenised."""
    return "".join(text.split()).casefold()


def read_demetr(folder: Path) -> Iterator[Row]:
    """Yield each translation beside a change to it that was really made."""
    for path in find_files(folder, "dataset/*.json"):
        with expecting("DEMETR", path):
            for record in read_json(path):
                if record["pert_check"] and record["lang_tag"] in DEMETR_PAIRS:
                    yield {
                        "domain": DEMETR_PAIRS[record["lang_tag"]],
                        "src": record["src_sent"],
                        "right": record["mt_sent"],
                        "wrong": record["pert_sent"],
                        "kinds": record["pert_name"],
                    }


def choose_halves(rows: Sequence[Row], unit: str) -> dict[str, str]:
    """The half for each value of the rows' cell ``unit``."""
    return halve({row[unit]: row["domain"] for row in rows}, Counter(row[unit] for row in rows))


def write_halves(folder: Path, rows: Sequence[Row], unit: str, halves: Mapping[str, str]) -> None:
    """Write dev and test, with the lines of a source together. A source in two documents has one half."""
    by_source: dict[str, list[Row]] = {}
    for row in rows:
        by_source.setdefault(row["src"], []).append(row)
    for split in ("dev", "test"):
        if chosen := [
            row for group in by_source.values() if halves[group[0][unit]] == split for row in group
        ]:
            write_set(folder / split, [suffix for suffix in chosen[0] if suffix != "domain"], chosen)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="JUDGED_FOLDER", help="holds wmt23/, wmt24/ and demetr/")
    parser.add_argument("out", metavar="OUT", help="a new folder, for SET/PAIR/{dev,test}.*")
    parser.add_argument(
        "--without",
        nargs="+",
        default=[],
        metavar="FILE",
        help="training text: leave out DEMETR's sources that are among its lines",
    )
    args = parser.parse_args()
    trained = {bare(line) for path in args.without for line in read_lines(path)}

    with new_folder(args.out) as out:
        wmt23 = list(read_wmt23(args.folder / "wmt23"))
        write_halves(Path(out, "wmt23/zh-en"), wmt23, "docs", choose_halves(wmt23, "docs"))

        wmt24 = {pair: list(read_wmt24(args.folder / "wmt24", pair)) for pair in WMT24_PAIRS}
        halves = choose_halves([row for rows in wmt24.values() for row in rows], "docs")
        for pair, rows in wmt24.items():
            write_halves(Path(out, "wmt24", pair), rows, "docs", halves)

        demetr = list(read_demetr(args.folder / "demetr"))
        halves = choose_halves(demetr, "src")  # Before any are left out, so that --without moves no source.
        for pair in DEMETR_PAIRS.values():
            rows = [row for row in demetr if row["domain"] == pair and bare(row["src"]) not in trained]
            write_halves(Path(out, "demetr", pair), rows, "src", halves)


if __name__ == "__main__":
    run(main)
