"""Time and peak memory of reading and annotating a generated TMX file. Run it once for each size."""

import argparse
import resource
import tempfile
import time
from itertools import cycle
from pathlib import Path

from fairseq_qe.formats.deliveries.delivery import Delivery
from fairseq_qe.formats.deliveries.notes import Annotation
from fairseq_qe.formats.findings import Finding

UNIT = """<tu tuid="{0}">
<tuv xml:lang="en"><seg>Order {0} leaves our <ph x="1">&lt;br/></ph>warehouse in 8 days.</seg></tuv>
<tuv xml:lang="de"><seg>Auftrag {0} verlässt unser <ph x="1">&lt;br/></ph>Lager in 3 Tagen.</seg></tuv>
</tu>
"""
FINDING = Finding("mt", 0, 7, "critical", "number", "rule", "the source has 8, and the translation 3")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("segments", type=int)
    segments = parser.parse_args().segments
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "memory.tmx")
        with open(path, "w", encoding="utf-8") as file:
            file.write('<tmx version="1.4"><header srclang="en"/><body>\n')
            file.writelines(map(UNIT.format, range(segments)))
            file.write("</body></tmx>\n")
        start = time.process_time()
        count = sum(1 for _ in Delivery(path))
        read = time.process_time()
        one_in_ten = [Annotation("reject", 40, [FINDING]), *[Annotation("pass", 90)] * 9]
        Delivery(path).annotate(Path(folder, "copy.tmx"), cycle(one_in_ten))
        print(
            f"{count:,} segments, {path.stat().st_size / 1e6:.0f} MB: read in {read - start:.1f} s, "
            f"annotated in {time.process_time() - read:.1f} s, "
            f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB"
        )


if __name__ == "__main__":
    main()
