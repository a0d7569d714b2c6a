"""Importing large libraries: quickly, without side effects, and with advice if one is missing."""

import atexit
import gc
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from fairseq_qe.errors import InputError


def require_module(name: str, needed_by: str, install: str) -> None:
    """Refuse to go on without a module that an install may leave out. This does not import it."""
    if find_spec(name) is None:
        raise InputError(f"{needed_by} needs {name}, which is not installed; in a clone, run: {install}")


def require_fairseq(needed_by: str = "this command") -> None:
    require_module("fairseq", needed_by, "env -u CUDA_HOME pip install .")


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause Python's garbage collector while a model loads.

    Importing torch and parsing a vocabulary make a million objects and no garbage. The collector would search
    them again and again, which takes a quarter of the loading time.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def logging_left_alone() -> Iterator[None]:
    """Keep fairseq from taking over the calling program's logging when it is imported.

    It calls ``logging.basicConfig``, which does nothing while the root logger has a handler.
    """
    handler = logging.NullHandler()
    logging.root.addHandler(handler)
    try:
        yield
    finally:
        logging.root.removeHandler(handler)


def spare_libraries_collection() -> None:
    """Never search what is loaded by now for garbage. It stays, and the search would add a second."""
    gc.freeze()
    atexit.register(_let_triton_go)


def _let_triton_go() -> None:
    """torch may load Triton, which prints pages of complaints if it is not collected at the end."""
    if "triton" in sys.modules:
        gc.unfreeze()
