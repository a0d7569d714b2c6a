"""Importing torch and fairseq quickly, and without side effects on the calling program."""

import gc
import logging
from collections.abc import Iterator
from contextlib import contextmanager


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
