"""What a checkpoint of ``electra_pretraining`` holds."""

from typing import Any

from fairseq_qe.errors import InputError
from fairseq_qe.models.checkpoint import own_state, read_checkpoint, task_name
from fairseq_qe.text.lines import Path

KIND = "electra"


def read_electra(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """Its description (``discriminator``, ``generator`` and ``vocabulary``), and its weights."""
    checkpoint = read_checkpoint(path)
    if own_state(checkpoint).get("kind") != KIND:
        raise InputError(f"{path}: not a checkpoint of electra_pretraining, but of {task_name(checkpoint)}")
    return own_state(checkpoint)["network"], checkpoint["model"]
