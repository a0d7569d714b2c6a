#!/usr/bin/env python3
"""Copy parallel text, checking that its sides match line for line and leaving out held-out sentences."""

import argparse
import sys

from script import run, write_rows

from fairseq_qe.io.encodings import Encoding
from fairseq_qe.io.lines import read_aligned


def _key(line: str) -> str:
    return "".join(line.split())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    sides = ("SRC", "TGT")
    parser.add_argument("--text", nargs=2, metavar=sides, required=True, help="the files to read")
    parser.add_argument("--out", nargs=2, metavar=sides, required=True, help="the files to write")
    parser.add_argument(
        "--without",
        nargs=2,
        metavar=sides,
        action="append",
        default=[],
        help="drop a pair if either side is in this set, whitespace aside; may be repeated",
    )
    parser.add_argument("--encoding", default="utf-8", help="of the inputs (default: %(default)s)")
    args = parser.parse_args()

    encodings = [Encoding(args.encoding, "--encoding")] * 2
    held_out = [pair for files in args.without for pair in read_aligned(files, encodings)]
    sources, targets = {_key(src) for src, _ in held_out}, {_key(tgt) for _, tgt in held_out}
    pairs = list(read_aligned(args.text, encodings))
    kept = [(src, tgt) for src, tgt in pairs if _key(src) not in sources and _key(tgt) not in targets]
    write_rows(kept, args.out, [*args.text, *(path for files in args.without for path in files)])
    if args.without:
        print(f"dropped {len(pairs) - len(kept)} of {len(pairs)} pairs as held out", file=sys.stderr)


if __name__ == "__main__":
    run(main)
