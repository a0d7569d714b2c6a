"""The one reader of text files."""

import hashlib
import io
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice, zip_longest
from typing import IO, TypeVar, cast

from fairseq_qe.errors import InputError
from fairseq_qe.io import compression
from fairseq_qe.io.encodings import UTF8, Encoding

FilePath = str | os.PathLike[str]
T = TypeVar("T")

MAX_LINE_CHARS = 100_000
# Bytes that did not decode, and the NULs that UTF-16 has where it is read as anything else.
_UNDECODED = re.compile("[\0\ud800-\udfff]")


def display_name(path: FilePath) -> str:
    return "standard input" if path == "-" else os.fspath(path)


def check_length(text: str, name: str, number: int, limit: int = MAX_LINE_CHARS) -> None:
    if len(text) > limit:
        raise InputError(f"{name}, line {number}: longer than the limit of {limit:,} characters")


def check_text(text: object, name: str, number: int) -> None:
    """Refuse what is no line of text. A value from a Python caller or from JSON may be anything."""
    if not isinstance(text, str):
        raise InputError(f"{name}, line {number}: expected a string, found {type(text).__name__}")
    check_length(text.rstrip("\r\n"), name, number)
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError(f"{name}, line {number}: has bytes that were not decoded as text") from None


def check_standard_input(paths: Iterable[FilePath | None]) -> None:
    if list(paths).count("-") > 1:
        raise InputError("only one input can be standard input")


def read_lines(path: FilePath, encoding: Encoding = UTF8, limit: int = MAX_LINE_CHARS) -> Iterator[str]:
    """Yield the lines of a file, a compressed file, a pipe or ``-``, without their ends.

    Only LF ends a line. A CR before it and a leading byte-order mark are dropped.
    """
    lines = _decoded_lines(path, encoding, limit)
    if encoding.is_shared and encoding.name.lower().replace("_", "-") not in ("utf-8", "utf8", "utf-8-sig"):
        return _unless_utf8(lines, display_name(path), encoding)
    return lines


def _decoded_lines(path: FilePath, encoding: Encoding, limit: int) -> Iterator[str]:
    name, number, detail = display_name(path), 0, ""
    try:
        with open_input(path) as unpacked:
            file = io.TextIOWrapper(unpacked, encoding.name, "surrogateescape", newline="\n")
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
        raise InputError(
            f"{name}, line {number + 1}: not {encoding.name} text{detail}; {encoding.advice}"
        ) from None
    except LookupError:
        raise InputError(f"{name}: there is no text encoding {encoding.name!r}; {encoding.advice}") from None


@contextmanager
def open_input(path: FilePath) -> Iterator[IO[bytes]]:
    """Open the bytes of a file, a compressed file, a pipe or ``-``. A failure to read them names the file."""
    name = display_name(path)
    if compression.suffix_of(compression.without_compression(name)) in compression.UNREADABLE_SUFFIXES:
        raise InputError(f"{name}: unpack it first; text may be plain, {', '.join(compression.SUFFIXES)}")
    try:
        with _open(path) as raw, compression.through_compression(path, raw, "rb") as unpacked:
            yield unpacked
    except (OSError, *compression.DAMAGE_ERRORS) as error:
        raise InputError(f"{name}: {getattr(error, 'strerror', None) or error}") from None


def _open(path: FilePath) -> IO[bytes]:
    if path == "-":
        return open(sys.stdin.fileno(), "rb", closefd=False)
    return open(path, "rb")


def _unless_utf8(lines: Iterator[str], name: str, encoding: Encoding) -> Iterator[str]:
    """Pass the lines on, and refuse the file at its end if all of it would also read as UTF-8.

    Most UTF-8 decodes as GBK or Latin-1 without an error, into the wrong characters.
    """
    example = ""
    for number, line in enumerate(lines, 1):
        yield line
        try:
            as_utf8 = line.encode(encoding.name).decode()
        except UnicodeError:
            yield from lines
            return
        if not example and not as_utf8.isascii():
            example = f"line {number}: reads {line[:30]!r} in {encoding.name}, but {as_utf8[:30]!r} in utf-8"
    if example:
        raise InputError(f"{name}, {example}; say which this file is with {encoding.option}")


def zip_aligned[T](
    names: Sequence[str], columns: Sequence[Iterable[T]], most_surplus: int | None = None
) -> Iterator[tuple[T, ...]]:
    """Like ``zip``, but columns of unequal length are an error that gives their names and counts.

    Args:
        most_surplus: Stop counting a longer column after so many more lines, in case it has no end.
    """
    end = object()
    iterators = [iter(column) for column in columns]
    for done, row in enumerate(zip_longest(*iterators, fillvalue=end)):
        if any(cell is end for cell in row):
            rests = [
                iter(()) if cell is end else chain([cell], rest)
                for cell, rest in zip(row, iterators, strict=True)
            ]
            raise _unequal_lengths(names, rests, done, most_surplus)
        yield cast(tuple[T, ...], row)


def _unequal_lengths(
    names: Sequence[str], rests: Sequence[Iterator[object]], done: int, most_surplus: int | None
) -> InputError:
    counts, only_blank = [], True
    for rest in rests:
        surplus = 0
        for line in islice(rest, most_surplus):
            surplus += 1
            only_blank = only_blank and not str(line).strip()
        counts.append(f"at least {done + surplus}" if surplus == most_surplus else str(done + surplus))
    other = next(i for i, count in enumerate(counts) if count != counts[0])
    note = ", and blank lines at the end count" if only_blank else ""
    return InputError(
        f"{names[0]} has {counts[0]} lines but {names[other]} has {counts[other]}; "
        f"they must match line for line{note}"
    )


def read_aligned(paths: Sequence[FilePath], encodings: Sequence[Encoding] = ()) -> Iterator[tuple[str, ...]]:
    """Yield line 1 of every file, then line 2, and so on. ``encodings`` has each file's, or is empty."""
    check_standard_input(paths)
    files = zip(paths, encodings or [UTF8] * len(paths), strict=True)
    return zip_aligned(list(map(display_name, paths)), [read_lines(*file) for file in files])


def count_aligned(paths: Sequence[FilePath], encodings: Sequence[Encoding] = ()) -> int | None:
    """Count aligned lines, so that a fault shows before slow work starts. A pipe gives ``None``."""
    return sum(1 for _ in read_aligned(paths, encodings)) if can_reread(paths) else None


def can_reread(paths: Iterable[FilePath]) -> bool:
    """False if one of the paths is a pipe, which gives its lines only once."""
    return not any(path == "-" or (os.path.exists(path) and not os.path.isfile(path)) for path in paths)


def find_file(*candidates: str) -> str | None:
    """The first of these names that exists, plain or compressed."""
    return next((path for name in candidates for path in existing_forms(name)), None)


def existing_forms(name: str) -> list[str]:
    """The plain file of this name and its compressed forms, as far as they exist."""
    return [name + suffix for suffix in ("", *compression.SUFFIXES) if os.path.exists(name + suffix)]


def file_checksum(path: FilePath) -> str:
    """The SHA-256 of a file. A pipe counts as empty, since reading would use it up."""
    digest = hashlib.sha256()
    if os.path.isfile(path):
        with open(path, "rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()
