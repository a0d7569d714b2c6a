"""The answer to a request that failed. The caller is told the cause, and the log none of its text."""

import json
import logging
import traceback
from http import HTTPStatus

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from fairseq_qe.errors import InputError
from fairseq_qe.server.limits import RefusedRequest

logger = logging.getLogger(__name__)

JSON = "application/json"
_HEADERS: dict[int, dict[str, str]] = {
    HTTPStatus.SERVICE_UNAVAILABLE: {"Retry-After": "1"},
    HTTPStatus.UNAUTHORIZED: {"WWW-Authenticate": "Bearer"},
}
# Why FastAPI may fail to parse a body, beside bad syntax.
_UNREADABLE = {
    RecursionError: "the JSON is nested too deeply",
    UnicodeDecodeError: "the body is not UTF-8",
    ValueError: "the JSON has a number with too many digits",
}
_LONGEST_CAUSE = 500


async def failure_response(_: Request, error: Exception) -> Response:
    status, cause = _explained(error)
    headers = error.headers if isinstance(error, HTTPException) else _HEADERS.get(status)
    # The cause may quote a lone surrogate, which only an escape can carry.
    return Response(json.dumps({"detail": cause[:_LONGEST_CAUSE]}), status, headers, JSON)


def _explained(error: Exception) -> tuple[int, str]:
    if isinstance(error, RefusedRequest):
        return error.status, str(error)
    if isinstance(error, InputError):
        return HTTPStatus.UNPROCESSABLE_ENTITY, str(error)
    if isinstance(error, RequestValidationError):
        return _invalid_body(error)
    if isinstance(error, HTTPException):
        causes = (cause for kind, cause in _UNREADABLE.items() if isinstance(error.__cause__, kind))
        return error.status_code, next(causes, error.detail)
    # An exception's message may quote the text, but its frames show only the code.
    frames = "".join(traceback.format_tb(error.__traceback__)).rstrip()
    logger.error(f"a request failed with {type(error).__name__}, whose message is left out:\n{frames}")
    return HTTPStatus.INTERNAL_SERVER_ERROR, "the server failed on this request; its log says where"


def _invalid_body(error: RequestValidationError) -> tuple[int, str]:
    first = error.errors()[0]
    _, *path = first["loc"]
    if first["type"] == "json_invalid":
        return HTTPStatus.BAD_REQUEST, f"the body is not JSON: {first['ctx']['error']} at character {path[0]}"
    place = "".join(f"[{part}]" if isinstance(part, int) else part for part in path)
    return HTTPStatus.UNPROCESSABLE_ENTITY, f"{place or 'the body'}: {first['msg']}"
