"""A trained judge that labels each batch while another judge learns from it."""

from collections.abc import Mapping

import torch
from torch import Tensor

from fairseq_qe.checkpoints.backbones import tokens_of
from fairseq_qe.errors import InputError
from fairseq_qe.network.interface import Batch
from fairseq_qe.network.precision import DTYPES, choose_precision, scoring_precision
from fairseq_qe.network.spec import ModelSpec
from fairseq_qe.outputs import is_score
from fairseq_qe.scoring.loading import load_network


class Teacher:
    """It reads the student's own batches, so the two must have one vocabulary.

    Args:
        share: Its weight in a label that the data has too.
    """

    def __init__(self, path: str, share: float, student: ModelSpec, device: torch.device) -> None:
        if not 0 <= share <= 1:
            raise InputError(f"--teacher-share {share}: expected a number from 0 to 1")
        self._share = share
        self._device, self._precision = choose_precision(device, None)
        self._network = load_network(path, self._device, self._precision)
        if not _read_alike(self._network.spec, student):
            raise InputError(
                f"--teacher {path}: it and the student must be judges with one vocabulary; "
                "fairseq-qe teach writes the labels of any other model"
            )

    def blend(self, batch: Batch, labels: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Return the labels mixed with its predictions, which stand alone where a label is missing."""
        with torch.no_grad(), scoring_precision(self._device, DTYPES[self._precision]):
            predictions = self._network(batch)
        blended = dict(labels)
        for name in labels.keys() & predictions.keys():
            own = (predictions[name] if is_score(name) else predictions[name].sigmoid()).to(labels[name])
            blended[name] = labels[name].lerp(own, self._share).where(~labels[name].isnan(), own)
        return blended


def _read_alike(teacher: ModelSpec, student: ModelSpec) -> bool:
    if not teacher.model == student.model == "qe_judge":
        return False
    vocabularies = [tokens_of(spec.network["encoder"]["vocabulary"]) for spec in (teacher, student)]
    return vocabularies[0] == vocabularies[1]
