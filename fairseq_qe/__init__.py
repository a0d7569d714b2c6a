"""Reference-free quality estimation of machine translation, as a fairseq plugin.

Importing this package is quick: torch and fairseq load only when a model does.
"""

from __future__ import annotations

import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING

from fairseq_qe import builtin
from fairseq_qe.errors import InputError
from fairseq_qe.imports import collector_paused
from fairseq_qe.user_dir import UserDirPath

if TYPE_CHECKING:
    from collections.abc import Sequence

    import torch

    from fairseq_qe.scoring.scorer import Scorer

__all__ = ["InputError", "load"]
__version__ = "0.8.0"


def load(
    checkpoints: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] = builtin.NAME,
    *,
    weights: Sequence[float] | None = None,
    device: str | torch.device = "auto",
    precision: str | None = None,
    src_segmenter: str | None = None,
    mt_segmenter: str | None = None,
    guards: bool = True,
    any_language: bool = False,
    glossary: str | os.PathLike[str] | None = None,
    config: str | os.PathLike[str] | None = None,
) -> Scorer:
    """Load the built-in model, a QE checkpoint, or several whose outputs are averaged.

    Args:
        checkpoints: Files written by ``fairseq-train --task quality_estimation`` or ``fairseq-qe tune``,
            slim files, or a built-in model's name. Those download their encoders on first use.
        weights: Each one's weight in the average. By default they are equal.
        device: ``cpu``, ``cuda``, ``cuda:N``, or ``auto`` for a GPU where there is one.
        precision: ``fp32``, ``bf16``, ``fp16``, ``int8`` on a CPU, or ``auto`` for 16 bits where the hardware
            has them. The default is ``$FAIRSEQ_QE_PRECISION``, or else ``auto``.
        src_segmenter: Cuts raw sources into words, in place of the checkpoint's segmenter.
        mt_segmenter: The same for translations.
        guards: Refuse a whole input that is the wrong kind of text, such as one whose sides are swapped.
        any_language: Do not check which language the text is in, as for a dialect that is taken for another.
        glossary: A CSV, TSV, XLSX or TBX file of terms. A wrong term lowers ``quality`` and joins ``errors``.
        config: A TOML file that turns rules off, changes their severities, and silences single findings.
    """
    with collector_paused():
        from fairseq_qe.checks.rules import RuleConfig, read_config, read_glossary
        from fairseq_qe.scoring.arguments import checked_list, checked_paths
        from fairseq_qe.scoring.ensemble import Ensemble
        from fairseq_qe.scoring.pipeline import PipelineOptions
        from fairseq_qe.scoring.scorer import Scorer
        from fairseq_qe.text.segmenters import check_segmenter

        segmenters = [name and check_segmenter(name) for name in (src_segmenter, mt_segmenter)]
        if weights is not None:
            weights = list(checked_list("weights", weights, "numbers"))
        for name, path in (("glossary", glossary), ("config", config)):
            if not isinstance(path, str | os.PathLike | None):
                raise InputError(f"{name}: expected the name of a file, found a {type(path).__name__}")
        terms = None if glossary is None else read_glossary(glossary)
        changes = RuleConfig() if config is None else read_config(config)
        ensemble = Ensemble.load(checked_paths(checkpoints), weights, device, precision)
        options = PipelineOptions(segmenters, guards, any_language, terms, changes)
        return Scorer(ensemble, options, lambda: Ensemble.load([builtin.TIBETAN], None, device, precision))


__path__ = UserDirPath(__path__)  # type: ignore[has-type]
if "fairseq" in sys.modules:  # As under --user-dir.
    import_module("fairseq_qe.plugin")
