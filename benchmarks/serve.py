"""The server on loopback: its rate and scores beside the command line's, its memory over time, and overload.

    python -m benchmarks.serve -l en-de --src FILE --mt FILE [-m MODEL] [--minutes 10]

It prints its figures as JSON. The callers run on the server's machine, and take some of its processor time.
Memory is read as Linux reports it.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from fairseq_qe.io.lines import read_aligned

_CALLERS = 32
# The queue has room for each caller's single line, so requests of several lines overload it.
_QUEUE_LINES, _OVERLOAD_LINES, _OVERLOAD_REQUESTS = 2 * _CALLERS, 8, 5
_MEMORY_READINGS = 10
_COMMAND = [sys.executable, "-m", "fairseq_qe"]

Line = tuple[str, str]


class Server(NamedTuple):
    port: int
    pid: int

    def connect(self) -> closing[HTTPConnection]:
        return closing(HTTPConnection("127.0.0.1", self.port))

    def megabytes(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return round(int(status.partition("VmRSS:")[2].split()[0]) * 1024 / 1e6, 1)


@contextmanager
def started(options: Sequence[str]) -> Iterator[Server]:
    limits = [f"--max-queue-lines={_QUEUE_LINES}", f"--max-request-lines={_OVERLOAD_LINES}"]
    command = [*_COMMAND, "serve", "--port=0", *limits, *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            for message in process.stderr or ():
                if message.startswith("listening on"):
                    yield Server(int(message.rpartition(":")[2]), process.pid)
                    return
                sys.stderr.write(message)
            raise SystemExit("the server did not start")
        finally:
            process.terminate()


def distinct_line(corpus: Sequence[Sequence[str]], number: int) -> Line:
    """A line of the corpus. After the first pass it ends in its number, so that no line comes twice."""
    source, translation = corpus[number % len(corpus)]
    return (
        (source, translation) if number < len(corpus) else (f"{source} {number}", f"{translation} {number}")
    )


def post(connection: HTTPConnection, lines: Sequence[Line]) -> tuple[int, list[dict[str, Any]]]:
    """The status, and the estimates if there are any."""
    sources, translations = zip(*lines, strict=True)
    body = json.dumps({"sources": sources, "translations": translations}).encode()
    connection.request("POST", "/score", body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    return response.status, json.load(response).get("estimates", [])


def score_singly(server: Server, lines: Sequence[Line]) -> list[dict[str, Any]]:
    """The estimates, from callers who each send the next line as soon as they have an answer."""
    waiting, estimates = enumerate(lines), {}

    def call(_: int) -> None:
        with server.connect() as connection:
            for index, line in waiting:
                status, answered = post(connection, [line])
                if status != HTTPStatus.OK:
                    raise SystemExit(f"line {index + 1} was answered with {status}")
                estimates[index] = answered[0]

    with ThreadPoolExecutor(_CALLERS) as pool:
        list(pool.map(call, range(_CALLERS)))
    return [estimates[index] for index in range(len(lines))]


def score_by_command(options: Sequence[str], lines: Sequence[Line]) -> tuple[float, list[dict[str, Any]]]:
    """The seconds that ``score`` takes from start to finish, and its estimates."""
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as table:
        table.writelines(json.dumps({"src": source, "mt": mt}) + "\n" for source, mt in lines)
        table.flush()
        start = time.perf_counter()
        printed = subprocess.check_output([*_COMMAND, "score", "-q", "--input", table.name, *options])
        return time.perf_counter() - start, list(map(json.loads, printed.splitlines()))


def largest_difference(served: Sequence[dict[str, Any]], printed: Sequence[dict[str, Any]]) -> float:
    """Of any sentence score."""
    return max(
        abs(score - other[name])
        for one, other in zip(served, printed, strict=True)
        for name, score in one.items()
        if isinstance(score, float)
    )


def compare_rates(server: Server, options: Sequence[str], lines: Sequence[Line]) -> dict[str, float]:
    """Neither rate includes starting up, which is measured on the first lines and left out."""
    first, timed = lines[:_CALLERS], lines[_CALLERS:]
    starting, _ = score_by_command(options, first)
    whole, printed = score_by_command(options, lines)
    served = score_singly(server, first)
    start = time.perf_counter()
    served += score_singly(server, timed)
    serving = time.perf_counter() - start
    if whole < 2 * starting:
        print("the command's rate is unsure, since it mostly starts up; give more --lines", file=sys.stderr)
    return {
        "command_lines_per_second": len(timed) / (whole - starting),
        "server_lines_per_second": len(timed) / serving,
        "share": (whole - starting) / serving,
        "largest_score_difference": largest_difference(served, printed),
    }


def watch_memory(server: Server, new_lines: Iterator[Line], minutes: float) -> dict[str, Any]:
    """The resident memory at even steps, while the callers keep sending new lines."""
    readings, lines, start = [server.megabytes()], 0, time.monotonic()
    for step in range(1, _MEMORY_READINGS + 1):
        while time.monotonic() < start + 60 * minutes * step / _MEMORY_READINGS:
            lines += len(score_singly(server, [next(new_lines) for _ in range(4 * _CALLERS)]))
        readings.append(server.megabytes())
    return {"lines": lines, "megabytes": readings}


def overload(server: Server, lines: Sequence[Line]) -> dict[str, int]:
    """A request is lost unless it gets either a 503 or an estimate for each of its lines."""

    def outcome(_: int) -> str:
        try:
            with server.connect() as connection:
                status, estimates = post(connection, lines)
        except (OSError, HTTPException):
            return "lost"
        if status == HTTPStatus.SERVICE_UNAVAILABLE:
            return "refused"
        return "answered" if len(estimates) == len(lines) else "lost"

    with ThreadPoolExecutor(_CALLERS) as pool:
        outcomes = Counter(pool.map(outcome, range(_CALLERS * _OVERLOAD_REQUESTS)))
    return {name: outcomes[name] for name in ("answered", "refused", "lost")}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other options go to both score and serve.", allow_abbrev=False
    )
    parser.add_argument("--src", required=True, metavar="FILE")
    parser.add_argument("--mt", required=True, metavar="FILE")
    parser.add_argument("--lines", type=int, default=1000, help="to time (default: %(default)s)")
    parser.add_argument("--minutes", type=float, default=10, help="to watch memory (default: %(default)s)")
    args, options = parser.parse_known_args()
    corpus = list(read_aligned([args.src, args.mt]))
    new_lines = (distinct_line(corpus, number) for number in count())
    lines = [next(new_lines) for _ in range(_CALLERS + args.lines)]
    with started(options) as server:
        figures = {
            "rate": compare_rates(server, options, lines),
            "memory": watch_memory(server, new_lines, args.minutes),
            "overload": overload(server, lines[:_OVERLOAD_LINES]),
        }
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
