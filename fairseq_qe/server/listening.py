"""Serving on a socket until a signal comes, and then finishing what was accepted."""

import asyncio
import logging
import signal
import socket
from contextlib import suppress
from types import FrameType

import uvicorn
from starlette.types import ASGIApp

from fairseq_qe.errors import naming_errors
from fairseq_qe.server.batcher import Batcher

logger = logging.getLogger(__name__)

# Once all is judged, callers have this long to read their answers.
_READING_SECONDS = 10


def bound_socket(host: str, port: int) -> socket.socket:
    """A socket that has the address, but takes no connection until the server is ready."""
    with naming_errors(f"{host}, port {port}"):
        addresses = socket.getaddrinfo(host or None, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
        family, kind, protocol, _, address = min(addresses, key=lambda one: one[0] != socket.AF_INET)
        bound = socket.socket(family, kind, protocol)
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        bound.bind(address)
    return bound


class DrainingServer(uvicorn.Server):
    """Waits for accepted work however long it takes, but only briefly for a caller who stalls."""

    def __init__(self, app: ASGIApp, batcher: Batcher) -> None:
        # The access log has each request's path and query, which a caller could put text into.
        super().__init__(
            uvicorn.Config(
                app, log_config=None, log_level="warning", access_log=False, lifespan="off", ws="none"
            )
        )
        self._batcher = batcher

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        for listening in sockets or ():
            host, port, *_ = listening.getsockname()
            logger.info(f"listening on http://{f'[{host}]' if ':' in host else host}:{port}")

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """A second Ctrl-C stops at once. uvicorn's own would raise the signal again after a clean end."""
        self.force_exit = self.force_exit or (self.should_exit and sig == signal.SIGINT)
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._batcher.stop_accepting()
        logger.info(f"stopping, after the {self._batcher.queued_lines:,} lines that were accepted")
        closing = asyncio.ensure_future(super().shutdown(sockets))
        while self._batcher.queued_lines and not self.force_exit:
            await asyncio.sleep(0.1)
        with suppress(asyncio.TimeoutError):
            await asyncio.wait_for(closing, _READING_SECONDS)
        # Cutting off whoever is left ends their requests as any leaving does, without a traceback.
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await asyncio.gather(*self.server_state.tasks)
