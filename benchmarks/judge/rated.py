"""Trials on systems' translations that people rated."""

import json
from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.judge.figures import Figure, same_source, share, spearman
from benchmarks.judge.predictions import Line, Prediction
from benchmarks.judge.trial import Options, Trial
from fairseq_qe.evaluation.span_overlap import span_metrics, span_statistics

PEERS = ("CometKiwi", "CometKiwi-XXL", "MetricX-23-QE", "XCOMET-QE-Ensemble", "GEMBA-MQM")
# ESA scores run from 0 to 100, and raters do not agree on smaller differences than this.
ESA_MARGIN = 10
FAULTLESS_SCORE = 90


class RatedLines:
    """Lines with people's scores, for which higher is better, and their errors."""

    def __init__(
        self, pair: str, rows: Sequence[dict[str, str]], gold: Sequence[float], margin: float
    ) -> None:
        self.lines = [Line(pair, row["src"], row["mt"]) for row in rows]
        self.errors = [json.loads(row["errors"]) for row in rows]
        self.gold, self.margin = gold, margin

    def order_figures(self, scores: Sequence[float]) -> dict[str, Figure]:
        return {
            "same source": same_source(self.lines, scores, self.gold, self.margin),
            "Spearman": spearman(scores, self.gold),
        }

    def figures(self, predictions: Sequence[Prediction]) -> dict[str, Figure]:
        marked = [[(e["start"], e["end"]) for e in errors if e["side"] == "mt"] for errors in self.errors]
        statistics = span_statistics([prediction.spans for prediction in predictions], marked)

        def span_figure(metric: str) -> Figure:
            return lambda weights: float(span_metrics(weights @ statistics)[metric])

        return self.order_figures([prediction.score for prediction in predictions]) | {
            "span F1": span_figure("f1"),
            "span precision": span_figure("precision"),
            "span recall": span_figure("recall"),
        }

    def figures_with_alarms(self, predictions: Sequence[Prediction]) -> dict[str, Figure]:
        """Also how many of the lines with no error and a high score are flagged, and by what."""
        faultless = [
            not errors and score >= FAULTLESS_SCORE
            for errors, score in zip(self.errors, self.gold, strict=True)
        ]
        alarms = np.array([(p.major_by_model, p.major_by_rule, p.bad_gap) for p in predictions])
        return self.figures(predictions) | {
            "faultless: major error or BAD gap": share(alarms.any(axis=1), faultless),
            "faultless: major error by the model": share(alarms[:, 0], faultless),
            "faultless: major error by a rule": share(alarms[:, 1], faultless),
            "faultless: BAD gap": share(alarms[:, 2], faultless),
        }


def wmt23(options: Options) -> Iterator[Trial]:
    rows = options.read_sample(options.data / "judged/wmt23/zh-en", ["mt", "errors", "mqm", *PEERS])
    rated = RatedLines("zh-en", rows, [-float(row["mqm"]) for row in rows], margin=0)
    peers = {name: rated.order_figures([float(row[name]) for row in rows]) for name in PEERS}
    yield Trial("wmt23.zh-en", rated.lines, rated.figures, peers)


def wmt24(options: Options) -> Iterator[Trial]:
    for pair in ("en-zh", "en-cs"):
        rows = options.read_sample(options.data / "judged/wmt24" / pair, ["mt", "errors", "quality"])
        rated = RatedLines(pair, rows, [float(row["quality"]) for row in rows], ESA_MARGIN)
        yield Trial(f"wmt24.{pair}", rated.lines, rated.figures_with_alarms)
