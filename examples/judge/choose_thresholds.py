"""Print thresholds for ``fairseq-qe export`` at which a judge leaves most right lines alone.

The right lines are from the dev sets: people's translations of news, and those in which MQM's raters found
next to nothing. preprocess/ must be on the PYTHONPATH.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np
from contrasts import right_pairs
from contrasts.lines import RightPair
from script import run

import fairseq_qe
from fairseq_qe.formats.segment import Segment
from fairseq_qe.outputs import is_span
from fairseq_qe.scoring.scorer import Scorer
from fairseq_qe.text.languages import LanguagePair

# The share of right lines that may get a mark of each kind. People's translations do have some faults.
_MARKED_SHARES = {"mt_errors": 0.15, "src_errors": 0.05, "mt": 0.25, "src": 0.25, "gaps": 0.05}
# Whatever the right lines allow, a less likely error is not worth a reader's time, and a likelier one is.
_LOWEST, _HIGHEST = 0.25, 0.75


def draw_right_pairs(data: Path, count: int, random: Random) -> list[RightPair]:
    languages = sorted({path.suffix[1:] for path in (data / "ntrex").glob("dev.*")} - {"docs", "en", "bo"})
    news = [pair for code in languages for pair in right_pairs.parallel_pairs(data / "ntrex/dev", "en", code)]
    rated = right_pairs.faultless_pairs(data / "mqm", ["google-dev", "bio-dev"])
    return right_pairs.draw(news, count // 2, random, 0.3) + right_pairs.draw(rated, count // 2, random)


def highest_probabilities(model: Scorer, pairs: Sequence[RightPair]) -> dict[str, list[float]]:
    """For each kind of mark, each line's highest probability of one."""
    highest: dict[str, list[float]] = {name: [] for name in _MARKED_SHARES}
    for languages in dict.fromkeys(pair[:2] for pair in pairs):
        pipeline = model.pipeline(LanguagePair(*languages), tokenized=False)
        lines = pipeline.cut(Segment(pair.src, pair.mt) for pair in pairs if pair[:2] == languages)
        for predictions in pipeline.ensemble.predict(lines, list(highest)):
            for name, (values,) in predictions.items():
                highest[name].append(float((values[:, 0] if is_span(name) else values).max()))
    return highest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data", type=Path, help="has ntrex and mqm")
    parser.add_argument("--lines", type=int, default=1000, help="how many right lines to draw (1000)")
    args = parser.parse_args()
    pairs = draw_right_pairs(args.data, args.lines, Random(1))
    for name, highest in highest_probabilities(fairseq_qe.load(args.model), pairs).items():
        threshold = np.quantile(highest, 1 - _MARKED_SHARES[name])
        print(f"{name}={threshold.clip(_LOWEST, _HIGHEST):.2f}")


if __name__ == "__main__":
    run(main)
