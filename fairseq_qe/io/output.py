"""Writing results so that a failure leaves nothing half-written."""

import atexit
import gzip
import io
import os
import shutil
import sys
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any

from fairseq_qe.errors import InputError
from fairseq_qe.io.lines import Path

# /dev/stdout can lead to a file that the shell is appending to, which must not be replaced.
_STANDARD_OUTPUT = ("-", "/dev/stdout")


class _File(io.FileIO):
    """Names the output when a write fails, as on a full disk."""

    def __init__(self, path: Path, mode: str, output: Path) -> None:
        super().__init__(path, mode)
        self.output = os.fspath(output)

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            error.filename = self.output
            raise


@contextmanager
def open_outputs(paths: Sequence[Path], inputs: Iterable[Path] = ()) -> Iterator[list[IO[str]]]:
    """Open UTF-8 files that take their names only when all of them are complete.

    ``-`` is standard output. It, pipes and devices are written directly. An output that is one of
    ``inputs`` is refused.
    """
    _refuse_clashes(paths, list(inputs))
    renames: dict[str, str] = {}
    try:
        with ExitStack() as stack:
            yield [_open(path, stack, renames) for path in paths]
        for scratch, final in renames.items():
            os.replace(scratch, final)
    finally:
        for scratch in renames:
            with suppress(FileNotFoundError):
                os.remove(scratch)


def open_live_output(path: Path, inputs: Iterable[Path] = ()) -> IO[str]:
    """Open a UTF-8 file that is read while it grows, for work that has no end."""
    _refuse_clashes([path], list(inputs))
    if path in _STANDARD_OUTPUT:
        return sys.stdout
    try:
        opener: Any = gzip.open if os.fspath(path).endswith(".gz") else open
        file: IO[str] = opener(path, "wt", encoding="utf-8", newline="\n")
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
    atexit.register(file.close)
    return file


def _refuse_clashes(outputs: Sequence[Path], inputs: Sequence[Path]) -> None:
    names = [os.path.realpath(path) for path in outputs]
    for path, name in zip(outputs, names, strict=True):
        if names.count(name) > 1:
            raise InputError(f"{path}: named as two outputs")
        if path == "-" or not os.path.isfile(path):
            continue
        for source in inputs:
            with suppress(OSError):
                if os.path.samestat(os.stat(path), os.stat(0 if source == "-" else source)):
                    raise InputError(f"{path}: is also an input; choose another name for the output")


def _open(path: Path, stack: ExitStack, renames: dict[str, str]) -> IO[str]:
    if path in _STANDARD_OUTPUT:
        stack.callback(sys.stdout.flush)
        return sys.stdout
    if not os.path.basename(path):
        raise InputError(f"{os.fspath(path)!r} is not a file name")
    raw: Any
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            raw = stack.enter_context(io.BufferedWriter(_File(path, "w", path)))
        else:
            final = os.path.realpath(path)
            scratch = os.path.join(os.path.dirname(final), f".fairseq-qe-{uuid.uuid4().hex}.tmp")
            raw = stack.enter_context(io.BufferedWriter(_File(scratch, "x", path)))
            renames[scratch] = final
            if os.path.exists(final):
                shutil.copymode(final, scratch)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
    if os.fspath(path).endswith(".gz"):
        raw = stack.enter_context(gzip.GzipFile("", "wb", fileobj=raw))
    return stack.enter_context(io.TextIOWrapper(raw, "utf-8", newline="\n"))


@contextmanager
def new_folder(path: Path) -> Iterator[str]:
    """Yield a scratch folder that takes the name ``path`` when it is complete."""
    final = os.path.realpath(path)
    if os.path.exists(final) and (not os.path.isdir(final) or os.listdir(final)):
        raise InputError(f"{path}: already exists; remove it or choose another folder")
    scratch = f"{final}.{uuid.uuid4().hex[:8]}.tmp"
    os.makedirs(scratch)
    try:
        yield scratch
        os.replace(scratch, final)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
