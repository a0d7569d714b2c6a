"""The JSON file that ``fairseq-qe tune`` writes. docs/formats.md describes it."""

import hashlib
import json
import math
import os
import zipfile
from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import Any

from fairseq_qe import builtin
from fairseq_qe.checkpoints.slim_files import is_slim
from fairseq_qe.errors import InputError
from fairseq_qe.formats.wmt_layout import OUTPUTS, SCORES, TAGS
from fairseq_qe.io.lines import Path, read_lines
from fairseq_qe.scoring.rerank.features import FEATURES, Mix

FORMAT_VERSION = 1


@dataclass
class EnsembleFile:
    """``weights`` has an entry for each of the ``models``: its weight in each output."""

    models: list[Path]
    weights: list[dict[str, float]]
    thresholds: dict[str, float]
    mix: Mix | None

    @classmethod
    def read(cls, path: Path) -> "EnsembleFile":
        try:
            content = json.loads("\n".join(read_lines(path)))
            if _numbers({"format": content["format"]}, ["format"])["format"] > FORMAT_VERSION:
                raise InputError(
                    f"{path}: has format {content['format']}, newer than this release's {FORMAT_VERSION}; "
                    "upgrade fairseq_qe"
                )
            members, mix = content["members"], content.get("mix")
            if not members:
                raise InputError(f"{path}: has no members")
            if mix and mix["by"] not in SCORES:
                raise ValueError(f'"by" is {mix["by"]!r}, not {" or ".join(SCORES)}')
            return cls(
                [_member(path, member) for member in members],
                [_numbers(member["weights"], OUTPUTS, 0) for member in members],
                _numbers(content.get("thresholds", {}), TAGS, 0, 1),
                Mix(mix.pop("by"), **_numbers(mix, FEATURES)) if mix else None,
            )
        except InputError:
            raise
        except (KeyError, TypeError, ValueError, AttributeError, RecursionError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(f"{path}: not an ensemble from fairseq-qe tune: {cause}") from None

    def to_json(self, path: Path) -> str:
        """The text of the file at ``path``, which names its members from there."""
        members = [
            {
                "model": _name_from(path, model),
                "fingerprint": _fingerprint(model),
                "weights": weights,
            }
            for model, weights in zip(self.models, self.weights, strict=True)
        ]
        content = {"format": FORMAT_VERSION, "members": members, "thresholds": self.thresholds}
        return json.dumps(content | ({"mix": asdict(self.mix)} if self.mix else {}), indent=2) + "\n"


def is_ensemble_file(path: Path) -> bool:
    if is_slim(path):
        return False
    if os.fspath(path).endswith((".json", ".json.gz")):
        return True
    try:
        with open(path, "rb") as file:
            return file.read(16).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _folder(path: Path) -> str:
    return os.path.dirname(os.path.realpath(path))


def _name_from(path: Path, model: Path) -> str:
    if model == builtin.NAME:
        return builtin.NAME
    name = os.path.relpath(os.path.realpath(model), _folder(path))
    return f"./{name}" if name == builtin.NAME else name


def _member(path: Path, member: dict[str, Any]) -> str:
    name = member["model"]
    model: str = name if name == builtin.NAME else os.path.normpath(os.path.join(_folder(path), name))
    if not os.path.isfile(builtin.model_file(model)):
        raise InputError(f"{path}: its member {model} is missing; move them together")
    if member.get("fingerprint") not in (None, _fingerprint(model)):
        raise InputError(
            f"{path}: its member {model} has changed since it was tuned; run fairseq-qe tune again"
        )
    return model


def _fingerprint(checkpoint: Path) -> str | None:
    """From the checksums that its archive already holds, so it takes no time. A slim file is read whole."""
    if is_slim(checkpoint):
        with open(builtin.model_file(checkpoint), "rb") as file:
            return hashlib.sha256(file.read()).hexdigest()[:16]
    try:
        with zipfile.ZipFile(checkpoint) as archive:
            sums = [entry.CRC for entry in archive.infolist() if "/data/" in entry.filename]
    except zipfile.BadZipFile:
        return None
    return hashlib.sha256(repr(sums).encode()).hexdigest()[:16]


def _numbers(
    given: dict[str, Any], names: Collection[str], lowest: float = -math.inf, highest: float = math.inf
) -> dict[str, float]:
    for name, value in given.items():
        if name not in names:
            raise ValueError(f"{name!r} is none of {', '.join(names)}")
        if not (isinstance(value, int | float) and math.isfinite(value) and lowest <= value <= highest):
            raise ValueError(f"{name} cannot be {value!r}")
    return given
