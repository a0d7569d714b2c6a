"""A user's program: library.py METHOD MODEL PREFIX."""

import sys
from pathlib import Path

import fairseq_qe


def lines(suffix: object) -> list[str]:
    return Path(f"{sys.argv[3]}.{suffix}").read_text(encoding="utf-8").splitlines()


if __name__ == "__main__":
    method, model = sys.argv[1], fairseq_qe.load(sys.argv[2])
    if method == "rerank":
        beams = zip(*map(lines, range(10)), strict=True)
        print(*(ranking.best for ranking in model.rerank(lines("sources"), beams, "en-zh")), sep="\n")
    elif method == "stream":
        with (
            open(f"{sys.argv[3]}.en", encoding="utf-8") as src,
            open(f"{sys.argv[3]}.zh", encoding="utf-8") as mt,
        ):
            print(sum(estimate.hter for estimate in model.stream(src, mt, "en-zh")))
    else:
        print(len(getattr(model, method)(lines("en"), lines("zh"), "en-zh")))
