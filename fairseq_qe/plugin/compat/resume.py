"""Finding the checkpoint that training will start from, by fairseq's rules.

fairseq builds the model before it opens that checkpoint, and never shows it to the task. A QE model is built
from what its checkpoint says, so the task must find the file itself.
"""

import os
from dataclasses import dataclass
from typing import Optional

from fairseq.dataclass import FairseqDataclass
from omegaconf import II


@dataclass
class ResumingConfig(FairseqDataclass):
    """The part of a task's configuration that copies fairseq's options for resuming."""

    save_dir: str = II("checkpoint.save_dir")
    restore_file: str = II("checkpoint.restore_file")
    checkpoint_suffix: str = II("checkpoint.checkpoint_suffix")
    # fairseq reads these annotations, and does not understand "str | None".
    continue_once: Optional[str] = II("checkpoint.continue_once")  # noqa: UP045
    finetune_from_model: Optional[str] = II("checkpoint.finetune_from_model")  # noqa: UP045


def starting_checkpoint(cfg: ResumingConfig) -> tuple[str | None, bool]:
    """Return the file that training will start from, if any, and whether that is fine-tuning."""
    path = cfg.restore_file.replace(".pt", f"{cfg.checkpoint_suffix}.pt")
    if cfg.restore_file == "checkpoint_last.pt":
        path = os.path.join(cfg.save_dir, path)
        if not os.path.exists(path):
            if cfg.continue_once:
                path = cfg.continue_once
            elif cfg.finetune_from_model:
                return cfg.finetune_from_model, True
    return (path if os.path.isfile(path) else None), False
