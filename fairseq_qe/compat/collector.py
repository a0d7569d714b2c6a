"""Importing torch and parsing a vocabulary make a million objects and no garbage.

Python's collector would search them again and again, which takes a quarter of a model's loading.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
