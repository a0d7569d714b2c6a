"""The one reader of text files."""

import gzip
import io
import os
import re
import sys
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest
from typing import IO, TypeVar

from fairseq_qe.errors import InputError

Path = str | os.PathLike[str]
T = TypeVar("T")

MAX_LINE_CHARS = 100_000
# Bytes that did not decode, and the NULs that UTF-16 has where it is read as anything else.
_UNDECODED = re.compile("[\0\ud800-\udfff]")


class EncodingError(InputError):
    """A file is not in the encoding that it was read in."""


def display_name(path: Path) -> str:
    return "standard input" if path == "-" else os.fspath(path)


def check_length(text: str, name: str, number: int, limit: int = MAX_LINE_CHARS) -> None:
    if len(text) > limit:
        raise InputError(f"{name}, line {number}: longer than the limit of {limit:,} characters")


def check_text(text: object, name: str, number: int) -> None:
    """For a line that comes from a caller or from JSON, and so may be anything."""
    if not isinstance(text, str):
        raise InputError(f"{name}, line {number}: expected a string, found {type(text).__name__}")
    check_length(text.rstrip("\r\n"), name, number)
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError(f"{name}, line {number}: has bytes that were not decoded as text") from None


def read_lines(path: Path, encoding: str = "utf-8", limit: int = MAX_LINE_CHARS) -> Iterator[str]:
    """Yield the lines of a file, a ``.gz`` file, a pipe or ``-``, without their ends.

    Only LF ends a line. A CR before it and a leading byte-order mark are dropped.
    """
    name, number, detail = display_name(path), 0, ""
    try:
        with _open(path) as raw, io.TextIOWrapper(raw, encoding, "surrogateescape", newline="\n") as file:
            while line := file.readline(limit + 4):
                if undecoded := _UNDECODED.search(line):
                    detail = " (it has a NUL)" if undecoded[0] == "\0" else ""
                    raise UnicodeError
                if number == 0 and not (line := line.removeprefix("\ufeff")):
                    return
                if number == 0 and not line.endswith("\n") and "\r" in line.strip():
                    raise InputError(f"{name}: its lines end in CR alone; save it with LF or CRLF")
                number += 1
                line = line.removesuffix("\n").removesuffix("\r")
                check_length(line, name, number, limit)
                yield line
    except UnicodeError:
        raise EncodingError(
            f"{name}, line {number + 1}: not {encoding} text{detail}; name its encoding with --encoding, "
            "such as gbk or utf-16"
        ) from None
    except LookupError:
        raise InputError(f"--encoding {encoding}: no such text encoding") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name}: {getattr(error, 'strerror', None) or error}") from None


def _open(path: Path) -> IO[bytes]:
    if path == "-":
        return open(sys.stdin.fileno(), "rb", closefd=False)
    if os.fspath(path).endswith(".gz"):
        return gzip.open(path, "rb")  # type: ignore[return-value]
    return open(path, "rb")


def zip_aligned(names: Sequence[str], columns: Sequence[Iterable[T]]) -> Iterator[tuple[T, ...]]:
    """Like ``zip``, but columns of unequal length are an error that gives their names and counts."""
    end = object()
    iterators = [iter(column) for column in columns]
    for done, row in enumerate(zip_longest(*iterators, fillvalue=end)):
        if any(cell is end for cell in row):
            # For each column, how many of its surplus lines are blank, and how many are not.
            surplus = [
                Counter(not str(line).strip() for line in chain([] if cell is end else [cell], rest))
                for cell, rest in zip(row, iterators, strict=True)
            ]
            counts = [done + lines.total() for lines in surplus]
            blank = "" if any(lines[False] for lines in surplus) else ", and blank lines at the end count"
            other = next(i for i, count in enumerate(counts) if count != counts[0])
            raise InputError(
                f"{names[0]} has {counts[0]} lines but {names[other]} has {counts[other]}; "
                f"they must match line for line{blank}"
            )
        yield row  # type: ignore[misc]


def read_aligned(paths: Sequence[Path], encoding: str = "utf-8") -> Iterator[tuple[str, ...]]:
    """Yield line 1 of every file, then line 2, and so on."""
    if list(paths).count("-") > 1:
        raise InputError("only one input can be standard input")
    return zip_aligned([display_name(p) for p in paths], [read_lines(p, encoding) for p in paths])


def count_aligned(paths: Sequence[Path], encoding: str = "utf-8") -> int | None:
    """Count aligned lines, so that a fault shows before slow work starts. A pipe gives ``None``."""
    return sum(1 for _ in read_aligned(paths, encoding)) if can_reread(paths) else None


def can_reread(paths: Iterable[Path]) -> bool:
    """False if one of them is a pipe, which gives its lines only once."""
    return not any(path == "-" or (os.path.exists(path) and not os.path.isfile(path)) for path in paths)


def find_file(*candidates: str) -> str | None:
    """The first of these names that exists, plain or with ``.gz``."""
    return next((n for name in candidates for n in (name, f"{name}.gz") if os.path.exists(n)), None)
