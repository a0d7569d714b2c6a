"""Measure how well a model judges meaning.

    python -m benchmarks.judge wmt23 demetr --sources 40 --save runs/judge/old
    python -m benchmarks.judge wmt23 demetr --sources 40 --model new.pt --against runs/judge/old

wmt23, wmt24  order and error spans, beside people's ratings of systems
picks         the translations that reranking with the consensus picks among wmt23's systems
demetr        a translation against the same with one change
labels        a short interface string's translation against another string's
tibetan       a line's translation against its neighbour's, and against its own first half
ntrex         the verdicts on people's translations, by language
delivery      the verdicts on a model-written delivery, half of it with one planted error

preprocess/README.md tells how to fetch the data. Intervals are 95%, by a paired bootstrap over sources.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.judge import contrasts, picks, rated, verdicts
from benchmarks.judge.figures import Figure, difference_interval
from benchmarks.judge.predictions import Line, Predictor, saved_predictions
from benchmarks.judge.trial import Options, Trial
from fairseq_qe.errors import InputError

SETS = {
    "wmt23": rated.wmt23,
    "wmt24": rated.wmt24,
    "picks": picks.picks,
    "demetr": contrasts.demetr,
    "labels": contrasts.labels,
    "tibetan": contrasts.tibetan,
    "ntrex": verdicts.ntrex,
    "delivery": verdicts.delivery,
}
MAIN_PEER = "CometKiwi"


def comparison(lines: Sequence[Line], ours: Figure, theirs: Figure, name: str) -> str:
    once = np.ones(len(lines))
    low, high = difference_interval(lines, ours, theirs)
    return f"{name} {theirs(once):.3f}, difference {ours(once) - theirs(once):+.3f} [{low:+.3f}, {high:+.3f}]"


def report(trial: Trial, split: str, predictor: Predictor, against: Path | None) -> None:
    name, lines = f"{trial.name}.{split}", trial.lines
    others = trial.measure(saved_predictions(against, name, lines)) if against else {}
    figures = trial.measure(predictor.predict(name, lines))
    once, width = np.ones(len(lines)), max(map(len, figures))
    print(f"{name}: {len(set(lines))} distinct lines of {len({line.source for line in lines})} sources")
    for label, figure in figures.items():
        beside = f"  {comparison(lines, figure, others[label], str(against))}" if against else ""
        print(f"  {label:{width}}  {figure(once):.3f}{beside}")
    for label, figure in trial.peers.get(MAIN_PEER, {}).items():
        print(f"  {label}, beside {comparison(lines, figures[label], figure, MAIN_PEER)}")
    for peer, own in trial.peers.items():
        print(f"  {peer}:", ", ".join(f"{label} {figure(once):.3f}" for label, figure in own.items()))
    sys.stdout.flush()


def parse_arguments(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "benchmarks.judge", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("sets", nargs="+", choices=list(SETS))
    add("--model", default="builtin")
    add("--precision", default=os.environ.get("FAIRSEQ_QE_PRECISION") or "auto")
    add("--split", choices=["dev", "test"], default="dev")
    add("--sources", type=int, metavar="N", help="a fixed sample of each language pair (default: all)")
    add("--save", type=Path, metavar="FOLDER", help="keep each line's predictions, and reuse those there")
    add("--against", type=Path, metavar="FOLDER", help="compare with another model's saved predictions")
    add(
        "--data", type=Path, default="runs/data", metavar="FOLDER", help="has judged/, catalogues/ and ntrex/"
    )
    add("--bo-zh", type=Path, metavar="FOLDER", help="classical text (default: bo-zh/ under --data)")
    add("--languages", nargs="+", default=[], metavar="CODE", help="the targets for labels and ntrex")
    add("--all-kinds", action="store_true", help="demetr scores its other kinds beside the critical ones")
    return parser.parse_args(arguments)


def main(arguments: Sequence[str] | None = None) -> None:
    args = parse_arguments(arguments)
    bo_zh = args.bo_zh or args.data / "bo-zh"
    options = Options(args.data, bo_zh, args.split, args.sources, args.languages, args.all_kinds)
    try:
        if args.sources is not None and args.sources < 1:
            raise InputError("--sources: must be 1 or more")
        trials = [trial for name in args.sets for trial in SETS[name](options)]
        for trial in trials:
            if not trial.lines:
                raise InputError(f"{args.data}: found no {args.split} lines for {trial.name}")
        predictor = Predictor(args.model, args.precision, args.save)
        for trial in trials:
            report(trial, args.split, predictor, args.against)
    except (InputError, OSError) as error:
        sys.exit(f"benchmarks.judge: error: {error}")


if __name__ == "__main__":
    main()
