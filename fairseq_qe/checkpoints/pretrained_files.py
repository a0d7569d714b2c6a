"""What a checkpoint of ``electra_pretraining`` or ``albert_pretraining`` holds."""

from typing import Any, NamedTuple

from torch import Tensor

from fairseq_qe.checkpoints.fairseq_files import own_state, read_checkpoint, task_name
from fairseq_qe.errors import InputError
from fairseq_qe.io.lines import FilePath

ELECTRA, ALBERT = "electra", "albert"


class Pretrained(NamedTuple):
    """``network`` has the ``vocabulary``, and the text of each network's ``config.json``."""

    kind: str
    network: dict[str, Any]
    weights: dict[str, Tensor]


def read_pretrained(path: FilePath, kind: str | None = None) -> Pretrained:
    checkpoint, kinds = read_checkpoint(path), [kind] if kind else [ELECTRA, ALBERT]
    state = own_state(checkpoint)
    if state.get("kind") not in kinds:
        tasks = " or ".join(f"{kind}_pretraining" for kind in kinds)
        raise InputError(f"{path}: not a checkpoint of {tasks}, but of {task_name(checkpoint)}")
    return Pretrained(state["kind"], state["network"], checkpoint["model"])
