"""The routes."""

import asyncio
from http import HTTPStatus
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from fairseq_qe import __version__
from fairseq_qe.server import bodies
from fairseq_qe.server.access import Access
from fairseq_qe.server.admission import Admission
from fairseq_qe.server.batcher import Batcher, Job
from fairseq_qe.server.failures import JSON, failure_response
from fairseq_qe.server.jobs import JobMaker
from fairseq_qe.server.limits import ServerLimits


def create_app(jobs: JobMaker, batcher: Batcher, access: Access, limits: ServerLimits) -> FastAPI:
    app = FastAPIOffline(
        title="fairseq-qe",
        summary="Judge machine translation without a reference.",
        version=__version__,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},  # The page would send the schema to another host.
        exception_handlers=dict.fromkeys([HTTPException, RequestValidationError], failure_response),
        telemetry=dict.fromkeys(["tracing", "metrics", "logs", "auto_configure"], False),
    )
    app.add_middleware(Admission, access=access, limits=limits)
    # Admission checks the token. This only gives the page a place to enter it.
    security = [Depends(HTTPBearer(auto_error=False))] if access.token else []
    judging = APIRouter(responses=_refusals(limits), dependencies=security)

    async def answer(request: Request, job: Job, name: str) -> Response:
        """The job's results as a JSON list of this name. If the caller leaves first, the job is dropped."""
        results = asyncio.wrap_future(batcher.submit(job))
        outcomes: list[asyncio.Future[Any]] = [results, asyncio.ensure_future(request.receive())]
        try:
            await asyncio.wait(outcomes, return_when=asyncio.FIRST_COMPLETED)
            if not results.done():
                raise ClientDisconnect
            return Response(f'{{"{name}": [{", ".join(results.result())}]}}', media_type=JSON)
        finally:
            for outcome in outcomes:
                outcome.cancel()

    @judging.post("/score", response_model=bodies.ScoreReply)
    async def score(body: bodies.ScoreRequest, request: Request) -> Response:
        """Give an estimate for each translation, in order."""
        return await answer(request, jobs.score(body), "estimates")

    @judging.post("/rerank", response_model=bodies.RerankReply)
    async def rerank(body: bodies.RerankRequest, request: Request) -> Response:
        """Put each source's candidate translations in order of merit."""
        return await answer(request, jobs.rerank(body), "rankings")

    @judging.post("/check", response_model=bodies.CheckReply)
    async def check(body: bodies.CheckRequest, request: Request) -> Response:
        """Give each translation a verdict, with its reasons. The request is checked as one file is."""
        return await answer(request, jobs.check(body), "segments")

    @app.get("/health")
    async def health() -> bodies.HealthReply:
        """Answer at once, however busy the model is."""
        return bodies.HealthReply(
            version=__version__, outputs=list(jobs.outputs), queued_lines=batcher.queued_lines
        )

    app.include_router(judging)
    return app


def _refusals(limits: ServerLimits) -> dict[int | str, dict[str, Any]]:
    causes = {
        HTTPStatus.BAD_REQUEST: "The body is not JSON that can be read.",
        HTTPStatus.UNAUTHORIZED: "The server has a token, and it was not sent.",
        HTTPStatus.FORBIDDEN: "The server listens on loopback, and the Host header names something else.",
        HTTPStatus.REQUEST_TIMEOUT: f"The body did not arrive within {limits.body_seconds:g} seconds.",
        HTTPStatus.REQUEST_ENTITY_TOO_LARGE: (
            f"The request has over {limits.request_bytes:,} bytes or {limits.request_lines:,} lines."
        ),
        HTTPStatus.UNSUPPORTED_MEDIA_TYPE: f"The content type is not {JSON}.",
        HTTPStatus.UNPROCESSABLE_ENTITY: "A field, the language pair or the text is wrong.",
        HTTPStatus.SERVICE_UNAVAILABLE: (
            f"The queue would pass {limits.queue_bytes:,} bytes or {limits.queue_lines:,} lines, "
            "or the server is stopping. Retry-After says how many seconds to wait."
        ),
    }
    return {
        status.value: {"model": bodies.RefusalReply, "description": cause} for status, cause in causes.items()
    }
