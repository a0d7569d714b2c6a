"""Finding URLs and email addresses."""

import re
from functools import lru_cache

from fairseq_qe.checks.syntax.tokens import Verbatim

_ADDRESS = re.compile(
    r"""
      (?P<url> (?:(?:https?|ftp)://|(?<![a-z0-9.])www\.) (?=[a-z0-9\[{$%]) [^\s<>"`\\\x7f-\U0010ffff]+ )
    | (?P<email> (?<![a-z0-9._%+-]) [a-z0-9._%+-]{1,64} @ [a-z0-9-]{1,63} (?:\.[a-z0-9-]{1,63}){1,8} )
    | (?P<domain> (?<![a-z0-9._@-]) (?:[a-z0-9-]{1,63}\.){1,4} (?:com|org|net|gov|edu)\b
                 (?:/[a-z0-9/_.-]*)? )
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_SIGN = re.compile(r"[:@.](?:(?<=@)|//|com|org|net|gov|edu|(?<=www\.))", re.IGNORECASE)
_HOST = re.compile(r"(?:\w+://)?[^/]*")


@lru_cache(maxsize=8)
def find_addresses(text: str) -> tuple[Verbatim, ...]:
    """The text's addresses, in the styles ``url``, ``email`` and ``domain``."""
    if not _SIGN.search(text):
        return ()
    addresses = []
    for found in _ADDRESS.finditer(text):
        address = found[0].partition("](")[0].rstrip(".,;:!?'*_]" + ("" if "(" in found[0] else ")"))
        if address.count(")") > address.count("("):
            address = address[: address.rindex(")")]
        key = _HOST.sub(lambda host: host[0].lower(), address, count=1).rstrip("/").removeprefix("www.")
        addresses.append(Verbatim((found.start(), found.start() + len(address)), key, found.lastgroup or ""))
    return tuple(addresses)
