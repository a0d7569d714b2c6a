"""Trials of the verdicts: right translations should pass, and wrong ones should not."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.judge.figures import Figure, share
from benchmarks.judge.predictions import Line, Prediction
from benchmarks.judge.trial import Options, Trial
from fairseq_qe.io.lines import read_aligned, read_lines

VERDICTS = ("pass", "review", "reject")


def delivery(options: Options) -> Iterator[Trial]:
    """A model wrote this set, and planted one error in half of its lines. Tune nothing on it."""
    _, *rows = [line.split("\t") for line in read_lines(Path(__file__).with_name("delivery.tsv"))]
    lines = [Line(pair, source, translation) for _, pair, source, translation, _, _ in rows]
    kinds = [row[4] for row in rows]

    def measure(predictions: Sequence[Prediction]) -> dict[str, Figure]:
        held_back = [prediction.verdict != "pass" for prediction in predictions]
        groups = {"wrong": list(map(bool, kinds)), "right": [not kind for kind in kinds]}
        groups |= {kind: [own == kind for own in kinds] for kind in sorted(set(kinds) - {""})}
        return {f"held back: {name}": share(held_back, among) for name, among in groups.items()}

    yield Trial("delivery", lines, measure)


def ntrex(options: Options) -> Iterator[Trial]:
    """People's translations of news."""
    folder = options.data / "ntrex"
    present = {path.suffix[1:] for path in folder.glob(f"{options.split}.*")} - {"en", "docs"}
    lines = []
    for language in options.languages or sorted(present):
        rows = list(read_aligned([folder / f"{options.split}.{side}" for side in ("en", language)]))
        chosen = options.sample(source for source, _ in rows)
        lines += [Line(f"en-{language}", source, text) for source, text in rows if source in chosen]

    def measure(predictions: Sequence[Prediction]) -> dict[str, Figure]:
        groups = {"all": [True] * len(lines)}
        for pair in dict.fromkeys(line.pair for line in lines):
            groups[pair] = [line.pair == pair for line in lines]
        hits = {
            verdict: [prediction.verdict == verdict for prediction in predictions] for verdict in VERDICTS
        }
        return {
            f"{name}: {verdict}": share(hits[verdict], among)
            for name, among in groups.items()
            for verdict in VERDICTS
        }

    yield Trial("ntrex", lines, measure)
