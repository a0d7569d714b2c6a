"""Who may call the server."""

import hmac
import ipaddress
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from http import HTTPStatus

from fairseq_qe.errors import InputError
from fairseq_qe.io.lines import display_name, read_lines
from fairseq_qe.server.limits import RefusedRequest

LOOPBACK = "127.0.0.1"
TOKEN_VARIABLE = "FAIRSEQ_QE_TOKEN"
_TOKEN = re.compile(r"[!-~]+")
_PORT = re.compile(r":\d+$")


@dataclass(frozen=True)
class Access:
    """The address that the server listens on, and the token that callers must send, if there is one."""

    host: str = LOOPBACK
    token: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not self.token and not is_loopback(self.host):
            raise InputError(
                f"--host {self.host}: other machines could call it, so it needs a token; "
                f"set {TOKEN_VARIABLE}, or give --token-file"
            )

    def check_host(self, headers: Mapping[str, str]) -> None:
        """A web page can point its own name at loopback, but its requests then still carry that name."""
        name = _PORT.sub("", headers.get("host", "")).strip("[]")
        if is_loopback(self.host) and not is_loopback(name):
            raise RefusedRequest(
                HTTPStatus.FORBIDDEN, f"the Host header must be localhost or an address such as {LOOPBACK}"
            )

    def check_token(self, headers: Mapping[str, str]) -> None:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if self.token and not (
            scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), self.token.encode())
        ):
            raise RefusedRequest(HTTPStatus.UNAUTHORIZED, "send the token, as Authorization: Bearer TOKEN")


def is_loopback(host: str) -> bool:
    """Whether only this machine can reach the address. No name is looked up."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def read_token(path: str | None) -> str | None:
    """The token in this file, or else the one in the environment, if it has one."""
    if path is not None:
        place, token = display_name(path), "\n".join(read_lines(path)).strip()
    elif TOKEN_VARIABLE in os.environ:
        place, token = TOKEN_VARIABLE, os.environ[TOKEN_VARIABLE].strip()
    else:
        return None
    if not _TOKEN.fullmatch(token):
        raise InputError(f"{place}: expected a token: one word of ASCII letters, digits and signs")
    return token
