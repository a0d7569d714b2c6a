"""Scoring in several processes, each with its own copy of the models.

The Python around a network handles about a thousand lines a second in one process, and a GPU scores more.
"""

import argparse
import logging
from collections.abc import Sequence
from dataclasses import dataclass

from fairseq_qe.cli import models
from fairseq_qe.cli.options import positive_int
from fairseq_qe.formats.estimate import Estimate
from fairseq_qe.formats.segment import Segment
from fairseq_qe.io.workers import usable_cores
from fairseq_qe.scoring.mixed_pairs import Pipelines

# A worker loads the models for its first chunk, and keeps them here.
_pipelines: Pipelines | None = None


def add_scoring_jobs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--jobs",
        type=positive_int,
        default=1,
        metavar="N",
        help="processes that each load the model (default: 1)",
    )


@dataclass(frozen=True)
class ScoringJob:
    """What a worker process does with each chunk of the named file."""

    args: argparse.Namespace
    file: str
    outputs: Sequence[str]
    rules: bool

    def __call__(self, chunk: Sequence[Segment]) -> list[Estimate]:
        global _pipelines
        if not chunk:
            return []
        _pipelines = _pipelines or self._load()
        return _pipelines.estimate(chunk, self.file, self.outputs, self.rules)

    def _load(self) -> Pipelines:
        import torch

        logging.disable(logging.WARNING)  # The main process has given each notice.
        torch.set_num_threads(max(usable_cores() // self.args.jobs, 1))
        return Pipelines(models.load_scorer(self.args, 0, self.rules), self.args.langs, self.args.tokenized)
