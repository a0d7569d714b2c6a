"""Numbers as people type them."""

import math
import re

from fairseq_qe.errors import InputError

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)


def parse_number(text: str) -> float:
    """A finite number, with a decimal point or a decimal comma."""
    plain = text.strip().replace(",", ".").replace("−", "-")
    if not _NUMBER.fullmatch(plain) or not math.isfinite(float(plain)):
        raise ValueError(f"expected a number, found {text.strip()[:40]!r}")
    return float(plain)


def parse_weights(text: str) -> list[float]:
    """Numbers parted by spaces or colons. Commas part them too, unless they could be decimal commas."""
    parts = text.replace(":", " ").split()
    try:
        return [parse_number(part) for part in (parts if len(parts) > 1 else text.split(","))]
    except ValueError as error:
        raise InputError(f"weights {text!r}: {error}") from None
