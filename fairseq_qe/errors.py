"""The errors for a user's mistake."""

import os
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input or options. The message is one line that names the place and the cause."""


class MissingOutputError(InputError, AttributeError):
    """The model was not trained for what was asked of it."""


class MissingBackboneError(InputError):
    """A slim file's encoder can be neither read nor downloaded."""


def check_format_version(path: str | os.PathLike[str], found: float, newest: int) -> None:
    """Refuse a stored file that a later release wrote."""
    if found > newest:
        raise InputError(
            f"{path}: has format {found}, newer than this release's {newest}; upgrade fairseq_qe"
        )


@contextmanager
def naming_errors(path: str | os.PathLike[str]) -> Iterator[None]:
    """Name ``path`` in any error of the system, since a failed write names no file by itself."""
    try:
        yield
    except OSError as error:
        error.filename = os.fspath(path)
        raise
