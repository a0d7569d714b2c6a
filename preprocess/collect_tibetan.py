#!/usr/bin/env python3
"""Collect MITRA's Tibetan-Chinese pairs, and the Derge Kangyur without the works that they are judged on."""

import argparse
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from random import Random

import regex
from script import run, write_rows

from fairseq_qe.errors import InputError
from fairseq_qe.io.lines import read_lines

_JUDGED_PAIRS = 2000
# Of the works, one in this many goes to dev, and one to test.
_JUDGED_WORKS = 25
_VOLUMES = range(35, 73)
_SCRIPTS = [regex.compile(r"\p{Tibetan}"), regex.compile(r"\p{Han}")]
# A segment such as K12D0556_H0514:1a-2 is of work 556 in the Derge catalogue. Some name several.
_DERGE = regex.compile(r"D(\d+)")
_NEW_WORK = regex.compile(r"\{[DT](\d+)[^}]*\}")
_PAGE, _CORRECTED = regex.compile(r"\[\d[^]]*\]"), regex.compile(r"[({][^,(){}]*,([^(){}]*)[)}]")
_PASSAGE_END = regex.compile(r"(?<=[།ག] །)(?!།) *")

Pair = tuple[str, str]


def read_works(folder: Path) -> tuple[dict[int, list[Pair]], dict[int, set[int]]]:
    """The pairs of each work, and all the catalogue numbers that it goes by."""
    pairs, numbers = defaultdict(list), defaultdict(set)
    for path in sorted(folder.rglob("tsv/*.tsv")):
        for cells in (line.split("\t") for line in read_lines(path)):
            for name, tibetan, _, chinese in (cells, cells[2:] + cells[:2]) if len(cells) == 4 else ():
                found = list(map(int, _DERGE.findall(name.partition(":")[0])))
                if found and _SCRIPTS[0].search(tibetan) and _SCRIPTS[1].search(chinese):
                    pairs[min(found)].append((tibetan.strip(), chinese.strip()))
                    numbers[min(found)].update(found)
    return pairs, numbers


def read_documents(folder: Path, left_out: Collection[int]) -> Iterator[str]:
    """A passage a line, and a blank line after each work. A work may run on into the next volume."""
    paths = [
        path for path in sorted(folder.rglob("text/[0-9][0-9][0-9]*.txt")) if int(path.name[:3]) in _VOLUMES
    ]
    if not paths:
        raise InputError(f"{folder}: has no volume of the Kangyur")
    _, *parts = _NEW_WORK.split("".join(_PAGE.sub("", line) for path in paths for line in read_lines(path)))
    for number, text in zip(parts[::2], parts[1::2], strict=True):
        plain = regex.sub(r"[][#\\]", "", _CORRECTED.sub(r"\1", text))
        if int(number) not in left_out and plain.strip():
            yield from filter(None, map(str.strip, _PASSAGE_END.split(plain)))
            yield ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("mitra", "kangyur", "out"):
        parser.add_argument(name, type=Path, help="a folder")
    args = parser.parse_args()

    pairs, numbers = read_works(args.mitra)
    if len(pairs) < 3:
        raise InputError(f"{args.mitra}: has Tibetan-Chinese pairs of only {len(pairs)} works")
    random, count = Random(1), max(len(pairs) // _JUDGED_WORKS, 1)
    works = random.sample(sorted(pairs), len(pairs))
    left_out = {number for work in works[: 2 * count] for number in numbers[work]}
    train = [work for work in works if left_out.isdisjoint(numbers[work])]
    for split, chosen in {"dev": works[:count], "test": works[count : 2 * count], "train": train}.items():
        rows = [pair for work in sorted(chosen) for pair in pairs[work]]
        rows = rows if split == "train" else random.sample(rows, min(len(rows), _JUDGED_PAIRS))
        write_rows(rows, [args.out / f"{split}.{lang}" for lang in ("bo", "zh")])
    write_rows(zip(read_documents(args.kangyur, left_out)), [args.out / "documents.bo"])


if __name__ == "__main__":
    run(main)
