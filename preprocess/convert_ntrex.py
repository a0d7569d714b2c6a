#!/usr/bin/env python3
"""Divide NTREX's news lines into train, dev and test by document, alike in every language."""

import argparse
from pathlib import Path

from corpus_files import find_files, write_set
from document_splits import stable_fraction
from script import run

from fairseq_qe.io.lines import read_aligned
from fairseq_qe.io.output import new_folder
from fairseq_qe.text.languages import check_language, standard_tag

# Where the standard spelling of NTREX's code is not the usual one.
_CODES = {"zho-CN": "zh", "zho-TW": "zh-Hant", "srp-Cyrl": "sr", "fil": "tl", "nob": "nb"}


def language_of(path: Path) -> str:
    code = path.stem.partition(".")[2]
    return _CODES.get(code) or standard_tag(check_language(code))


def choose_splits(documents: set[str]) -> dict[str, str]:
    """A tenth of the documents each for dev and test, and the rest for training."""
    ordered = sorted(documents, key=stable_fraction)
    tenth = round(len(ordered) / 10)
    splits = ["dev"] * tenth + ["test"] * tenth + ["train"] * (len(ordered) - 2 * tenth)
    return dict(zip(ordered, splits, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="NTREX_FOLDER", help="holds NTREX-128/")
    parser.add_argument("out", metavar="OUT", help="a new folder, for SPLIT.LANGUAGE and SPLIT.docs")
    args = parser.parse_args()

    paths = {"docs": args.folder / "DOCUMENT_IDS.tsv"}
    for pattern in ("NTREX-128/newstest2019-src.*.txt", "NTREX-128/newstest2019-ref.*.txt"):
        for path in find_files(args.folder, pattern):
            paths.setdefault(language_of(path), path)
    rows = [dict(zip(paths, cells, strict=True)) for cells in read_aligned(list(paths.values()))]
    splits = choose_splits({row["docs"] for row in rows})
    with new_folder(args.out) as out:
        for split in ("train", "dev", "test"):
            write_set(Path(out, split), list(paths), (row for row in rows if splits[row["docs"]] == split))


if __name__ == "__main__":
    run(main)
