"""Time and peak memory of reading, annotating and checking a generated TMX file, one size a run."""

import argparse
import os
import resource
import tempfile
import time
from itertools import cycle
from pathlib import Path

from fairseq_qe.cli.main import main as run_command
from fairseq_qe.formats.deliveries.delivery import Delivery
from fairseq_qe.formats.deliveries.notes import Annotation
from fairseq_qe.formats.findings import Finding

UNIT = """<tu tuid="{0}">
<tuv xml:lang="en"><seg>Order {0} leaves our <ph x="1">&lt;br/></ph>warehouse in 8 days.</seg></tuv>
<tuv xml:lang="de"><seg>Auftrag {0} verlässt unser <ph x="1">&lt;br/></ph>Lager in 3 Tagen.</seg></tuv>
</tu>
"""
FINDING = Finding("mt", 0, 7, "critical", "number", "rule", "the source has 8, and the translation 3")


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("segments", type=int)
    parser.add_argument("--check", action="store_true", help="time check --rules-only instead")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "memory.tmx")
        with open(path, "w", encoding="utf-8") as file:
            file.write('<tmx version="1.4"><header srclang="en"/><body>\n')
            file.writelines(map(UNIT.format, range(args.segments)))
            file.write("</body></tmx>\n")
        start = time.process_time()
        if args.check:
            run_command(["check", str(path), "--rules-only", "--format", "jsonl", "--out", os.devnull])
            print(f"checked in {time.process_time() - start:.1f} s, peak memory {peak_megabytes():.0f} MB")
            return
        count = sum(1 for _ in Delivery(path))
        read = time.process_time()
        one_in_ten = [Annotation("reject", 40, [FINDING]), *[Annotation("pass", 90)] * 9]
        Delivery(path).annotate(Path(folder, "copy.tmx"), cycle(one_in_ten))
        print(
            f"{count:,} segments, {path.stat().st_size / 1e6:.0f} MB: read in {read - start:.1f} s, "
            f"annotated in {time.process_time() - read:.1f} s, "
            f"peak memory {peak_megabytes():.0f} MB"
        )


if __name__ == "__main__":
    main()
