"""The queue of requests, and the one thread that judges their lines in shared batches."""

import time
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from itertools import chain, islice
from threading import Condition, Thread
from typing import Any, NamedTuple

from fairseq_qe.server.limits import RefusedRequest, ServerLimits, queue_full, too_large

# A round is sized to take about this long, since a new request waits for its end.
_ROUND_SECONDS = 0.5
_FEWEST_ROUND_CHARS, _MOST_ROUND_CHARS = 2_000, 150_000
# What an item counts for beside its characters, so that a round of empty lines ends too.
_CHARS_PER_ITEM = 20
_MOST_KEYS = 256


class Work(NamedTuple):
    """What a request asks for.

    Attributes:
        batch_key: Work with equal keys has the same ``judge``, and may share a call of it.
        judge: From items to a JSON text for each.
        sizes: Each item's characters.
    """

    batch_key: Hashable
    judge: Callable[[list[Any]], list[str]]
    items: Sequence[Any]
    sizes: Sequence[int]


class Job(NamedTuple):
    """A request of so many lines. ``prepare`` is called on the worker's thread, and may refuse it."""

    lines: int
    prepare: Callable[[], Work]


@dataclass(eq=False)
class _StartedJob:
    work: Work
    answer: Future[list[str]]
    results: list[str] = field(default_factory=list)
    taken: int = 0

    @property
    def current_items(self) -> Sequence[Any]:
        """Those that were taken for this round."""
        return self.work.items[len(self.results) : self.taken]

    @property
    def current_chars(self) -> int:
        return sum(map(self.chars_of, range(len(self.results), self.taken)))

    def chars_of(self, index: int) -> int:
        return self.work.sizes[index] + _CHARS_PER_ITEM


class _Pace:
    """How much text fills a round. It is learnt for each kind of work, since rules are faster than models."""

    def __init__(self) -> None:
        self._round_chars: dict[Hashable, float] = {}

    def round_chars(self, batch_key: Hashable) -> float:
        return self._round_chars.get(batch_key, _FEWEST_ROUND_CHARS)

    def note(self, batch_key: Hashable, chars: int, seconds: float) -> None:
        """One quick batch, such as one of equal lines, can at most double the size."""
        fitting = chars * _ROUND_SECONDS / max(seconds, 1e-6)
        highest = min(max(2 * chars, self.round_chars(batch_key)), _MOST_ROUND_CHARS)
        if len(self._round_chars) >= _MOST_KEYS:
            self._round_chars.clear()
        self._round_chars[batch_key] = max(min(fitting, highest), _FEWEST_ROUND_CHARS)


class Batcher:
    """Works in rounds. A round takes one item from each request in turn, until it is full."""

    def __init__(self, limits: ServerLimits) -> None:
        self._limits = limits
        self._changed = Condition()
        self._arrived: dict[Future[list[str]], Job] = {}
        self._unanswered: dict[Future[list[str]], int] = {}
        self._is_accepting = self._is_running = True
        # Only the worker touches these two.
        self._turns: deque[_StartedJob] = deque()
        self._pace = _Pace()
        self._worker = Thread(target=self._work, name="batcher", daemon=True)
        self._worker.start()

    @property
    def queued_lines(self) -> int:
        """The lines of all requests that were accepted, and are not answered yet."""
        with self._changed:
            return sum(self._unanswered.values())

    def submit(self, job: Job) -> Future[list[str]]:
        """Accept a job, or refuse it at once. Cancelling the future drops what is left of the job."""
        if job.lines > self._limits.request_lines:
            raise too_large(f"{job.lines:,} lines are over the limit of {self._limits.request_lines:,}")
        lines = max(job.lines, 1)  # An empty request takes room too.
        answer: Future[list[str]] = Future()
        answer.add_done_callback(self._forget)
        with self._changed:
            if not self._is_accepting:
                raise RefusedRequest(HTTPStatus.SERVICE_UNAVAILABLE, "the server is stopping")
            if self.queued_lines + lines > self._limits.queue_lines:
                raise queue_full(self._limits.queue_lines, "lines")
            self._arrived[answer], self._unanswered[answer] = job, lines
            self._changed.notify()
        return answer

    def stop_accepting(self) -> None:
        with self._changed:
            self._is_accepting = False

    def close(self) -> None:
        """End the worker after its current round, whatever is still waiting."""
        with self._changed:
            self._is_accepting = self._is_running = False
            self._changed.notify()
        self._worker.join()

    def _forget(self, answer: Future[list[str]]) -> None:
        with self._changed:
            self._arrived.pop(answer, None)
            del self._unanswered[answer]

    def _work(self) -> None:
        while self._wait_for_work():
            self._start_arrived()
            self._run_round()

    def _wait_for_work(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._arrived or self._turns or not self._is_running)
            return self._is_running

    def _start_arrived(self) -> None:
        with self._changed:
            arrived, self._arrived = self._arrived, {}
        for answer, job in arrived.items():
            if answer.done():
                continue
            try:
                work = job.prepare()
            except BaseException as error:
                _settle(answer, error)
                continue
            if work.items:
                self._turns.append(_StartedJob(work, answer))
            else:
                _settle(answer, [])

    def _run_round(self) -> None:
        batches = defaultdict(list)
        for job in self._take_round():
            batches[job.work.batch_key].append(job)
        for batch_key, jobs in batches.items():
            chars, start = sum(job.current_chars for job in jobs), time.perf_counter()
            self._run_batch(jobs)
            self._pace.note(batch_key, chars, time.perf_counter() - start)

    def _take_round(self) -> list[_StartedJob]:
        """The jobs that have items in the next round."""
        jobs: dict[_StartedJob, None] = {}
        filled = 0.0
        while self._turns and filled < 1:
            job = self._turns.popleft()
            if job.answer.done():
                continue
            jobs[job] = None
            filled += job.chars_of(job.taken) / self._pace.round_chars(job.work.batch_key)
            job.taken += 1
            if job.taken < len(job.work.items):
                self._turns.append(job)
        return list(jobs)

    def _run_batch(self, jobs: Sequence[_StartedJob]) -> None:
        """If a shared batch fails, each job is run alone, so that only the one at fault gets the error."""
        jobs = [job for job in jobs if not job.answer.done()]
        if not jobs:
            return
        items = [job.current_items for job in jobs]
        try:
            results = iter(jobs[0].work.judge(list(chain.from_iterable(items))))
        except BaseException as error:
            if len(jobs) == 1:
                _settle(jobs[0].answer, error)
            else:
                for job in jobs:
                    self._run_batch([job])
            return
        for job, own in zip(jobs, items, strict=True):
            job.results += islice(results, len(own))
            if job.taken == len(job.work.items):
                _settle(job.answer, job.results)


def _settle(answer: Future[list[str]], outcome: list[str] | BaseException) -> None:
    with suppress(InvalidStateError):  # Its caller has just left.
        if isinstance(outcome, list):
            answer.set_result(outcome)
        elif isinstance(outcome, Exception):
            answer.set_exception(outcome)
        else:  # A panic of a Rust library is no Exception, and would pass every handler.
            answer.set_exception(RuntimeError().with_traceback(outcome.__traceback__))
