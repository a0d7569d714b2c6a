"""How often ``fairseq-qe label`` gives the HTER and the tags that MLQE-PE distributes."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from fairseq_qe.formats.numbers import parse_number
from fairseq_qe.io.lines import read_aligned
from fairseq_qe.labels.writer import PostEditFiles, write_labels

# Both sides are rounded to six decimals.
TOLERANCE = 1.5e-6


def agreement(prefix: Path) -> tuple[int, int, int, int]:
    """The number of lines, and of those with the same HTER, the same tags, and both."""
    with TemporaryDirectory() as folder:
        lines = write_labels(PostEditFiles([f"{prefix}.mt", f"{prefix}.pe"]), f"{folder}/made")
        paths = [f"{start}.{kind}" for kind in ("hter", "tags") for start in (f"{folder}/made", prefix)]
        same = [
            (abs(float(hter) - min(parse_number(given), 1)) < TOLERANCE, tags.split() == given_tags.split())
            for hter, given, tags, given_tags in read_aligned(paths)
        ]
    return lines, sum(hter for hter, _ in same), sum(tags for _, tags in same), sum(map(all, same))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds PAIR/SPLIT.mt, .pe, .hter and .tags for each pair")
    parser.add_argument("--split", default="dev", help="default: dev")
    args = parser.parse_args()
    post_edits = sorted(args.data.glob(f"*/{args.split}.pe"))
    if not post_edits:
        sys.exit(f"{args.data}: found no PAIR/{args.split}.pe")
    print("| Pair | Lines | Same HTER | Same tags | Both |\n|---|--:|--:|--:|--:|")
    for path in post_edits:
        counts = " | ".join(f"{count:,}" for count in agreement(path.with_suffix("")))
        print(f"| {path.parent.name} | {counts} |", flush=True)


if __name__ == "__main__":
    main()
