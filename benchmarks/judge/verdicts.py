"""A trial on people's translations of news, nearly all of which should pass."""

from collections.abc import Iterator, Sequence

from benchmarks.judge.figures import Figure, share
from benchmarks.judge.predictions import Line, Prediction
from benchmarks.judge.trial import Options, Trial
from fairseq_qe.io.lines import read_aligned

VERDICTS = ("pass", "review", "reject")


def ntrex(options: Options) -> Iterator[Trial]:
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
