"""A run of ``score`` or ``filter``, which answers as lines arrive or keeps its progress in case of a kill."""

import argparse
import logging
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import tee
from typing import TypeVar

from tqdm import tqdm

from fairseq_qe import __version__
from fairseq_qe.checks.guards import Guards, checked_by_pair
from fairseq_qe.cli import models
from fairseq_qe.cli.scoring_jobs import ScoringJob
from fairseq_qe.cli.segments import SegmentFiles
from fairseq_qe.errors import InputError
from fairseq_qe.formats.estimate import Estimate
from fairseq_qe.formats.segment import Segment
from fairseq_qe.io.bursts import in_bursts
from fairseq_qe.io.chunks import in_text_chunks
from fairseq_qe.io.lines import file_checksum
from fairseq_qe.io.output import check_outputs, is_stream
from fairseq_qe.io.progress import SUFFIX, Progress, open_progress
from fairseq_qe.io.shards import chunks_with
from fairseq_qe.io.workers import Workers
from fairseq_qe.scoring.mixed_pairs import Pipelines
from fairseq_qe.text.segmenters import read_segmenter_model

logger = logging.getLogger(__name__)

T = TypeVar("T")


def load_pipelines(args: argparse.Namespace, given: SegmentFiles, rules: bool) -> Pipelines:
    """Load the models, and refuse now any language pair of the input that they cannot read."""
    if getattr(args, "jobs", 1) > 1 and given.total is None:
        raise InputError("--jobs reads ahead, and would hold back a pipe's answers; give files")
    pipelines = Pipelines(models.load_scorer(args, given.total, rules), args.langs, args.tokenized)
    if args.langs is not None or not given.delivery:
        pipelines.for_pair(None)
    for segment in given.survey.first_of_pair.values():
        pipelines.for_segment(segment, given.name)
    return pipelines


@dataclass
class Run[T]:
    """Estimates the input a chunk at a time, and gives the command's result for each segment.

    Attributes:
        rules: The estimates need the rules' findings.
        result: What the command makes of a segment and its estimate, as plain JSON data.
        result_options: The values of all options that ``result`` depends on.
    """

    args: argparse.Namespace
    given: SegmentFiles
    pipelines: Pipelines
    outputs: Sequence[str]
    rules: bool
    result: Callable[[Segment, Estimate], T]
    result_options: Sequence[object]

    @property
    def inputs(self) -> list[str | os.PathLike[str]]:
        """The files that no output may replace."""
        return [*self.given.files, *models.rule_files(self.args), *self.pipelines.ensemble.files]

    @contextmanager
    def results(self, paths: Sequence[str], twice: bool = False) -> Iterator[Iterable[list[T]]]:
        """Yield the results in chunks, for a command that writes them to ``paths``.

        If the first path is a file, all the work is done and kept beside it before anything is yielded, so
        the same command can go on after a kill. For a stream, each chunk comes as soon as its lines have
        arrived.

        Args:
            twice: The command will go through the results twice, so they must be kept in any case.
        """
        check_outputs(paths, self.inputs)
        if not is_stream(paths[0]):
            with self._finished(os.path.realpath(paths[0]) + SUFFIX) as progress:
                yield progress
        elif twice:
            with (
                tempfile.TemporaryDirectory() as folder,
                self._finished(os.path.join(folder, "scores"), False) as progress,
            ):
                yield progress
        else:
            with Workers(self.args.jobs) as workers:
                yield (work() for _, work in self._tasks(workers, None))

    @contextmanager
    def _finished(self, path: str, is_kept: bool = True) -> Iterator[Progress[list[T]]]:
        with open_progress(path, self._settings()) as progress:
            if progress.has_work():
                logger.info(f"going on from {path}, as far as the input and the options are the same")
            try:
                with Workers(self.args.jobs) as workers:
                    for chunk_input, work in self._tasks(workers, progress):
                        progress.add_chunk(chunk_input, work)
            except KeyboardInterrupt:
                progress.save_steps()
                if is_kept and progress.has_work():
                    logger.info(f"stopped; the same command will go on from {path}")
                raise
            yield progress

    def _tasks(
        self, workers: Workers, progress: Progress[list[T]] | None
    ) -> Iterator[tuple[object, Callable[[], list[T]]]]:
        """Yield what each chunk's results depend on, and a function that gives them."""
        chunks = self._chunks(from_pipe=progress is None and self.given.total is None)
        if self.args.jobs == 1:
            for chunk, own in chunks:
                yield _chunk_input(chunk, own), partial(self._work, chunk, own, progress)
            return
        chunks, ahead = tee(chunks)
        to_do = (
            [] if progress and progress.has_chunk(number, _chunk_input(chunk, own)) else chunk
            for number, (chunk, own) in enumerate(ahead)
        )
        job = ScoringJob(self.args, self.given.name, self.outputs, self.rules)
        for (chunk, own), estimates in zip(chunks, workers.map(job, to_do), strict=True):
            yield _chunk_input(chunk, own), partial(self._results, chunk, own, estimates)

    def _chunks(self, from_pipe: bool) -> Iterator[tuple[list[Segment], slice]]:
        """Yield each chunk that has segments of this shard, and where they are in it."""
        with tqdm(total=self.given.total, unit=" lines", disable=self.args.quiet or None) as bar:
            for number, burst in enumerate(in_bursts(self.given, from_pipe)):
                segments = checked_by_pair(burst, self._guards) if number == 0 else burst
                chunks = in_text_chunks(segments, lambda segment: segment.texts)
                for _, chunk, own in chunks_with(self.given.lines, chunks):
                    yield chunk, own
                    bar.update(own.stop - own.start)

    def _guards(self, segment: Segment) -> Guards:
        return self.pipelines.for_segment(segment, self.given.name).guards(self.given.names)

    def _work(self, chunk: list[Segment], own: slice, progress: Progress[list[T]] | None) -> list[T]:
        estimates = self.pipelines.estimate(chunk, self.given.name, self.outputs, self.rules, progress)
        return self._results(chunk, own, estimates)

    def _results(self, chunk: list[Segment], own: slice, estimates: list[Estimate]) -> list[T]:
        return list(map(self.result, chunk[own], estimates[own]))

    def _settings(self) -> list[object]:
        """All that the results depend on, beside the input."""
        from fairseq_qe.checkpoints.fingerprints import content_fingerprint  # It loads torch.

        args, ensemble = self.args, self.pipelines.ensemble
        return [
            [__version__, args.command, self.outputs, self.result_options],
            [args.langs, args.tokenized, args.any_language],
            [[name, name and read_segmenter_model(name)] for name in (args.src_segmenter, args.mt_segmenter)],
            list(map(file_checksum, models.rule_files(args))),
            [list(map(content_fingerprint, ensemble.files)), ensemble.weights],
            [member.arithmetic for member in ensemble.members],
        ]


def _chunk_input(chunk: list[Segment], own: slice) -> object:
    return [chunk, own.start, own.stop]
