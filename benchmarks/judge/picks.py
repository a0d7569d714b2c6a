"""A trial of reranking: how good is the translation that a model picks among WMT23's systems?"""

from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.judge.figures import Figure, share
from benchmarks.judge.predictions import Line, Prediction
from benchmarks.judge.trial import Options, Trial
from fairseq_qe.evaluation.same_source import lines_by_source
from fairseq_qe.evaluation.translation import Metric
from fairseq_qe.formats.candidates import Candidates
from fairseq_qe.outputs import QUALITY
from fairseq_qe.scoring.rerank.features import CONSENSUS, consensus_mix, feature_table, mixed_scores


class Systems:
    """The systems' translations of each source, with people's penalty points and chrF's counts."""

    def __init__(self, rows: Sequence[dict[str, str]]) -> None:
        self.lines = [Line("zh-en", row["src"], row["mt"]) for row in rows]
        self._groups = [np.array(numbers) for numbers in lines_by_source([row["src"] for row in rows])]
        self._chrf, self._points = Metric("chrf", "en"), [float(row["mqm"]) for row in rows]
        self._counts = np.concatenate([self._chrf.statistics([row["mt"]], [row["ref"]]) for row in rows])

    def with_consensus(self, scores: Sequence[float], by: str) -> list[float]:
        """The scores that ``rerank --consensus`` would go by."""
        mixed = np.array(scores)
        for group in self._groups:
            candidates = Candidates("", [self.lines[number].translation for number in group])
            table = feature_table(candidates, mixed[group].tolist(), [QUALITY.name, CONSENSUS])
            mixed[group] = mixed_scores(consensus_mix(by), table)
        return list(mixed)

    def figures(self, scores: Sequence[float], prefix: str = "") -> dict[str, Figure]:
        """Those of each source's translation with the highest score."""
        values, is_picked = np.array(scores), np.zeros(len(self.lines))
        is_picked[[group[values[group].argmax()] for group in self._groups]] = 1
        return {
            f"{prefix}penalty points": share(self._points, is_picked),
            f"{prefix}chrF": lambda weights: self._chrf.score((weights * is_picked) @ self._counts),
        }


def picks(options: Options) -> Iterator[Trial]:
    rows = options.read_sample(
        options.data / "judged/wmt23/zh-en", ["mt", "ref", "mqm", "systems", "CometKiwi"]
    )
    systems = Systems(rows)

    def measure(predictions: Sequence[Prediction]) -> dict[str, Figure]:
        scores = [prediction.score for prediction in predictions]
        mixed = systems.with_consensus(scores, predictions[0].by)
        return systems.figures(mixed) | systems.figures(scores, "without the consensus: ")

    single = {
        name: systems.figures([row["systems"] == name for row in rows])
        for name in dict.fromkeys(row["systems"] for row in rows)
    }
    best = max(single, key=lambda name: single[name]["chrF"](np.ones(len(rows))))
    kiwi = [QUALITY.top * float(row["CometKiwi"]) for row in rows]
    peers = {
        "CometKiwi": systems.figures(kiwi),
        "CometKiwi with the consensus": systems.figures(systems.with_consensus(kiwi, QUALITY.name)),
        "the consensus alone": systems.figures(systems.with_consensus([0.0] * len(rows), QUALITY.name)),
        f"{best}, the system with the best chrF": single[best],
    }
    # Under this name it shares the saved predictions of wmt23, which has the same lines.
    yield Trial("wmt23.zh-en", systems.lines, measure, peers)
