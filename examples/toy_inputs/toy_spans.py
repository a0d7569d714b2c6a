"""Toy data with error spans. A tiny model cannot compare meanings, so three words are always wrong."""

import json
import random
from itertools import islice
from pathlib import Path

from fairseq_qe.io.lines import read_aligned
from toy_files import write

CRITICAL, MAJOR, MINOR = "狗", "车", "帽"
WRONG_WORDS = {
    CRITICAL: ("critical", "meaning", 10),
    MAJOR: ("major", "addition", 5),
    MINOR: ("minor", "style", 1),
}


def write_rated(folder: Path, parallel: Path) -> None:
    """Write ``spans.*`` and ``spans-dev.*``: each right line, and then the same with a wrong word."""
    rng = random.Random(1)
    for split, name, count in (("train", "spans", 120), ("valid", "spans-dev", 20)):
        rows = []
        for src, mt in islice(read_aligned([parallel / f"{split}.en", parallel / f"{split}.de"]), count):
            src, mt = src.replace(" .", "."), mt.replace(" .", ".")
            word, (severity, kind, points) = rng.choice(list(WRONG_WORDS.items()))
            start = rng.choice([place + 1 for place, character in enumerate(mt) if character == " "])
            error = {
                "side": "mt",
                "start": start,
                "end": start + len(word),
                "severity": severity,
                "kind": kind,
            }
            rows += [
                (src, mt, "[]", 0),
                (src, f"{mt[:start]}{word} {mt[start:]}", json.dumps([error]), points),
            ]
        for suffix, column in zip(("src", "mt", "errors", "mqm"), zip(*rows, strict=True), strict=True):
            write(folder / f"{name}.{suffix}", column)
