#!/usr/bin/env python3
"""Turn one language pair's gold test labels of WMT21 or WMT22, as distributed, into a data set for evaluate.

WMT21 has a token a line, in task2_wordlevel_mt.tags, _gaps.tags and _src.tags. WMT22 has a line of tags for
each line of its .mt_tok. The result is PREFIX.src, PREFIX.mt, PREFIX.tags and so on.
"""

import argparse
import os
from collections import defaultdict
from pathlib import Path

from script import run, write_rows

from fairseq_qe.errors import InputError
from fairseq_qe.formats.wmt_layout import all_data_files, format_tags, parse_tags
from fairseq_qe.io.lines import read_lines, zip_aligned
from fairseq_qe.io.output import prefixed

# A row of WMT21: language pair, system, kind of token, line, index, token and tag.
_COLUMNS = 7
# For each file of the result, the names that its source may have. The first that exists is taken.
_WHOLE_LINES = {
    "src": ["*.src_tok", "*.src"],
    "mt": ["*.mt_tok", "*.mt"],
    "hter": ["*.hter"],
    "da": ["*.da", "*.da_score", "*.mqm_z_score"],
    "tags": ["*.tags"],
}

Tokens = list[tuple[str, bool]]


def find(folder: Path, patterns: list[str]) -> Path | None:
    """The one file in the folder, at any depth, that the first matching pattern names."""
    for pattern in patterns:
        found = sorted(path for path in folder.rglob(pattern) if not path.name.startswith("."))
        if len(found) > 1:
            raise InputError(f"{folder}: has {found[0]} and {found[1]}; give one language pair's folder")
        if found:
            return found[0]
    return None


def read_tokens(path: Path) -> dict[int, Tokens]:
    """Each line's tokens and whether they are BAD, by the line's number from 0."""
    lines: dict[int, Tokens] = defaultdict(list)
    for number, row in enumerate(read_lines(path), 1):
        if not row.strip():
            continue
        cells = row.split("\t")
        try:
            if len(cells) != _COLUMNS:
                raise ValueError(f"expected {_COLUMNS} tab-separated columns, found {len(cells)}")
            line, index, tags = int(cells[3]), int(cells[4]), parse_tags(cells[6])
            if index != len(lines[line]) or len(tags) != 1 or len(cells[5].split()) != 1:
                raise ValueError(f"expected token {len(lines[line])} of line {line}, and its tag")
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
        lines[line].append((cells[5].strip(), tags[0]))
    if not lines:
        raise InputError(f"{path}: is empty")
    return lines


def token_columns(mt_file: Path, gap_file: Path | None, src_file: Path | None) -> dict[str, list[str]]:
    """The lines of each file that WMT21's tokens give, by its suffix."""
    mt, gaps, src = (read_tokens(path) if path else None for path in (mt_file, gap_file, src_file))
    columns: dict[str, list[str]] = defaultdict(list)
    for line in range(max(max(tokens) for tokens in (mt, gaps, src) if tokens) + 1):
        words = mt[line] if mt else []
        gap_tags = [is_bad for _, is_bad in gaps[line]] if gaps else None
        if gap_tags is not None and len(gap_tags) != len(words) + 1:
            raise InputError(f"{gap_file}: line {line} has {len(words)} words but {len(gap_tags)} gaps")
        columns["mt"].append(" ".join(word for word, _ in words))
        columns["tags"].append(format_tags([is_bad for _, is_bad in words], gap_tags))
        if src:
            columns["src"].append(" ".join(word for word, _ in src[line]))
            columns["source_tags"].append(format_tags([is_bad for _, is_bad in src[line]]))
    return columns


def read_columns(folder: Path) -> dict[str, list[str]]:
    """The lines of each file of the data set, by its suffix."""
    columns = {}
    if mt_file := find(folder, ["*wordlevel_mt.tags"]):
        columns = token_columns(
            mt_file, find(folder, ["*wordlevel_gap*.tags"]), find(folder, ["*wordlevel_src.tags"])
        )
    for suffix, patterns in _WHOLE_LINES.items():
        if suffix not in columns and (path := find(folder, patterns)):
            columns[suffix] = list(read_lines(path))
    if not columns.keys() - {"src", "mt"}:
        raise InputError(f"{folder}: has no gold labels of WMT21 or WMT22")
    if "mt" in columns and "tags" in columns and not mt_file:
        lines = zip_aligned([f"{folder}'s .mt", f"{folder}'s .tags"], [columns["mt"], columns["tags"]])
        columns["tags"] = [_without_last_tag(words, tags) for words, tags in lines]
    for side in columns.keys() & {"src", "mt"}:
        columns[side] = list(map(_without_end_mark, columns[side]))
    return columns


def _without_end_mark(words: str) -> str:
    """WMT22 ends each line with <EOS>, which a model would read as a word."""
    return words.rstrip().removesuffix("<EOS>").rstrip()


def _without_last_tag(words: str, tags: str) -> str:
    """Drop WMT22's tag for the end of the line, whether or not the text shows that end."""
    all_tags, count = tags.split(), len(_without_end_mark(words).split())
    return " ".join(all_tags[:count]) if len(all_tags) == count + 1 else tags


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="one language pair's, unpacked")
    parser.add_argument("prefix", metavar="PREFIX", help="of the new files, for evaluate --gold PREFIX")
    args = parser.parse_args()
    if not os.path.isdir(args.folder):
        raise InputError(f"{args.folder}: no such folder")
    if existing := all_data_files(args.prefix):
        raise InputError(f"{existing[0]}: already exists; remove it or choose another prefix")
    columns = read_columns(args.folder)
    names = [f"{args.folder}'s .{suffix}" for suffix in columns]
    write_rows(zip_aligned(names, list(columns.values())), prefixed(args.prefix, columns))


if __name__ == "__main__":
    run(main)
