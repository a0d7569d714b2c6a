"""A file exactly as it is stored, for a parser that decodes it, or for a copy that changes only a part."""

import codecs
import io
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace

from fairseq_qe.errors import InputError
from fairseq_qe.io.encodings import Encoding
from fairseq_qe.io.lines import FilePath, can_reread, display_name, open_input
from fairseq_qe.io.output import bytes_of, open_outputs

MAX_FILE_BYTES = 2_000_000_000
_BLOCK_BYTES = 1 << 16
# These codecs keep the mark as a character, so a copy has it too.
_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{name}: larger than the limit of {MAX_FILE_BYTES // 10**6:,} MB; split it")


def read_blocks(path: FilePath) -> Iterator[bytes]:
    """Yield a file's unpacked bytes, a block at a time. A file past the size limit is refused."""
    name, size = display_name(path), 0
    with open_input(path) as file:
        if os.path.isfile(path):
            check_size(name, os.path.getsize(path))
        while block := file.read(_BLOCK_BYTES):
            check_size(name, size := size + len(block))
            yield block


def first_block(path: FilePath) -> bytes:
    """The start of a file. A pipe gives nothing, since reading would use it up."""
    if not can_reread([path]):
        return b""
    with open_input(path) as file:
        return file.read(_BLOCK_BYTES)


def marked_encoding(path: FilePath, otherwise: Encoding) -> Encoding:
    """The encoding that the file's byte-order mark states, if it has one."""
    start = first_block(path)
    for mark, name in _MARKS.items():
        if start.startswith(mark) and not start.startswith(codecs.BOM_UTF32_LE):
            return replace(otherwise, name=name, is_shared=False)
    return otherwise


def verbatim_lines(path: FilePath, encoding: str) -> Iterator[str]:
    """Yield the lines that ``read_lines`` does, with their ends and any byte-order mark."""
    with open_input(path) as file:
        yield from io.TextIOWrapper(file, encoding, "replace", newline="\n")


def line_end(line: str) -> str:
    """The CRLF or LF that ends a line. The last line may have neither."""
    return line[len(line.removesuffix("\n").removesuffix("\r")) :]


def write_copy(path: FilePath, original: FilePath, texts: Iterable[str], encoding: str, errors: str) -> None:
    """Write a changed copy of a file in that file's encoding. ``errors`` is as for ``str.encode``."""
    with open_outputs([path], [original]) as (file,):
        bytes_of(file).writelines(codecs.iterencode(texts, encoding, errors))
