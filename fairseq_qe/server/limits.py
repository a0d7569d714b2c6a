"""How much the server takes on, and the refusal of what is past that."""

from dataclasses import dataclass
from http import HTTPStatus

from fairseq_qe.errors import InputError
from fairseq_qe.io.lines import MAX_LINE_CHARS

# A source is ranked with all its candidates at once, so together they may cost no more than the longest line.
MAX_RANKED_CHARS = 2 * MAX_LINE_CHARS


@dataclass(frozen=True)
class ServerLimits:
    """The most that one request may have, and that all unanswered requests may have together.

    Attributes:
        body_seconds: The time in which a request's body must arrive.
    """

    request_bytes: int = 1_000_000
    request_lines: int = 1_000
    queue_bytes: int = 32_000_000
    queue_lines: int = 5_000
    body_seconds: float = 30

    def __post_init__(self) -> None:
        if self.request_bytes > self.queue_bytes or self.request_lines > self.queue_lines:
            raise InputError("the largest request would not fit into the queue; raise the queue's limits")


class RefusedRequest(Exception):
    """A request that is not served. The message tells its caller why."""

    def __init__(self, status: HTTPStatus, cause: str) -> None:
        super().__init__(cause)
        self.status = status


def too_large(cause: str) -> RefusedRequest:
    return RefusedRequest(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, cause)


def queue_full(limit: int, unit: str) -> RefusedRequest:
    return RefusedRequest(
        HTTPStatus.SERVICE_UNAVAILABLE, f"the queue is full: it holds {limit:,} {unit}; try again later"
    )
