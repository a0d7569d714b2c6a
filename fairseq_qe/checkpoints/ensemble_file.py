"""The JSON file that ``fairseq-qe tune`` writes. docs/formats.md describes it."""

import json
import math
import os
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from fairseq_qe import builtin
from fairseq_qe.checkpoints.fingerprints import weights_fingerprint
from fairseq_qe.checkpoints.mix import FORWARD, REVERSE, Mix
from fairseq_qe.checkpoints.slim_files import is_slim
from fairseq_qe.errors import InputError, check_format_version
from fairseq_qe.io.compression import without_compression
from fairseq_qe.io.lines import FilePath, read_lines
from fairseq_qe.network.spec import Thresholds
from fairseq_qe.outputs import OUTPUTS, score_names, tag_names
from fairseq_qe.text.languages import LanguagePair

FORMAT_VERSION = 1


@dataclass
class EnsembleFile:
    """Models that are averaged, and what was tuned for them.

    Attributes:
        weights: For each of the ``models``, its weight in each output.
        langs: The language pair that the ``thresholds`` were tuned on. Without one, they serve every pair.
        predictors: The checkpoints whose log-probabilities the ``mix`` may weigh, by their roles.
    """

    models: list[FilePath]
    weights: list[dict[str, float]]
    thresholds: Thresholds
    mix: Mix | None
    langs: LanguagePair | None
    predictors: dict[str, FilePath]

    @classmethod
    def read(cls, path: FilePath, features: Collection[str]) -> "EnsembleFile":
        """Read and check the file. ``features`` are the names that its mix may have."""
        try:
            content = json.loads("\n".join(read_lines(path)))
            check_format_version(
                path, _numbers({"format": content["format"]}, ["format"])["format"], FORMAT_VERSION
            )
            members, mix = content["members"], content.get("mix")
            if not members:
                raise InputError(f"{path}: has no members")
            if mix and mix["by"] not in score_names():
                raise ValueError(f'"by" is {mix["by"]!r}, not one of {", ".join(score_names())}')
            return cls(
                [_member(path, member) for member in members],
                [_numbers(member["weights"], OUTPUTS, 0) for member in members],
                _numbers(content.get("thresholds", {}), tag_names(), 0, 1),
                Mix(mix.pop("by"), _numbers(mix, features)) if mix else None,
                LanguagePair.from_name(content["langs"]) if "langs" in content else None,
                {_role(role): _member(path, entry) for role, entry in content.get("predictors", {}).items()},
            )
        except InputError:
            raise
        except (KeyError, TypeError, ValueError, AttributeError, RecursionError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(f"{path}: not an ensemble from fairseq-qe tune: {cause}") from None

    def to_json(self, path: FilePath) -> str:
        """The text of the file at ``path``, which names its members from there."""
        members = [
            _entry(path, model) | {"weights": weights}
            for model, weights in zip(self.models, self.weights, strict=True)
        ]
        content = {"format": FORMAT_VERSION, "members": members, "thresholds": self.thresholds}
        if self.langs:
            content["langs"] = self.langs.name
        if self.mix:
            content["mix"] = {"by": self.mix.by, **self.mix.weights}
        if self.predictors:
            content["predictors"] = {role: _entry(path, model) for role, model in self.predictors.items()}
        return json.dumps(content, indent=2) + "\n"


def is_ensemble_file(path: FilePath) -> bool:
    if is_slim(path):
        return False
    if without_compression(os.fspath(path)).lower().endswith(".json"):
        return True
    try:
        with open(path, "rb") as file:
            return file.read(16).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _folder(path: FilePath) -> str:
    return os.path.dirname(os.path.realpath(path))


def _entry(path: FilePath, model: FilePath) -> dict[str, Any]:
    return {"model": _name_from(path, model), "fingerprint": weights_fingerprint(model)}


def _role(name: str) -> str:
    if name not in (FORWARD, REVERSE):
        raise ValueError(f"a predictor is {FORWARD} or {REVERSE}, not {name!r}")
    return name


def _name_from(path: FilePath, model: FilePath) -> str:
    if builtin.is_builtin(model):
        return str(model)
    name = os.path.relpath(os.path.realpath(model), _folder(path))
    return f"./{name}" if builtin.is_builtin(name) else name


def _member(path: FilePath, member: dict[str, Any]) -> str:
    name = member["model"]
    # A file may be older than the default model. Its fingerprint tells which built-in model it was tuned for.
    if name == builtin.NAME and member.get("fingerprint") == weights_fingerprint(builtin.MLQE):
        return builtin.MLQE
    model: str = name if builtin.is_builtin(name) else os.path.normpath(os.path.join(_folder(path), name))
    if not os.path.isfile(builtin.model_file(model)):
        raise InputError(f"{path}: its member {model} is missing; move them together")
    if member.get("fingerprint") not in (None, weights_fingerprint(model)):
        raise InputError(
            f"{path}: its member {model} has changed since it was tuned; run fairseq-qe tune again"
        )
    return model


def _numbers(
    given: dict[str, Any], names: Collection[str], lowest: float = -math.inf, highest: float = math.inf
) -> dict[str, float]:
    for name, value in given.items():
        if name not in names:
            raise ValueError(f"{name!r} is none of {', '.join(names)}")
        if not (isinstance(value, int | float) and math.isfinite(value) and lowest <= value <= highest):
            raise ValueError(f"{name} cannot be {value!r}")
    return given
