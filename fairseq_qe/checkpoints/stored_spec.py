"""A model's spec as the plain data that checkpoints and slim files store. docs/formats.md describes it."""

from typing import Any

from fairseq_qe.checkpoints.fairseq_files import FORMAT_VERSION, check_format, own_state, task_name
from fairseq_qe.errors import InputError
from fairseq_qe.io.lines import FilePath
from fairseq_qe.network.spec import ModelSpec
from fairseq_qe.outputs import DA, OUTPUTS

_KIND = "quality_estimation"
_REQUIRED = ("model", "network", "segmenters", "outputs", "thresholds")
_OPTIONAL = ("other_languages", "pair_thresholds", "segmenter_models", "verdict_limits")


def spec_to_state(spec: ModelSpec) -> dict[str, Any]:
    """Each z-score's range is stored as ``NAME_range``, and ``da_range`` is always there."""
    ranges = {DA.name: [0.0, 0.0]} | spec.score_ranges
    return (
        {"kind": _KIND, "format": FORMAT_VERSION}
        | {key: getattr(spec, key) for key in (*_REQUIRED, *_OPTIONAL)}
        | {f"{name}_range": ends for name, ends in ranges.items()}
    )


def spec_of_checkpoint(checkpoint: dict[str, Any], path: FilePath) -> ModelSpec:
    check_format(checkpoint, path)
    state = own_state(checkpoint)
    if state.get("kind") != _KIND:
        raise InputError(f"{path}: not a QE model, but a checkpoint of the task {task_name(checkpoint)}")
    for key in (*_REQUIRED, f"{DA.name}_range"):
        if key not in state:
            raise InputError(f"{path}: the checkpoint is damaged; it lacks {key!r}")
    for name in state["outputs"]:
        if name not in OUTPUTS:
            raise InputError(f"{path}: has the output {name!r}, which this release lacks; upgrade fairseq_qe")
    return ModelSpec(
        **{key: state[key] for key in (*_REQUIRED, *_OPTIONAL) if key in state},
        score_ranges={name: state[f"{name}_range"] for name in OUTPUTS if f"{name}_range" in state},
    )
