"""One or more checkpoints, and each one's weight in each output."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np

from fairseq_qe.builtin import model_file
from fairseq_qe.checkpoints.ensemble_file import EnsembleFile, is_ensemble_file
from fairseq_qe.errors import InputError
from fairseq_qe.formats.estimate import MissingOutputError
from fairseq_qe.formats.wmt_layout import OUTPUTS, SCORES, TAGS
from fairseq_qe.io.lines import Path
from fairseq_qe.network.spec import Thresholds
from fairseq_qe.scoring.rerank.features import Mix
from fairseq_qe.scoring.torch_backend import Runner, Words
from fairseq_qe.text.languages import LanguagePair

logger = logging.getLogger(__name__)

# For each output, the values of the members that count in it.
Votes = dict[str, list[Any]]


@dataclass
class Ensemble:
    """
    Attributes:
        weights: For each output, the shares of the members that count in it, by their index in ``runners``.
        thresholds: For each kind of tag, the probability from which it is BAD.
        mix: How to rerank, if that was tuned.
        files: All that it was read from.
        pair_thresholds: For each pair with thresholds of its own, all of them.
    """

    runners: list[Runner]
    weights: dict[str, dict[int, float]]
    thresholds: Thresholds
    mix: Mix | None
    files: list[Path]
    pair_thresholds: dict[LanguagePair, Thresholds] = field(default_factory=dict)

    @classmethod
    def load(
        cls, paths: Sequence[Path], weights: Sequence[float] | None, device: str, precision: str | None
    ) -> "Ensemble":
        """Each path is a checkpoint or a saved ensemble, and counts as one."""
        if not paths:
            raise InputError("no checkpoint was given")
        weights = [1.0] * len(paths) if weights is None else list(weights)
        if len(weights) != len(paths):
            raise InputError(f"expected a weight for each of the {len(paths)} models, found {len(weights)}")
        if not (all(isinstance(w, Real) and 0 <= w < math.inf for w in weights) and any(weights)):
            raise InputError(f"weights {weights}: expected numbers of 0 or more, not all 0")
        parts = [cls._read(path, device, precision) for path in paths]
        if len(parts) == 1:
            return parts[0]
        for path in (path for path, part in zip(paths, parts, strict=True) if part.mix):
            logger.warning(f"{path}: its reranking mix is not used beside other models; tune them together")
        return cls.join(parts, [dict.fromkeys(OUTPUTS, float(weight)) for weight in weights])

    @classmethod
    def _read(cls, path: Path, device: str, precision: str | None) -> "Ensemble":
        if not is_ensemble_file(path):
            return cls.of(Runner(path, device, precision))
        saved = EnsembleFile.read(path)
        whole = cls.join([cls.of(Runner(model, device, precision)) for model in saved.models], saved.weights)
        if not whole.weights:
            raise InputError(f"{path}: no member has a weight for any of its outputs")
        for thresholds in (whole.thresholds, *whole.pair_thresholds.values()):
            thresholds |= {name: value for name, value in saved.thresholds.items() if name in thresholds}
        return replace(whole, mix=saved.mix, files=[path, *whole.files])

    @classmethod
    def of(cls, runner: Runner) -> "Ensemble":
        spec, weights = runner.spec, {name: {0: 1.0} for name in runner.spec.outputs}
        by_pair = {pair: spec.thresholds_for(pair) for pair in map(LanguagePair.parse, spec.pair_thresholds)}
        return cls([runner], weights, dict(spec.thresholds), None, [model_file(runner.path)], by_pair)

    @classmethod
    def join(cls, parts: Sequence["Ensemble"], weights: Sequence[Mapping[str, float]]) -> "Ensemble":
        """Each output, and its threshold, is averaged over the parts that have it."""
        whole = cls(
            [r for part in parts for r in part.runners],
            {},
            {},
            None,
            [f for part in parts for f in part.files],
            {pair: {} for part in parts for pair in part.pair_thresholds},
        )
        starts = np.cumsum([0, *(len(part.runners) for part in parts)]).tolist()
        for name in OUTPUTS:
            given = {i: w[name] for i, w in enumerate(weights) if w.get(name) and name in parts[i].weights}
            if not given:
                continue
            shares = {i: weight / sum(given.values()) for i, weight in given.items()}
            whole.weights[name] = {
                starts[i] + member: share * within
                for i, share in shares.items()
                for member, within in parts[i].weights[name].items()
            }
            if name in TAGS:
                for pair, own in ({None: whole.thresholds} | whole.pair_thresholds).items():
                    own[name] = sum(w * parts[i].thresholds_for(pair)[name] for i, w in shares.items())
        return whole

    def thresholds_for(self, pair: LanguagePair | None) -> Thresholds:
        found = (own for known, own in self.pair_thresholds.items() if pair and known.base() == pair.base())
        return (pair and self.pair_thresholds.get(pair)) or next(found, self.thresholds)

    def score_name(self, wanted: str | None) -> str:
        """The sentence score to go by: ``hter`` if there is one, unless another is wanted."""
        scores = [name for name in SCORES if name in self.weights]
        if (name := wanted or next(iter(scores), SCORES[0])) not in scores:
            raise MissingOutputError(
                f"the model has no score {name!r} to go by; it gives {', '.join(self.weights)}"
            )
        return name

    def to_file(self, pair: LanguagePair) -> EnsembleFile:
        weights = [
            {name: shares[member] for name, shares in self.weights.items() if member in shares}
            for member in range(len(self.runners))
        ]
        models = [runner.path for runner in self.runners]
        return EnsembleFile(models, weights, self.thresholds_for(pair), self.mix)

    def votes(self, lines: Sequence[Words], outputs: Sequence[str]) -> list[Votes]:
        """Runs only the members that count in these outputs."""
        needed = {member for name in outputs for member in self.weights[name]}
        found = {member: self.runners[member].predict(lines) for member in needed}
        return [
            {name: [found[member][line][name] for member in self.weights[name]] for name in outputs}
            for line in range(len(lines))
        ]

    def combine(self, name: str, values: Sequence[Any]) -> tuple[Any, Any]:
        """The weighted mean of an output's votes, and their standard deviation if there are several."""
        if len(values) == 1:
            return values[0].tolist(), None
        shares, votes = np.array(list(self.weights[name].values())), np.array(values, np.float64)
        mean = (shares @ votes).clip(votes.min(axis=0), votes.max(axis=0))
        return mean.tolist(), np.sqrt(shares @ (votes - mean) ** 2).tolist()
