"""Compressed files, which are told by the ends of their names, in any case."""

import bz2
import gzip
import lzma
import os
import zlib
from collections.abc import Callable
from typing import IO, Any

# Each takes an open binary file and its mode. The empty name keeps a scratch file's out of gzip's header.
_FORMATS: dict[str, Callable[[IO[bytes], Any], Any]] = {
    ".gz": lambda file, mode: gzip.GzipFile("", mode, fileobj=file),
    ".xz": lzma.LZMAFile,
    ".bz2": bz2.BZ2File,
}
SUFFIXES = tuple(_FORMATS)
# Archives, and formats that Python cannot read by itself.
UNREADABLE_SUFFIXES = (".zip", ".zst", ".7z", ".tar", ".tgz")
# What reading a damaged file raises, beside OSError.
DAMAGE_ERRORS = (EOFError, zlib.error, lzma.LZMAError)


def suffix_of(path: str | os.PathLike[str]) -> str:
    """The last suffix of a file's name, with its dot, in lower case."""
    return os.path.splitext(path)[1].lower()


def is_compressed(path: str | os.PathLike[str]) -> bool:
    return suffix_of(path) in _FORMATS


def without_compression(name: str) -> str:
    """``a.tsv`` for ``a.tsv.gz``."""
    return os.path.splitext(name)[0] if is_compressed(name) else name


def through_compression(path: str | os.PathLike[str], file: IO[bytes], mode: str) -> IO[bytes]:
    """Wrap the open file in the compression that its name calls for, if any. The caller closes both."""
    return _FORMATS[suffix_of(path)](file, mode) if is_compressed(path) else file
