"""One or more models, and each one's weight in each output."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from fairseq_qe.builtin import model_file
from fairseq_qe.checkpoints.ensemble_file import EnsembleFile, is_ensemble_file
from fairseq_qe.checkpoints.mix import Mix
from fairseq_qe.errors import InputError, MissingOutputError
from fairseq_qe.io.lines import FilePath
from fairseq_qe.network.spec import Thresholds, thresholds_for
from fairseq_qe.outputs import HTER, OUTPUTS, QUALITY, is_score, score_names
from fairseq_qe.scoring.backend import Backend, LogProbModel, SavedSteps, WordedLine
from fairseq_qe.scoring.loading import load_predictor
from fairseq_qe.scoring.rerank.features import FEATURES
from fairseq_qe.scoring.torch_backend import TorchBackend
from fairseq_qe.text.languages import LanguagePair

logger = logging.getLogger(__name__)

# One line's values for each output: an array from each member that counts in it.
MemberPredictions = dict[str, list[NDArray[np.float32]]]


@dataclass
class Ensemble:
    """Models whose outputs are averaged. A single model is an ensemble of one.

    Attributes:
        weights: For each output, the shares of the members that count in it, by their index in ``members``.
        thresholds: Those for any language pair that has none of its own.
        mix: How to rerank, if that was tuned.
        files: All that it was read from.
        pair_thresholds: The thresholds of each pair that has its own, by the pair's name.
        predictors: The word predictors whose log-probabilities the mix may weigh, by their roles.
    """

    members: list[Backend]
    weights: dict[str, dict[int, float]]
    thresholds: Thresholds
    mix: Mix | None
    files: list[FilePath]
    pair_thresholds: dict[str, Thresholds] = field(default_factory=dict)
    predictors: dict[str, LogProbModel] = field(default_factory=dict)

    @classmethod
    def load(
        cls,
        paths: Sequence[FilePath],
        weights: Sequence[float] | None,
        device: str | torch.device,
        precision: str | None,
    ) -> "Ensemble":
        """Load models and saved ensembles. Each path counts as one, with its weight."""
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
        for path, part in zip(paths, parts, strict=True):
            if part.mix:
                logger.warning(
                    f"{path}: its reranking mix is not used beside other models; tune them together"
                )
        return cls.join(parts, [dict.fromkeys(OUTPUTS, float(weight)) for weight in weights])

    @classmethod
    def _read(cls, path: FilePath, device: str | torch.device, precision: str | None) -> "Ensemble":
        if not is_ensemble_file(path):
            return cls.of(TorchBackend(path, device, precision))
        saved = EnsembleFile.read(path, FEATURES)
        whole = cls.join(
            [cls.of(TorchBackend(model, device, precision)) for model in saved.models], saved.weights
        )
        if not whole.weights:
            raise InputError(f"{path}: no member has a weight for any of its outputs")
        whole._set_thresholds(saved.thresholds, saved.langs)
        return replace(whole, mix=saved.mix, files=[path, *whole.files]).with_predictors(saved.predictors)

    def with_predictors(self, paths: Mapping[str, FilePath]) -> "Ensemble":
        """The same ensemble, with these predictors in their roles."""
        loaded = {role: load_predictor(path, self.members[0].device) for role, path in paths.items()}
        return replace(self, predictors=self.predictors | loaded, files=[*self.files, *paths.values()])

    @classmethod
    def of(cls, member: Backend) -> "Ensemble":
        spec, weights = member.spec, {name: {0: 1.0} for name in member.spec.outputs}
        files = [model_file(member.path)]
        return cls([member], weights, dict(spec.thresholds), None, files, dict(spec.pair_thresholds))

    @classmethod
    def join(cls, parts: Sequence["Ensemble"], weights: Sequence[Mapping[str, float]]) -> "Ensemble":
        """Join ensembles. Each output, and its threshold, is averaged over the parts that have it."""
        whole = cls(
            members=[member for part in parts for member in part.members],
            weights={},
            thresholds={},
            mix=None,
            files=[file for part in parts for file in part.files],
            pair_thresholds={pair: {} for part in parts for pair in part.pair_thresholds},
        )
        first_members = np.cumsum([0, *(len(part.members) for part in parts)]).tolist()
        for name in OUTPUTS:
            given = {i: w[name] for i, w in enumerate(weights) if w.get(name) and name in parts[i].weights}
            if not given:
                continue
            shares = {i: weight / sum(given.values()) for i, weight in given.items()}
            whole.weights[name] = {
                first_members[i] + member: share * share_within_part
                for i, share in shares.items()
                for member, share_within_part in parts[i].weights[name].items()
            }
            if not is_score(name):
                whole.thresholds[name] = sum(share * parts[i].thresholds[name] for i, share in shares.items())
                for pair_name, own in whole.pair_thresholds.items():
                    pair = LanguagePair.from_name(pair_name)
                    own[name] = sum(
                        share * parts[i].thresholds_for(pair)[name] for i, share in shares.items()
                    )
        return whole

    @property
    def names(self) -> list[FilePath]:
        """The members' names, unless they were read from a file of ``tune``. Then it is that file's."""
        is_tuned = len(self.files) > len(self.members)
        return self.files[:1] if is_tuned else [member.path for member in self.members]

    def thresholds_for(self, pair: LanguagePair) -> Thresholds:
        return thresholds_for(pair, self.thresholds, self.pair_thresholds)

    @property
    def verdict_limits(self) -> dict[str, float]:
        """Those of the first member that counts in quality."""
        return next((self.members[i].spec.verdict_limits for i in self.weights.get(QUALITY.name, ())), {})

    def _set_thresholds(self, tuned: Thresholds, pair: LanguagePair | None) -> None:
        """Use tuned thresholds for their pair, or for all pairs if none is given."""
        tuned = {name: value for name, value in tuned.items() if name in self.thresholds}
        if pair is None or all(_reads_only(member, pair) for member in self.members):
            for thresholds in (self.thresholds, *self.pair_thresholds.values()):
                thresholds |= tuned
        else:
            own = self.thresholds_for(pair) | tuned
            others = {
                name: thresholds
                for name, thresholds in self.pair_thresholds.items()
                if LanguagePair.from_name(name).standard() != pair.standard()
            }
            self.pair_thresholds = others | {pair.name: own}

    def score_name(self, wanted: str | None) -> str:
        """The name of the sentence score to go by: the wanted one, or else the first that the models have."""
        scores = [name for name in score_names() if name in self.weights]
        if (name := wanted or next(iter(scores), HTER.name)) not in scores:
            raise MissingOutputError(
                f"the model has no score {name!r} to go by; it gives {', '.join(self.weights)}"
            )
        return name

    def worst_score(self, name: str) -> float:
        """What the ensemble gives an empty translation."""
        shares = self.weights[name]
        return sum(share * self.members[i].spec.worst_and_best(name)[0] for i, share in shares.items())

    def to_file(self, pair: LanguagePair) -> EnsembleFile:
        """The ensemble as ``tune`` saves it, with the thresholds of this pair."""
        weights = [
            {name: shares[member] for name, shares in self.weights.items() if member in shares}
            for member in range(len(self.members))
        ]
        models = [member.path for member in self.members]
        predictors = {role: predictor.path for role, predictor in self.predictors.items() if self.mix}
        return EnsembleFile(models, weights, self.thresholds_for(pair), self.mix, pair, predictors)

    def predict(
        self, lines: Sequence[WordedLine], outputs: Sequence[str], saved: SavedSteps | None = None
    ) -> list[MemberPredictions]:
        """Each line's predictions, from only those members that count in these outputs."""
        needed = {member for name in outputs for member in self.weights[name]}
        found = {member: self.members[member].predict(lines, outputs, saved) for member in needed}
        return [
            {name: [found[member][line][name] for member in self.weights[name]] for name in outputs}
            for line in range(len(lines))
        ]

    def mean(self, name: str, predictions: Sequence[NDArray[np.float32]]) -> NDArray[np.floating]:
        """The members' weighted mean, as an array."""
        if len(predictions) == 1:
            return predictions[0]
        return np.average(np.array(predictions), axis=0, weights=list(self.weights[name].values()))

    def combine(self, name: str, predictions: Sequence[NDArray[np.float32]]) -> tuple[Any, Any]:
        """The members' weighted mean, and their standard deviation or ``None``: each a number or a list."""
        if len(predictions) == 1:
            return predictions[0].tolist(), None
        shares, values = np.array(list(self.weights[name].values())), np.array(predictions, np.float64)
        mean = (shares @ values).clip(values.min(axis=0), values.max(axis=0))
        return mean.tolist(), np.sqrt(shares @ (values - mean) ** 2).tolist()


def _reads_only(member: Backend, pair: LanguagePair) -> bool:
    spec = member.spec
    return len(spec.segmenters) == 1 and not spec.other_languages and spec.trained_pair(pair) is not None
