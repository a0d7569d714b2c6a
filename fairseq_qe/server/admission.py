"""What every request passes before it is parsed: who sent it, and how large it is."""

import asyncio
from contextlib import ExitStack
from http import HTTPStatus

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fairseq_qe.server.access import Access
from fairseq_qe.server.failures import JSON, failure_response
from fairseq_qe.server.limits import RefusedRequest, ServerLimits, queue_full, too_large


class Admission:
    """ASGI middleware. It also answers every failure inside it, since uvicorn would log their messages."""

    def __init__(self, app: ASGIApp, access: Access, limits: ServerLimits) -> None:
        self._app, self._access, self._limits = app, access, limits
        self._held_bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        try:
            self._access.check_host(request.headers)
            with ExitStack() as held:
                if request.method == "POST":
                    receive = _replaying(await self._admitted_body(request, held), receive)
                await self._app(scope, receive, send)
        except ClientDisconnect:
            pass
        except Exception as error:
            response = await failure_response(request, error)
            await response(scope, receive, send)

    async def _admitted_body(self, request: Request, held: ExitStack) -> bytes:
        self._access.check_token(request.headers)
        # A browser sends this type to another site only if that site agrees, and this one never does.
        if request.headers.get("content-type", "").partition(";")[0].strip().lower() != JSON:
            raise RefusedRequest(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, f"send Content-Type: {JSON}")
        self._check_size(int(request.headers.get("content-length", 0)))
        try:
            return await asyncio.wait_for(self._read(request, held), self._limits.body_seconds)
        except TimeoutError:
            cause = f"the body did not arrive within {self._limits.body_seconds:g} seconds"
            raise RefusedRequest(HTTPStatus.REQUEST_TIMEOUT, cause) from None

    async def _read(self, request: Request, held: ExitStack) -> bytes:
        """The body's bytes are counted as they come, since a chunked one states no length."""
        body = bytearray()
        held.callback(lambda: self._release(len(body)))
        async for piece in request.stream():
            self._check_size(len(body) + len(piece))
            if self._held_bytes + len(piece) > self._limits.queue_bytes:
                raise queue_full(self._limits.queue_bytes, "bytes")
            self._held_bytes += len(piece)
            body += piece
        return bytes(body)

    def _release(self, size: int) -> None:
        self._held_bytes -= size

    def _check_size(self, size: int) -> None:
        if size > self._limits.request_bytes:
            raise too_large(f"the body is over the limit of {self._limits.request_bytes:,} bytes")


def _replaying(body: bytes, receive: Receive) -> Receive:
    """Give the body that was read already, and then what else comes, such as the caller's leaving."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
