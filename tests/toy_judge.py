"""Toy data with error spans. A tiny model cannot compare meanings, so three words are always wrong."""

import json
import random

from support import lines, write

CRITICAL, MAJOR, MINOR = "狗", "车", "帽"
WRONG_WORDS = {
    CRITICAL: ("critical", "meaning", 10),
    MAJOR: ("major", "addition", 5),
    MINOR: ("minor", "style", 1),
}


def judge_options(encoders):
    return (
        f"--task quality_estimation --arch qe_judge --langs en-de --encoder {encoders}/bert "
        f"--aligner {encoders}/electra --hint-layer 1 --adapter-rank 2 --head-lr 1e-2 "
        "--other-languages en,de,fr,zh"
    )


def write_rated(folder, parallel):
    """Write ``spans.*`` and ``spans-dev.*``: each right line, and then the same with a wrong word."""
    rng = random.Random(1)
    for split, name, count in (("train", "spans", 120), ("valid", "spans-dev", 20)):
        rows = []
        for src, mt in zip(
            *(lines(parallel / f"{split}.{lang}")[:count] for lang in ("en", "de")), strict=True
        ):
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
