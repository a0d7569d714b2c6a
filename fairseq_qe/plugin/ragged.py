"""Compact storage for a data set."""

from array import array
from collections.abc import Iterable
from typing import Any

import numpy as np


class Ragged:
    """Rows of numbers in one flat array, which takes a few bytes a value and is not copied by data workers.

    Args:
        typecode: The type of the numbers, as the ``array`` module names it.
    """

    def __init__(self, typecode: str) -> None:
        self._values: Any = array(typecode)
        self._ends = array("q", [0])

    def append(self, row: Iterable[float]) -> None:
        self._values.extend(row)
        self._ends.append(len(self._values))

    def extend(self, other: "Ragged") -> None:
        self._ends.frombytes((np.array(other._ends[1:], np.int64) + len(self._values)).tobytes())
        self._values.extend(other._values)

    def __getitem__(self, index: int) -> Any:
        return self._values[self._ends[index] : self._ends[index + 1]]
